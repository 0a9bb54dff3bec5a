package intake_test

import (
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

func TestAnAnsweredMessagesEditWaitsForTheNextTurn(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		m, same := w.Main.Say("Book Monday"), w.Main.Say("See https://x.test/")
		w.WaitIdle()
		calls, said := len(w.Model.Requests("")), w.Main.Times("")
		same.Edit("See https://x.test/")
		m.Edit("Book Tusday")
		m.Edit("Book Tuesday")
		if w.WaitIdle(); len(w.Model.Requests("")) != calls || w.Main.Times("") != said {
			t.Fatal("an edit was answered")
		}
		w.Main.Say("Which day?")
		next := w.Asked("Which day?")
		if !next.Has("message \"Book Monday\". It now reads:\nBook Tuesday") || next.Has("Tusday") || next.Has("message \"See") {
			t.Errorf("the model was sent %q", next.Input())
		}
		w.WaitIdle()
		m.Edit("Book Monday")
		w.Main.Say("And now?")
		if next := w.Asked("And now?"); !next.Has("message \"Book Tuesday\". It now reads:\nBook Monday") {
			t.Errorf("after a second edit the model was sent %q", next.Input())
		}
	})
}

func withCommands(t *testing.T, converse func(*testing.T, *assistanttest.World)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.New(t, echo)
		help := func(*journal.Tx, intake.Caller, []string) (string, error) { return "The list", nil }
		w.Features = func(*assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{{Commands: []intake.Command{{CommandSpec: chat.CommandSpec{Name: "help"}, Run: help}}}}
		}
		w.Start()
		converse(t, w)
	})
}

func TestNoEditOfACommandOrBySomeoneNoLongerHeardIsRead(t *testing.T) {
	withCommands(t, func(t *testing.T, w *assistanttest.World) {
		friend := w.Chat.Allow("Friend")
		w.Reconfigure()
		theirs, command := w.Main.As(friend).Say("Hi"), w.Main.Say("/help")
		w.WaitIdle()
		w.Adjust = func(s *assistant.Settings) { s.Access[w.Chat.Account()] = intake.Access{Rules: []chat.Rule{{}}} }
		w.Reconfigure()
		theirs.Edit("INTRUSION")
		command.Edit("/help INTRUSION")
		w.Main.Say("Next")
		w.Main.Hear("Next")
		unheard(t, w, "INTRUSION")
	})
}

func TestAVoteWaitsForTheNextTurn(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		poll := w.Main.Say("(poll Lunch?, Soup, Rice)")
		w.WaitIdle()
		friend := w.Chat.Allow("Friend")
		w.Reconfigure()
		w.Main.As(chat.User{ID: friend.ID}).Send(chat.Message{About: poll.ID, Text: "(voted for option 2)"})
		w.Main.As(assistanttest.User("Stranger")).Send(chat.Message{About: poll.ID, Text: "INTRUSION"})
		unheard(t, w, "voted")
		w.Main.As(friend).Say("Who won?")
		if next := w.Asked("Friend]\nWho won?"); !next.Has("Soup, Rice)\":\n(voted for option 2)") || next.Has("INTRUSION") {
			t.Errorf("the model was sent %q", next.Input())
		}
	})
}

func TestAFormerOwnerVotesUnderTheirOwnName(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		poll := w.Main.Say("(poll Lunch?, Soup, Rice)")
		w.WaitIdle()
		former := assistanttest.User("Former")
		setOwners := func(owners ...chat.UserID) {
			w.Adjust = func(s *assistant.Settings) {
				s.Access[w.Chat.Account()] = intake.Access{Owners: owners, Rules: []chat.Rule{{Anyone: true, Mention: chat.MentionNever}}}
			}
			w.Reconfigure()
		}
		setOwners(former.ID)
		w.Main.As(former).Say("Hi")
		w.WaitIdle()
		setOwners()
		w.Main.As(former).Send(chat.Message{About: poll.ID, Text: "(voted for option 2)"})
		w.WaitIdle()
		w.Main.Say("Who won?")
		if next := w.Asked("Who won?"); !next.Has("Former, on the message") {
			t.Errorf("the model was sent %q", next.Input())
		}
	})
}

func TestOpeningTheChatIsGreetedWithNoModelCall(t *testing.T) {
	withCommands(t, func(t *testing.T, w *assistanttest.World) {
		dm := w.Chat.DM(assistanttest.Owner)
		dm.Send(chat.Message{Text: "/help", Greet: true})
		dm.Say("/help")
		if unheard(t, w, "help"); dm.Times("Hello!") != 1 || dm.Times("The list") != 2 {
			t.Errorf("the chat has %v", dm.Messages())
		}
	})
}
