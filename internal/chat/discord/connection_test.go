package discord_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord/discordtest"
)

func TestSilentGatewayIsRedialled(t *testing.T) {
	w := newWorld(t)
	w.SetHeartbeat(300 * time.Millisecond)
	w.start()
	w.Silence()
	w.Say(w.main, w.Owner, "anyone there?")
	if reason := w.awaitReconnect().Offline[0]; !strings.Contains(reason.Error(), "heartbeats") {
		t.Errorf("offline because %v", reason)
	}
	w.sink.AwaitMessage(t, "anyone there?")
	w.Await("the old socket to close", func() bool { return w.Connections() == 1 })
}

func TestARequestToReconnectIsNotTakenForSilence(t *testing.T) {
	w := newWorld(t)
	w.SetHeartbeat(300 * time.Millisecond)
	w.start()
	w.AskToReconnect()
	if reason := w.awaitReconnect().Offline[0]; !strings.Contains(reason.Error(), "asked for a new one") {
		t.Errorf("offline because %v", reason)
	}
	equal(t, "logins", w.Logins(), 2)
}

func TestRefusedSessionsAreNotHammered(t *testing.T) {
	w := newWorld(t).start()
	w.RefuseLogin(w.Bot, discordtest.InvalidSession)
	w.Invalidate()
	attempts := len(w.await("three failures", func(r chattest.Record) bool { return len(r.Offline) >= 3 }).Offline)
	w.RefuseLogin(w.Bot, 0)
	attempts = max(attempts, len(w.awaitReconnect().Offline))
	w.Await("the old sockets to close", func() bool { return w.Connections() == 1 })
	if w.Logins() > 2*attempts {
		t.Errorf("%d logins in %d attempts", w.Logins(), attempts)
	}
}

func TestLibraryDeadlockIsSurvived(t *testing.T) {
	w := newWorld(t)
	w.RefuseLogin(w.Bot, discordtest.Reconnect)
	w.launch(w.sink)
	w.Await("a login", func() bool { return w.Logins() == 1 })
	w.RefuseLogin(w.Bot, 0)
	w.awaitReconnect()
	equal(t, "logins", w.Logins(), 2)
}

func TestMissingIntentStopsOnlyItsOwnAccount(t *testing.T) {
	w := newWorld(t).start()
	red := w.AddBot("red")
	w.RefuseLogin(red, 4014)
	err := adapterFor(w.Server, red.Token).Run(t.Context(), &chattest.Sink{})
	if !errors.Is(err, chat.ErrRefused) || !strings.Contains(err.Error(), "Message Content Intent") {
		t.Errorf("Run = %v", err)
	}
	equal(t, "logins", w.Logins(), 2)
	w.Say(w.main, w.Owner, "still here?")
	w.sink.AwaitMessage(t, "still here?")
}

func TestRevokedTokenEndsRunAndLosesNoReply(t *testing.T) {
	w := newWorld(t)
	ended := w.run(w.sink)
	w.Inject(discordtest.Fault{Route: sendRoute, Status: http.StatusUnauthorized})
	_, err := w.adapter.Send(t.Context(), w.outgoing(w.main, "hello"))
	w.fails(err, chat.Later, "Reset Token")
	if err := <-ended; !errors.Is(err, chat.ErrRefused) {
		t.Errorf("Run = %v", err)
	}
}

func TestRestartsLogInAtOnceAndWriteNothing(t *testing.T) {
	w := newWorld(t)
	w.sink.Wants.Commands = []chat.CommandSpec{{Name: "board"}}
	w.start().await("the commands", func(r chattest.Record) bool { return r.Marks["commands"] != "" })
	for _, route := range w.requests(func() {
		for range 10 {
			w.restart(func() {})
			equal(t, "times offline", len(w.flush().Offline), 0)
		}
	}) {
		if !strings.HasPrefix(route, "GET ") || route == "GET /gateway" {
			t.Errorf("a restart made the request %s", route)
		}
	}
}

func TestCrashLoopWaitsToLogIn(t *testing.T) {
	w := newWorld(t).start()
	w.stop()
	w.sink = w.sink.Restarted()
	repaid, _ := json.Marshal(time.Now().Add(24 * time.Hour))
	w.must(w.sink.Receive(t.Context(), nil, chat.Mark{Key: "logins", Value: string(repaid)}))
	w.launch(w.sink)
	reason := w.await("offline", func(r chattest.Record) bool { return len(r.Offline) > 0 }).Offline[0]
	if !strings.Contains(reason.Error(), "too often") || w.Logins() != 1 {
		t.Errorf("offline because %v, after %d logins", reason, w.Logins())
	}
}

func TestFailingRESTCostsNoFurtherLogin(t *testing.T) {
	w := newWorld(t)
	w.Inject(discordtest.Fault{Route: "GET /applications/@me", Status: http.StatusServiceUnavailable, Times: 2})
	w.start()
	equal(t, "logins", w.Logins(), 1)
}
