package discord_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord/discordtest"
)

// changingSink is a sink whose layout and answers a test controls.
type changingSink struct {
	*chattest.Sink
	layout atomic.Pointer[chat.Layout]
	answer func() string
}

func (s *changingSink) Layout() chat.Layout {
	if layout := s.layout.Load(); layout != nil {
		return *layout
	}
	return s.Wants
}

func (s *changingSink) Command(context.Context, chat.Command) string { return s.answer() }

func withCommands(t *testing.T) *world {
	w := newWorld(t)
	w.sink.Wants.Commands = []chat.CommandSpec{
		{Name: "board", Help: "Show the board"},
		{Name: "mindset add", Help: "Add a mindset", Private: true, Args: []chat.Arg{{Name: "id", Required: true}, {Name: "about"}}},
		{Name: "mindset list", Help: strings.Repeat("long ", 50)},
	}
	return w
}

func TestSlashCommands(t *testing.T) {
	w := withCommands(t).start()
	post := w.post()
	equal(t, "a public answer", w.Slash(post, w.Owner, "board", nil).Await("ran").Private, false)
	answer := w.Slash(w.DM(w.Owner, w.Bot), w.Owner, "mindset add", map[string]string{"about": "my day job", "id": "work"}).Await("ran")
	equal(t, "a private answer", []any{answer.Text(), answer.Private}, []any{"ran mindset add work my day job", true})

	commands := w.sink.Record().Commands
	equal(t, "where", []any{commands[0].Place.Address, commands[1].Place.Kind}, []any{w.at(post), chat.Direct})
	equal(t, "who", []string{commands[0].Sender.Name, commands[1].Sender.Name}, []string{"owner", "owner"})
	equal(t, "subcommands", len(w.Commands(w.Bot)[1].Options), 2)

	w.restart(func() { w.sink.Wants.Commands = w.sink.Wants.Commands[:1] })
	w.Await("the changed commands", func() bool { return len(w.Commands(w.Bot)) == 1 })
}

func TestSlowLongAnswerIsDeferredAndSplit(t *testing.T) {
	w := withCommands(t)
	deferred := make(chan struct{})
	w.Inject(discordtest.Fault{Route: "POST /interactions/*/*/callback", Times: 1, Delay: func() { close(deferred) }})
	w.run(&changingSink{Sink: w.sink, answer: func() string {
		<-deferred
		return strings.Repeat("@everyone, a line of the answer: https://x.test\n\n", 150) + "The end."
	}})
	answer := w.Slash(w.main, w.Owner, "mindset add", nil).Await("The end.")
	if !answer.Deferred || !answer.Private || len(answer.Parts) < 3 || strings.Count(answer.Text(), "a line") != 150 {
		t.Errorf("the answer is %+v", answer)
	}
}

func TestPressRunsOnceAndIsAnsweredPrivately(t *testing.T) {
	w := newWorld(t).start()
	out := w.outgoing(w.main, "May I?")
	out.Buttons = []chat.Button{{Label: "Allow", Command: "approve 1"}, {Label: "Deny", Command: "deny 1"}}
	id, err := w.adapter.Send(t.Context(), out)
	w.must(err)
	question := w.AwaitMessage(w.main, "May I?")

	w.Inject(discordtest.Fault{Route: "POST /interactions/*/*/callback", Times: 1, Status: http.StatusBadGateway})
	var press *discordtest.Interaction
	events := w.Hold(func() { press = w.Press(question, w.Owner, "Allow") })
	w.Emit(events[0], events[0])
	equal(t, "private", press.Await("ran approve 1").Private, true)
	equal(t, "commands", len(w.flush().Commands), 1)

	out.Buttons = nil
	w.must(w.adapter.Edit(t.Context(), id, out))
	equal(t, "buttons after an edit", w.AwaitMessage(w.main, "May I?").Buttons, nil)
}
