package assistanttest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/model/modeltest"
)

func delegating(r modeltest.Request) modeltest.Reply {
	switch first := len(r.Results()) == 0; {
	case r.Instructed(assistanttest.Engineer) && first:
		return modeltest.Use("ticket_update", modeltest.Args{"status": "done"})
	case r.Instructed(assistanttest.Engineer):
		return modeltest.Say("Built.")
	case r.Asked("Built."):
		return modeltest.Say("Your blog is ready.")
	case first:
		return modeltest.Use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Blog", "body": "Build it."})
	}
	return modeltest.Say("On it.")
}

func TestAWorldWorksInsideABubbleAndOutside(t *testing.T) {
	scenario := func(t *testing.T) {
		w := assistanttest.Start(t, delegating)
		w.Main.Say("Set up a blog")
		w.Ticket(1).Hear("Built.")
		w.Ticket(1).Tagged(chat.Done)
		if report := w.Main.Hear("Your blog is ready."); report.Mention != assistanttest.Owner.ID {
			t.Errorf("the report mentions %q", report.Mention)
		}
		w.WaitIdle()
	}
	scenario(t)
	synctest.Test(t, scenario)
}

func TestNothingIsSentAfterAKillAndTheServiceKeepsWhatIsMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, modeltest.Sequence(modeltest.Say("Hello.")))
		w.KillAt(2, assistanttest.After) // the message, and then its answer
		w.Main.Say("Hi")
		time.Sleep(time.Minute)
		if w.Running() || w.Main.Times("Hello.") != 0 {
			t.Fatal("the assistant outlived its crash")
		}
		dm := w.Chat.DM(assistanttest.Owner)
		dm.Say("Are you there?")
		w.Start()
		w.WaitIdle()
		if w.Main.Times("Hello.") != 1 || dm.Times("Hello.") != 1 || len(w.Model.Requests()) != 2 {
			t.Error("each message should have one call and one answer")
		}
	})
}
