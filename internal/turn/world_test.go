package turn_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// world adds a tool with an outside effect, and a stop command.
type world struct {
	*assistanttest.World
	runs atomic.Int64
}

// scenario runs a test in a bubble, on a world that has not been started.
func scenario(t *testing.T, play func(t *testing.T, w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{World: assistanttest.New(t, echo(0))}
		w.Patience = 2 * time.Hour
		stop := intake.Command{CommandSpec: chat.CommandSpec{Name: "stop"}, Run: func(tx *journal.Tx, c intake.Caller, _ []string) (string, error) {
			return fmt.Sprint(tx.Stop(c.Conversation.ID)), nil
		}}
		w.Features = func(*assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{{Commands: []intake.Command{stop}, Tools: func(context.Context, *tools.Scope) []turn.Tool {
				return []turn.Tool{tools.External(catalog.Tool{Name: "work", Capability: "tickets"}, "", w.work)}
			}}}
		}
		play(t, w)
	})
}

type job struct {
	Command string `json:"command,omitempty"`
	Seconds int    `json:"seconds,omitempty"`
	Bytes   int    `json:"bytes,omitempty"`
}

func (w *world) work(ctx context.Context, _ turn.Call, j job) (turn.Result, error) {
	w.runs.Add(1)
	if j.Command == "panic" {
		panic("the tool has a bug")
	}
	select {
	case <-time.After(time.Duration(j.Seconds) * time.Second):
	case <-ctx.Done():
	}
	return tools.Text("worked"+strings.Repeat(" .", j.Bytes/2), ctx.Err())
}

func work(seconds int) modeltest.Reply {
	return modeltest.Use("work", modeltest.Args{"seconds": seconds})
}

var hashtag = regexp.MustCompile(`#[a-z]+`)

// echo answers with the hashtags that the turn has been given.
func echo(delay time.Duration) modeltest.Script {
	return func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: strings.Join(append([]string{"Re"}, hashtag.FindAllString(r.Input(), -1)...), " "), Delay: delay}
	}
}

// after does something at a turn's first step, and then echoes.
func after(first modeltest.Reply) modeltest.Script {
	return func(r modeltest.Request) modeltest.Reply {
		if len(r.Results()) == 0 {
			return first
		}
		return echo(0)(r)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// replied checks all that the assistant has left in a room.
func (w *world) replied(t *testing.T, room assistanttest.Room, want ...string) {
	t.Helper()
	w.WaitIdle()
	var got []string
	for _, m := range room.Replies("") {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the replies are %q, want %q", got, want)
	}
}

// neverShown checks every version of every message, deleted ones too.
func neverShown(t *testing.T, room assistanttest.Room, text string) {
	t.Helper()
	for _, m := range room.History() {
		if m.Own() && slices.ContainsFunc(m.Versions, func(v string) bool { return strings.Contains(v, text) }) {
			t.Errorf("%q was shown in %q", text, m.Versions)
		}
	}
}
