package commands_test

import (
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/model/modeltest"
)

func TestAPersonPlansATicket(t *testing.T) {
	scenario(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Noted.") }, func(w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Go")
		post.Tagged(chat.Review)
		w.has(post.Command("ticket due next tuesday"), "due Tue 4 Jan 2000 17:00")
		w.has(post.Command("ticket due Friday"), "due Fri 7 Jan 2000 17:00")
		w.has(w.Main.Command("ticket #1 priority High"), "due Fri", "high priority")
		w.has(post.Command("ticket title 3 sheds"), `"3 sheds"`)
		w.has(post.Command("ticket start monday at 14:30"), "is todo, starts Mon 3 Jan 2000 14:30")
		w.has(post.Command("ticket start later"), "filed for later")
		w.has(post.Command("ticket due none"), "!due")
		for _, bad := range []string{"due yesterday", "priority 7", "colour red", "due", "9 due friday", "start 2000-02-30"} {
			w.has(post.Command("ticket "+bad), "That was not done")
		}
		w.has(w.Main.Command("board"), "3 sheds", "filed for later, high priority")
		if calls := len(w.Model.Requests()); calls != 1 {
			t.Errorf("%d model calls", calls)
		}
		post.Command("ticket start now")
		w.Asked("Start on it now.")
	})
}

func TestAPressIsThePersonsMessageOnce(t *testing.T) {
	script := func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Olive]") || r.Asked("Sam, ticket 1]") {
			return modeltest.Say("Thanks.")
		}
		return r.Step(modeltest.Use("ticket_update", modeltest.Args{"status": "review", "answers": []string{"Red", "Deep blue"}}), modeltest.Say("Which?"))
	}
	scenario(t, script, func(w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Go")
		post.Tagged(chat.Review)
		w.Kill()
		w.Start()
		question := post.As(w.sam).Hear("Choose an answer")
		w.has(question.Press("Deep blue"), "Answered.")
		w.has(question.Press("Deep blue"), "That was not done")
		w.Asked("Sam, ticket 1]\nDeep blue")
		time.Sleep(time.Minute)
		w.has(question.Press("Red"), "not waiting for an answer")
		w.WaitIdle()
		if answered := post.Hear("Sam answered: Deep blue"); len(answered.Buttons) > 0 || post.Times("Thanks.") != 1 {
			t.Errorf("it has %d buttons, and %d replies", len(answered.Buttons), post.Times("Thanks."))
		}
	})
}

func TestWritingInsteadTakesTheButtonsOff(t *testing.T) {
	ask := modeltest.Use("ticket_update", modeltest.Args{"status": "review", "answers": []string{"Red"}})
	scenario(t, modeltest.Sequence(ask, modeltest.Say("Which?"), modeltest.Say("Green it is.")), func(w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Go")
		post.Hear("Choose an answer")
		post.Say("Green")
		post.Hear("Green it is.")
		w.WaitIdle()
		if closed := post.Hear("This question is closed."); len(closed.Buttons) > 0 || post.Times("Choose an answer") != 1 {
			t.Error("the question is still offered")
		}
	})
}
