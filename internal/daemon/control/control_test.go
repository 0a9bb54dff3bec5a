package control_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"justin/internal/daemon/control"
)

const (
	shout control.Method[string, string] = "shout"
	hold  control.Method[struct{}, int]  = "hold"
)

// daemon serves dir until it is stopped. It tells of each held call that has ended.
func daemon(t *testing.T, dir string) (stop func(), ended <-chan struct{}) {
	t.Helper()
	server, err := control.Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	released := make(chan struct{}, 1)
	var serving sync.WaitGroup
	serving.Go(func() {
		server.Serve(ctx,
			shout.Answer(func(_ context.Context, text string) (string, error) {
				if text == "" {
					return "", errors.New("say something")
				}
				return strings.ToUpper(text), nil
			}),
			hold.Stream(func(ctx context.Context, _ struct{}, send func(int) error) error {
				err := send(1)
				<-ctx.Done()
				released <- struct{}{}
				return err
			}))
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return stop, released
}

func TestCallsInAHomeOfAnyDepth(t *testing.T) {
	for _, folder := range []string{"s", strings.Repeat("deep", 50)} {
		dir := filepath.Join(t.TempDir(), folder)
		noDaemon := func(when string) {
			if _, err := shout.Call(t.Context(), dir, "hi"); !errors.Is(err, control.ErrNoDaemon) {
				t.Errorf("%s: %v", when, err)
			}
		}
		noDaemon("without a home")
		socket := filepath.Join(dir, "control.sock")
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(socket, nil, 0o600)); err != nil {
			t.Fatal(err)
		}

		stop, _ := daemon(t, dir)
		if got, err := shout.Call(t.Context(), dir, "hi"); got != "HI" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := shout.Call(t.Context(), dir, ""); err == nil || err.Error() != "say something" {
			t.Errorf("a refusal: %v", err)
		}
		if _, err := control.Method[int, int]("later").Call(t.Context(), dir, 1); err == nil || !strings.Contains(err.Error(), "restart it") {
			t.Errorf("an unknown method: %v", err)
		}
		if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the socket: %v, %v", info, err)
		}
		stop()
		noDaemon("after a stop")
	}
}

func TestEachSideLearnsThatTheOtherHasGone(t *testing.T) {
	dir := t.TempDir()
	stop, ended := daemon(t, dir)

	ctx, hangUp := context.WithCancel(t.Context())
	if err := hold.Follow(ctx, dir, struct{}{}, func(int) { hangUp() }); !errors.Is(err, context.Canceled) {
		t.Errorf("after hanging up: %v", err)
	}
	<-ended

	if err := hold.Follow(t.Context(), dir, struct{}{}, func(int) { stop() }); !errors.Is(err, control.ErrCutOff) {
		t.Errorf("after the daemon's stop: %v", err)
	}
}
