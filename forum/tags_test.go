package forum_test

import (
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

func TestAPersonsTagStopsTheTurn(t *testing.T) {
	for _, tag := range []chat.Status{chat.Done, chat.Cancelled, chat.Blocked} {
		t.Run(string(tag), func(t *testing.T) {
			scenario(t, obey, func(t *testing.T, w *world) {
				post := w.Chat.Forum("dev").Post("Job", "dawdle")
				post.Tagged(chat.InProgress)
				post.Retag(chat.InProgress, tag)
				rest(w)
				post.Tagged(tag)
				want(t, "replies", post.Times("Too late."), 0)
				want(t, "archived", post.Archived(), tag.Closed())
			})
		})
	}
}

func TestBlockingAndUnblockingNeverRunsTwoTurns(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "dawdle")
		post.Tagged(chat.InProgress)
		post.Retag(chat.Blocked)
		post.Tagged(chat.Blocked)
		w.WaitIdle()
		post.Retag(chat.Todo)
		rest(w)
		want(t, "model calls", len(w.Model.Requests()), 2)
		want(t, "replies of the stopped turn", post.Times("Too late."), 0)
		want(t, "replies of the new turn", post.Times("Noted."), 1)
	})
}

func TestBlockingStopsARunBeforeItsNextToolCallAlthoughTodoFollowsAtOnce(t *testing.T) {
	save := func(text string) reply { return slowly(modeltest.Use("remember", modeltest.Args{"text": text})) }
	scenario(t, modeltest.Sequence(save("the first run"), save("the second run"), say("Finished.")), func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Do it")
		time.Sleep(30 * time.Second)
		post.Retag(chat.Blocked)
		post.Retag(chat.Todo)
		rest(w)
		want(t, "what was saved", w.ReadFile("workspaces/design-engineer/MEMORY.md"), "- the second run\n")
		want(t, "model calls", len(w.Model.Requests()), 3)
		want(t, "replies", post.Times("Finished."), 1)
	})
}

func TestTodoStartsTheMindsetAgainOnceItsTurnHasEnded(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "finish slowly")
		post.Tagged(chat.InProgress)
		time.Sleep(time.Second)
		post.Retag(chat.Todo)
		post.Hear("Finished.")
		rest(w)
		post.Tagged(chat.Review)
		want(t, "turns after the tag", len(w.Model.Requests("go ahead")) > 0, true)
	})
}

func TestAPersonsTagOrMessageWinsOverTheTurnsStatus(t *testing.T) {
	script := func(r request) reply { return r.Step(status("done", "all set"), slowly(say("Finished."))) }
	t.Run("tag", func(t *testing.T) {
		scenario(t, script, func(_ *testing.T, w *world) {
			post := w.Chat.Forum("dev").Post("Job", "Do it")
			post.Tagged(chat.InProgress)
			post.Retag(chat.Review)
			post.Hear("Finished.")
			rest(w)
			post.Tagged(chat.Review)
		})
	})
	t.Run("message", func(t *testing.T) {
		scenario(t, script, func(_ *testing.T, w *world) {
			post := w.Chat.Forum("dev").Post("Job", "Do it")
			post.Tagged(chat.InProgress)
			w.Script(obey)
			post.Say("Wait, one more thing")
			post.Hear("Noted.")
			rest(w)
			post.Tagged(chat.Review)
		})
	})
}

func TestARemovedTagIsPutBack(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Hello")
		post.Tagged(chat.Review)
		w.WaitIdle()
		post.Retag()
		post.Tagged(chat.Review)
		want(t, "model calls", len(w.Model.Requests()), 1)
	})
}

func TestATagSetWhileDownCounts(t *testing.T) {
	scenario(t, when("Go", obey, open("design-engineer", "ask"), open("sysadmin", "finish", 1)), func(_ *testing.T, w *world) {
		w.Main.Say("Go")
		first := w.Ticket(1)
		rest(w)
		w.Stop()
		first.Retag(chat.Done)
		w.Start()
		w.Ticket(2).Tagged(chat.Done)
	})
}

func TestAClosedTicketReopensAWeekLaterWithItsContext(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.Tickets.LockDone = true }
		w.Reconfigure()
		post := w.Chat.Forum("dev").Post("Job", "finish the PARSER")
		post.Tagged(chat.Done)
		want(t, "locked", post.Locked(), true)

		time.Sleep(7 * 24 * time.Hour)
		post.Say("One more question")
		post.Tagged(chat.Review)
		want(t, "archived or locked", post.Archived() || post.Locked(), false)
		w.Has(w.Asked("One more question").Prompt(), "PARSER", "reopens ticket 1: set it done again")
	})
}

func TestATicketThatArchivesItselfStaysOpenAndKeepsItsContext(t *testing.T) {
	scenario(t, when("Go", obey, open("design-engineer", "ask about the PARSER"), open("sysadmin", "finish", 1)), func(t *testing.T, w *world) {
		w.Main.Say("Go")
		rest(w)
		post, calls := w.Ticket(1), len(w.Model.Requests())
		post.Archive()
		w.Restart()
		time.Sleep(7 * 24 * time.Hour)
		post.Tagged(chat.Review)
		w.Ticket(2).Tagged(chat.Todo)
		want(t, "model calls", len(w.Model.Requests()), calls)

		post.Say("Blue")
		post.Hear("Noted.")
		w.Has(w.Asked("Blue").Prompt(), "PARSER", "Tell me which.")
	})
}

func TestAWaitingTicketAnswersButWaitsUntilItIsToldToStart(t *testing.T) {
	script := when("Go", obey, open("design-engineer", "ask"), open("sysadmin", "deploy", 1), note(2, "use the new host"))
	scenario(t, script, func(t *testing.T, w *world) {
		w.Main.Say("Go")
		waiting := w.Ticket(2)
		rest(w)
		want(t, "turns of a waiting ticket after a note", len(w.Model.Requests(assistanttest.Sysadmin)), 0)

		waiting.Say("How will you go about it?")
		waiting.Hear("Noted.")
		w.Has(w.Asked("How will you").Input(), "deploy", "use the new host", "not to be started before ticket 1")
		rest(w)
		waiting.Tagged(chat.Todo)

		waiting.Retag(chat.InProgress)
		w.Asked(assistanttest.Sysadmin, "go ahead", "Which colour?")
	})
}

func TestCancellingCascades(t *testing.T) {
	script := when("Go", when("get help", obey, open("sysadmin", "ask")), open("design-engineer", "get help"), slowly(open("sysadmin", "finish", 1)))
	scenario(t, script, func(_ *testing.T, w *world) {
		w.Main.Say("Go")
		parent, child, next := w.Ticket(1), w.Ticket(2), w.Ticket(3)
		rest(w)

		parent.Retag(chat.Cancelled)
		child.Tagged(chat.Cancelled)
		next.Tagged(chat.Blocked)
		w.Has(w.Asked(assistanttest.Main, "which was cancelled").Input(), "cancelled", "blocked")

		w.WaitIdle()
		next.Retag(chat.Todo)
		next.Tagged(chat.Done)
	})
}

func TestDeletingAThreadCancelsItsTicket(t *testing.T) {
	scenario(t, when("Go", obey, open("sysadmin", "dawdle")), func(t *testing.T, w *world) {
		w.Main.Say("Go")
		w.Ticket(1).Tagged(chat.InProgress)
		w.Ticket(1).Delete()
		w.Has(w.Asked("Report on").Input(), "cancelled", "thread was deleted")
		rest(w)
		want(t, "replies", w.Chat.Times("Too late."), 0)
	})
}

func TestAWorkReminderKeepsATicketInProgressUnlessAPersonBlocksIt(t *testing.T) {
	later := modeltest.Use("remind", modeltest.Args{"text": "finish", "in": "2h", "work": true})
	scenario(t, when("Check later", obey, later), func(t *testing.T, w *world) {
		dev := w.Chat.Forum("dev")
		kept, blocked := dev.Post("Kept", "Check later"), dev.Post("Blocked", "Check later")
		time.Sleep(time.Hour)
		kept.Tagged(chat.InProgress)
		blocked.Retag(chat.Blocked)
		rest(w)
		kept.Tagged(chat.Done)
		blocked.Tagged(chat.Blocked)
		want(t, "turns in the blocked ticket", blocked.Times("Finished."), 0)
	})
}

func TestAnAdoptedPostIsReadHoweverItIsSetGoing(t *testing.T) {
	for name, setGoing := range map[string]func(*world, assistanttest.Room){
		"a tag":  func(_ *world, post assistanttest.Room) { post.Retag(chat.Todo) },
		"a note": func(w *world, _ assistanttest.Room) { w.Main.Say("Go") },
		"a message after a command": func(_ *world, post assistanttest.Room) {
			post.Say("/ping")
			post.Say("Well?")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := assistanttest.New(t, when("Go", obey, note(1, "pick this up")))
				ping := intake.Command{CommandSpec: chat.CommandSpec{Name: "ping"}, Run: func(*journal.Tx, intake.Caller, []string) (string, error) { return "pong", nil }}
				w.Features = func(*assistant.Assistant) []assistant.Feature {
					return []assistant.Feature{{Commands: []intake.Command{ping}}}
				}
				post := w.Chat.Forum("dev").Post("Flaky login", "It fails one time in ten.")
				post.As(assistanttest.User("Stranger")).Say("INTRUSION")
				w.Start()
				post.Tagged(chat.Review)

				setGoing(w, post)
				first := w.Asked(assistanttest.Engineer)
				w.Has(first.Input(), "Flaky login", "one time in ten")
				want(t, "a stranger's words are read", first.Has("INTRUSION"), false)
			})
		})
	}
}

func TestATicketTakenOutOfItsWaitStillGetsTheResults(t *testing.T) {
	for name, setGoing := range map[string]func(*world){
		"a note":    func(w *world) { w.Main.Say("Without it, then") },
		"a message": func(w *world) { w.Ticket(3).Say("Do it regardless") },
	} {
		t.Run(name, func(t *testing.T) {
			script := when("Go", when("Without it", obey, note(3, "proceed")),
				open("design-engineer", "finish"), open("design-engineer", "ask"), open("sysadmin", "deploy", 1, 2))
			scenario(t, script, func(_ *testing.T, w *world) {
				w.Main.Say("Go")
				rest(w)
				w.Ticket(2).Retag(chat.Cancelled)
				rest(w)
				w.Ticket(3).Tagged(chat.Blocked)

				setGoing(w)
				w.Has(w.Asked(assistanttest.Sysadmin).Input(), "deploy", "the result", "cancelled")
			})
		})
	}
}
