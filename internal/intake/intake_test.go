package intake_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// echo answers with the unanswered input, after thinking for a while.
func echo(r modeltest.Request) modeltest.Reply {
	return modeltest.Reply{Text: "Heard: " + r.Input(), Delay: 3 * time.Second}
}

func scenario(t *testing.T, script modeltest.Script, converse func(*testing.T, *assistanttest.World)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { converse(t, assistanttest.Start(t, script)) })
}

func unheard(t *testing.T, w *assistanttest.World, text string) {
	t.Helper()
	w.WaitIdle()
	if len(w.Model.Requests(text)) > 0 {
		t.Fatalf("%q reached the model", text)
	}
}

func TestStrangersStartNothingAndEnterNoPrompt(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		stranger := assistanttest.User("Stranger")
		w.Main.As(stranger).Send(chat.Message{Text: "INTRUSION", Mentioned: true})
		w.Chat.DM(stranger).Say("INTRUSION")
		post := w.Chat.Forum("dev").As(stranger).Post("INTRUSION", "INTRUSION")

		post.As(assistanttest.Owner).Send(chat.Message{Text: "What is this?", Quote: "INTRUSION", Quoted: stranger.ID})
		post.Hear("What is this?")
		unheard(t, w, "INTRUSION")
		if said := w.Chat.DM(stranger).Times(""); said != 0 {
			t.Errorf("the stranger got %d messages", said)
		}
	})
}

func TestAnUnboundChannelNeedsAMention(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		general, ideas := w.Chat.Channel("general"), w.Chat.Forum("ideas")
		general.Say("CHATTER")
		ideas.Post("Idea", "CHATTER")
		general.Send(chat.Message{Text: "And you?", Mentioned: true})
		general.Hear("And you?")
		w.Asked(assistanttest.Main, "And you?")
		unheard(t, w, "CHATTER")
	})
}

func TestRulesNarrowAndWidenWhoIsHeard(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		guest := assistanttest.User("Guest")
		w.Adjust = func(s *assistant.Settings) {
			s.Access[w.Chat.Account()] = intake.Access{Rules: []chat.Rule{{Chat: "#lobby", Users: []chat.UserID{guest.ID}, Mention: chat.MentionNever}}}
		}
		w.Reconfigure()
		w.Main.Say("UNLISTED")
		lobby := w.Chat.Channel("lobby").As(guest)
		lobby.Say("Hello")
		lobby.Hear("Guest]\nHello")
		unheard(t, w, "UNLISTED")
	})
}

func TestTwoPeopleNeverShareADMOrATurn(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		friend := w.Chat.Allow("Friend")
		w.Reconfigure()
		w.Chat.DM(assistanttest.Owner).Say("MINE")
		w.Chat.DM(friend).Say("THEIRS")
		w.Main.Say("FIRST")
		w.Main.As(friend).Say("SECOND")
		w.WaitIdle()
		if w.Asked("THEIRS").Has("MINE") || w.Asked("SECOND").Asked("FIRST") {
			t.Error("two people's messages were put together")
		}
	})
}

func TestAReplyOrForwardCarriesItsQuote(t *testing.T) {
	scenario(t, echo, func(_ *testing.T, w *assistanttest.World) {
		w.Main.Send(chat.Message{Text: "Explain", Quote: "disk full\non ada"})
		w.Main.Hear("> disk full\n> on ada\nExplain")
	})
}

func TestEditingAnUnansweredMessageReplacesIt(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		m := w.Main.Say("Book it for Monday")
		time.Sleep(time.Second)
		m.Edit("Book it for Tuesday")
		w.Main.Hear("Tuesday")
		m.Edit("Book it for Friday")
		unheard(t, w, "Friday")
		if w.Main.Times("Monday") != 0 {
			t.Error("the old text was answered")
		}
	})
}

func TestDeletingAnUnansweredMessageWithdrawsIt(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		m := w.Main.Say("OOPS")
		time.Sleep(time.Second)
		m.Delete()
		w.Main.Say("Hello")
		w.Main.Hear("Hello")
		if w.WaitIdle(); w.Main.Times("OOPS") != 0 || w.Asked("Hello").Has("OOPS") {
			t.Error("the deleted message was kept")
		}
	})
}

func TestChangingAMessageAfterWorkHasBegun(t *testing.T) {
	working := func(r modeltest.Request) modeltest.Reply { return r.Step(modeltest.Use("reminders", nil), echo(r)) }
	t.Run("an edit is passed on", func(t *testing.T) {
		scenario(t, working, func(_ *testing.T, w *assistanttest.World) {
			m := w.Main.Say("Monday")
			w.Asked("no reminders")
			m.Edit("Tuesday")
			w.Main.Hear("Tuesday")
		})
	})
	t.Run("a deletion stops it", func(t *testing.T) {
		scenario(t, working, func(t *testing.T, w *assistanttest.World) {
			m := w.Main.Say("OOPS")
			w.Asked("no reminders")
			m.Delete()
			if w.WaitIdle(); w.Main.Times("Heard") != 0 {
				t.Error("the turn went on")
			}
		})
	})
}

func TestACommandCallsNoModelAndIsOnlyForThoseHeard(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.New(t, echo)
		var calls [][]string
		w.Features = func(*assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{{Commands: []intake.Command{{
				CommandSpec: chat.CommandSpec{Name: "pet add", Args: []chat.Arg{{Name: "name", Required: true}, {Name: "notes"}}},
				Run: func(_ *journal.Tx, _ intake.Caller, args []string) (string, error) {
					calls = append(calls, args)
					return "Added.", nil
				},
			}}}}
		}
		w.Start()
		w.Main.As(assistanttest.User("Stranger")).Command("pet add wolf")
		w.Main.Say("/PET  add cat likes the sofa")
		w.Main.Hear("Added.")
		if answer := w.Main.Command("pet add"); !strings.Contains(answer, "needs `name`") {
			t.Errorf("a missing argument was answered with %q", answer)
		}
		if unheard(t, w, "sofa"); len(calls) != 1 || !slices.Equal(calls[0], []string{"cat", "likes the sofa"}) {
			t.Errorf("the command ran with %q", calls)
		}
		w.Main.Say("/etc/hosts is wrong")
		w.Main.Hear("/etc/hosts is wrong")
	})
}

func TestATicketsBriefFollowsItsUnansweredOpeningMessage(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		edited, deleted := w.Chat.Forum("dev").Post("Port", "Use port 80"), w.Chat.Forum("dev").Post("Mistake", "OOPS")
		time.Sleep(time.Second)
		edited.Messages()[0].Edit("Use port 443")
		deleted.Messages()[0].Delete()
		edited.Hear("443")
		deleted.Tagged(chat.Review)
		w.Do(func(tx *journal.Tx) {
			if got := []string{forum.Brief(tx, 1), forum.Brief(tx, 2)}; !slices.Equal(got, []string{"Use port 443", ""}) {
				t.Errorf("the briefs are %q", got)
			}
		})
	})
}
