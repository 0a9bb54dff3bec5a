package forum_test

import (
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// waitsForAReminder plays a scene in a ticket that has set itself a work reminder.
func waitsForAReminder(t *testing.T, when string, play func(w *world, post assistanttest.Room)) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, func(r request) reply {
			switch {
			case r.Asked("is due"):
				return say("I have looked.")
			case r.Asked("Please"):
				return r.Step(modeltest.Use("remind", modeltest.Args{"text": "Look again", when: "2h", "work": true}), say("Later."))
			}
			return say("Going on.")
		})
		post := w.Chat.Forum("dev").Post("Watch it", "Please.")
		post.Hear("Later.")
		w.WaitIdle()
		play(w, post)
	})
}

func TestClosingATicketEndsTheReminderThatItWaitsFor(t *testing.T) {
	for _, status := range []chat.Status{chat.Done, chat.Cancelled} {
		waitsForAReminder(t, "in", func(w *world, post assistanttest.Room) {
			post.Retag(status)
			post.Hear("Reminder 1 (Look again) is cancelled")
			time.Sleep(3 * time.Hour)
			post.Tagged(status)
			w.Lacks(w.Transcript(), "I have looked")
		})
	}
}

func TestBlockingATicketKeepsItsReminderForLater(t *testing.T) {
	waitsForAReminder(t, "in", func(w *world, post assistanttest.Room) {
		post.Retag(chat.Blocked)
		post.Hear("is paused while the ticket is blocked")
		time.Sleep(3 * time.Hour)
		post.Tagged(chat.Blocked)
		w.Lacks(w.Transcript(), "I have looked")
		post.Retag(chat.Todo)
		post.Hear("is set again")
		post.Hear("I have looked.")
	})
}

func TestClosingATicketLeavesItsRepeatingReminderAndSaysSo(t *testing.T) {
	waitsForAReminder(t, "every", func(_ *world, post assistanttest.Room) {
		post.Retag(chat.Done)
		post.Hear("repeats, and will reopen the ticket")
		time.Sleep(3 * time.Hour)
		post.Hear("I have looked.")
	})
}

func TestATicketThatRunsAgainLosesTheReasonItWasBlockedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, modeltest.Sequence(status("blocked", "No password."), say("Stuck.")))
		post := w.Chat.Forum("dev").Post("Log in", "Please.")
		post.Tagged(chat.Blocked)
		w.Script(modeltest.Sequence(say("I am in.")))
		post.Say("It is on the desk.")
		post.Tagged(chat.Review)
		w.Do(func(tx *journal.Tx) { w.Lacks(forum.Get(tx, 1).Note, "No password") })
	})
}

func TestAQuestionLeavesItsTicketOnceItIsAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		then func(w *world, post assistanttest.Room)
		note string
	}{
		"a message":  {func(_ *world, post assistanttest.Room) { post.Say("Blue.") }, ""},
		"a note":     {func(w *world, _ assistanttest.Room) { w.Main.Say("Pass it on") }, ""},
		"a todo tag": {func(_ *world, post assistanttest.Room) { post.Retag(chat.Todo) }, ""},
		"a reminder": {func(*world, assistanttest.Room) { time.Sleep(time.Hour + time.Minute) }, "Which colour?"},
	} {
		remind := modeltest.Use("remind", modeltest.Args{"text": "Look", "in": "1h", "work": true})
		script := when("Paint", when("Pass it on", modeltest.Sequence(say("Noted.")), note(1, "Blue.")), remind, status("review", "Which colour?"))
		t.Run(name, func(t *testing.T) {
			scenario(t, script, func(t *testing.T, w *world) {
				post := w.Chat.Forum("dev").Post("Shed", "Paint it")
				post.Tagged(chat.Review)
				c.then(w, post)
				post.Hear("Noted.")
				w.WaitIdle()
				w.Do(func(tx *journal.Tx) { want(t, "the note", forum.Get(tx, 1).Note, c.note) })
			})
		})
	}
}
