package commands_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/commands"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

var say, use = modeltest.Say, modeltest.Use

// thinking outlasts any scenario.
var thinking = modeltest.Reply{Text: "Too late.", Delay: 30 * time.Minute}

// world has the commands, a listed person who is no admin, and a separate agent in #lair.
type world struct {
	*assistanttest.World
	t      *testing.T
	sam    chat.User
	lair   assistanttest.Room
	chosen atomic.Pointer[model.Ref] // for the latest turn
	added  []string
}

func (*world) ModelOf(journal.MindsetID) model.Ref { return "test/usual" }
func (*world) Aliases() map[string]model.Ref       { return map[string]model.Ref{"big": "test/Large"} }

func (w *world) Reload() error {
	w.Do(func(*journal.Tx) {})
	w.added = append(w.added, "reload")
	return nil
}

func (w *world) AddMindset(id, _, role string) (journal.MindsetID, error) {
	w.added = append(w.added, id, role)
	return journal.MindsetID(id), nil
}

func scenario(t *testing.T, script modeltest.Script, play func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{World: assistanttest.New(t, script), t: t}
		w.sam, w.lair = w.Chat.Allow("Sam"), w.Chat.Channel("lair")
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{commands.New(a, a.Tracker, a.Scheduler, a.Intake, w)}
		}
		w.Adjust = func(s *assistant.Settings) {
			w.World.AddMindset(s, "loner", "lair").Separate = true
			w.World.AddMindset(s, "homeless")
			s.Model = func(_ context.Context, _ journal.MindsetID, chosen model.Ref) (model.Model, error) {
				if chosen != "" && !strings.HasPrefix(string(chosen), "test/") {
					return nil, errors.New("set its key")
				}
				w.chosen.Store(&chosen)
				return w.Model, nil
			}
		}
		w.Start()
		play(w)
	})
}

// has requires a text to hold each part, and none of those that begin with "!".
func (w *world) has(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); absent {
			w.Lacks(text, part)
		} else {
			w.Has(text, part)
		}
	}
}

// typed writes a command as a message, and returns its answer.
func (w *world) typed(room assistanttest.Room, line string) string {
	room.Say(line)
	w.WaitIdle()
	return room.Hear("").Text
}

// rest requires that nothing calls the model from now on.
func (w *world) rest() {
	w.t.Helper()
	before := len(w.Model.Requests())
	time.Sleep(time.Minute)
	if w.WaitIdle(); len(w.Model.Requests()) != before {
		w.t.Fatalf("the model was called again:\n%s", w.Model.Requests()[before].Input())
	}
}

func TestNoCommandCallsAModel(t *testing.T) {
	scenario(t, nil, func(w *world) {
		for line, answer := range map[string]string{
			"board": "empty", "status": "discord/default is online", "stop": "Nothing is running", "new": "afresh", "model": "test/usual",
			"usage": "$0.00", "usage many": "as a number", "usage 99999999": "366 days", "reminders": "no reminders", "reminders 7": "no reminder 7",
			"memory": "nothing yet", "move pa": "choose from main", "move sysadmin": "not a ticket", "move sysadmin 4": "no ticket 4",
			"mindset add legal": "needs `role`", "help": "`/move MINDSET [ticket]`",
		} {
			w.has(w.Main.Command(line), answer)
		}
		w.has(w.typed(w.Main, "/BOARD"), "empty")
		if calls := len(w.Model.Requests()); calls != 0 {
			t.Errorf("the model was called %d times", calls)
		}
	})
}

func TestStatusShowsAnAccountAsOfflineUntilItIsBack(t *testing.T) {
	scenario(t, nil, func(w *world) {
		w.Chat.Disconnect()
		time.Sleep(time.Hour)
		w.has(w.Main.Command("status"), "discord/default is offline")
		w.Chat.Reconnect()
		w.has(w.Main.Command("status"), "discord/default is online")
	})
}

func TestTheStopButtonEndsATurnAtOnce(t *testing.T) {
	scenario(t, modeltest.Sequence(thinking), func(w *world) {
		w.Main.Say("Think hard")
		button, pressed := w.Main.Hear("Step 1").Buttons[0], time.Now()
		w.has(w.Main.Command("status"), "working")
		w.has(w.Main.Command(button.Command), "Stopped.")
		if w.WaitIdle(); time.Since(pressed) > time.Second || w.Main.Times("Step 1") != 0 {
			t.Error("the turn and its progress message should be gone at once")
		}
		w.rest()
	})
}

func TestStopAllStopsTheTicketsBelowAndWakesNobody(t *testing.T) {
	script := func(r modeltest.Request) modeltest.Reply {
		open := func(mindset, title string) modeltest.Reply {
			return use("ticket_create", modeltest.Args{"mindset": mindset, "title": title, "body": "Do it."})
		}
		switch {
		case r.Asked("Go on"):
			return say("Going on.")
		case r.Instructed(assistanttest.Sysadmin):
			return thinking
		case len(r.Results()) > 0:
			return say("Passed on.")
		case r.Instructed(assistanttest.Main):
			return open("design-engineer", "Blog")
		}
		return open("sysadmin", "Hosting")
	}
	scenario(t, script, func(w *world) {
		w.Main.Say("Set up a blog")
		w.Ticket(2).Hear("Step 1")
		w.has(w.Main.Command("stop"), "Nothing is running here", "/stop all", "Blog", "Hosting")
		w.has(w.Ticket(1).Command("status"), "ticket 1", "waiting for ticket 2", "2 in progress")
		w.has(w.Main.Command("stop all"), "blocked", "Blog", "Hosting")
		w.rest()
		w.Ticket(1).Tagged(chat.Blocked)
		w.Ticket(2).Tagged(chat.Blocked)
		w.Ticket(2).Say("Go on")
		w.Ticket(2).Hear("Going on.")
	})
}

func TestStopAllInTheTurnThatOpensTheTicketsWakesNobody(t *testing.T) {
	script := func(r modeltest.Request) modeltest.Reply {
		if !r.Instructed(assistanttest.Main) || len(r.Results()) > 0 {
			return thinking
		}
		return use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Blog", "body": "Do it."}).
			And("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Hosting", "body": "Do it.", "after": []int{1}})
	}
	scenario(t, script, func(w *world) {
		w.Main.Say("Set up a blog")
		w.Ticket(1).Hear("Step 1")
		w.has(w.Main.Command("stop all"), "Blog", "!Hosting")
		w.rest()
		w.Ticket(2).Tagged(chat.Todo)
		w.has(w.Main.Command("status"), "idle")
	})
}

func TestNewForgetsTheTurnThatItStops(t *testing.T) {
	scenario(t, modeltest.Sequence(use("ticket_read", nil), thinking, say("Hello.")), func(w *world) {
		w.Main.Say("The old topic")
		w.Main.Hear("Step 1")
		w.has(w.Main.Command("new"), "Stopped.")
		w.Main.Say("A new topic")
		if r := w.Asked("A new topic"); len(r.Messages) != 1 {
			t.Errorf("the model still sees:\n%s", r.Prompt())
		}
	})
}

func TestAnAdminChoosesAConversationsModel(t *testing.T) {
	scenario(t, modeltest.Sequence(say("Hello.")), func(w *world) {
		w.has(w.Main.As(w.sam).Command("model big"), "only the owner or an admin")
		w.has(w.Main.Command("model other/thing"), "not done", "set its key")
		w.has(w.Main.Command("model Big"), "test/Large")
		w.Restart()
		for room, want := range map[*assistanttest.Room]model.Ref{&w.Main: "test/Large", &w.lair: ""} {
			if w.typed(*room, "Hi"); *w.chosen.Load() != want {
				t.Errorf("%s was answered by %q", room, *w.chosen.Load())
			}
		}
		w.has(w.Main.As(w.sam).Command("model"), "chosen for this conversation", "`big`")
		w.has(w.Main.Command("model reset"), "test/usual")
	})
}

func reminding(r modeltest.Request) modeltest.Reply {
	if _, what, asked := strings.Cut(r.Input(), "Remind: "); asked && len(r.Results()) == 0 {
		return use("remind", modeltest.Args{"text": what, "in": "2d", "work": true})
	}
	return say("Very well.")
}

func TestPrivateThingsStayOutOfOpenAnswers(t *testing.T) {
	scenario(t, reminding, func(w *world) {
		w.WriteFile("workspaces/main/MEMORY.md", "- Olive is allergic to nuts.\n")
		w.typed(w.Chat.DM(assistanttest.Owner), "Remind: the doctor")
		w.typed(w.Main.As(w.sam), "Remind: the bins")

		w.has(w.typed(w.Main, "/reminders"), "the bins", "!the doctor")
		w.has(w.typed(w.Main, "/reminders cancel 1"), "no reminder 1")
		w.has(w.Main.Command("reminders"), "the bins", "the doctor")
		w.has(w.Main.As(w.sam).Command("reminders"), "the bins", "!the doctor")

		w.has(w.typed(w.Main, "/memory"), "!nuts")
		w.has(w.Main.Command("memory"), "nuts")
		w.has(w.Main.As(w.sam).Command("memory sysadmin"), "where it answers")

		w.has(w.typed(w.Main, "/usage"), "2 calls", "!4 calls", "!Sam")
		w.has(w.Main.Command("usage"), "4 calls", "Sam")
		w.has(w.Main.As(w.sam).Command("usage"), "for you", "!4 calls", "!Olive")
	})
}

func TestASeparateAgentsPlaceShowsOnlyItsOwn(t *testing.T) {
	scenario(t, reminding, func(w *world) {
		w.Chat.Forum("dev").Post("Blog", "Remind: the deploy").Hear("Very well.")
		w.has(w.Main.Command("board"), "Blog")
		w.has(w.lair.Command("board"), "!Blog")
		w.has(w.lair.Command("reminders"), "!deploy")
		w.has(w.lair.Command("move loner 1"), "no ticket 1")
		w.has(w.lair.Command("memory main"), "where it answers")
		w.has(w.Main.Command("memory loner"), "where it answers")
	})
}

func TestCancellingWhatATicketWaitsForHandsItBack(t *testing.T) {
	scenario(t, reminding, func(w *world) {
		post := w.Chat.Forum("dev").Post("Blog", "Remind: the deploy")
		post.Hear("Very well.")
		post.Tagged(chat.InProgress)
		w.has(w.Main.As(w.sam).Command("reminders 1"), "set by Olive")
		w.has(w.Main.Command("reminders cancel 1"), "Cancelled reminder 1")
		post.Tagged(chat.Review)
	})
}

func TestAMovedTicketTakesItsContext(t *testing.T) {
	scenario(t, modeltest.Sequence(say("It is the DNS."), say("I have it now.")), func(w *world) {
		post := w.Chat.Forum("dev").Post("Site down", "Why?")
		post.Hear("It is the DNS.")
		w.has(post.Command("move design-engineer"), "already")
		w.has(post.Command("move homeless"), "no forum or channel")
		w.has(post.Command("move Sysadmin"), "now with sysadmin")
		w.Asked(assistanttest.Sysadmin, "It is the DNS.")
		w.Ticket(1).Hear("I have it now.")
		post.Hear("Moved to sysadmin")
	})
}

func TestOnlyAnAdminAddsAMindset(t *testing.T) {
	scenario(t, nil, func(w *world) {
		w.has(w.Main.As(w.sam).Command("mindset add spy Watches"), "only the owner or an admin")
		w.has(w.Main.Command("mindset add legal Contracts and licences"), "#legal")
		if got := strings.Join(w.added, "|"); got != "legal|Contracts and licences|reload" {
			t.Errorf("the set-up was asked for %q", got)
		}
	})
}
