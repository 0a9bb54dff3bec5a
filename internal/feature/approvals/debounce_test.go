package approvals_test

import (
	"testing"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

// twoInOneStep opens a ticket whose model asks for a and b at once.
func (w *world) twoInOneStep() assistanttest.Room {
	step := modeltest.Use("launch", modeltest.Args{"what": "a"}).And("launch", modeltest.Args{"what": "b"})
	w.Script(modeltest.Sequence(step, modeltest.Say("Both are dealt with.")))
	return w.ticket("Go")
}

func TestASecondClickDoesNotLandOnTheNextQuestion(t *testing.T) {
	for button, ran := range map[string]string{"Approve once": "a", "Approve for this ticket": "a", "Deny": ""} {
		scenario(t, func(w *world) {
			post := w.twoInOneStep()
			post.Hear("Approval 1.").Press(button)
			time.Sleep(300 * time.Millisecond)
			next := post.Hear("Approval 2.")
			w.Has(next.Press(button), "Approval 2 is still open")
			w.hasRun(ran)

			time.Sleep(2 * time.Second)
			w.Has(next.Press("Approve once"), "Approved once.")
			post.Hear("Both are dealt with.")
		})
	}
}

func TestASecondClickDoesNotLandOnAQuestionThatWasThereAlready(t *testing.T) {
	scenario(t, func(w *world) {
		owners := w.Chat.DM(assistanttest.Owner)
		w.Chat.DM(w.member).Say("Run a")
		first := owners.Hear("Approval 1.")
		w.question.OwnerOnly = true
		w.Chat.DM(w.admin).Say("Run b")
		second := owners.Hear("Approval 2.")
		time.Sleep(time.Minute)
		first.Press("Approve once")
		w.Has(second.Press("Approve once"), "Approval 2 is still open")
		w.hasRun("a")
	})
}

func TestATypedDecisionAnswersOnlyTheQuestionThatItNames(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.twoInOneStep()
		post.Hear("Approval 1.")
		post.Say("/approve 1")
		post.Hear("Approval 2.")
		post.Say("/approve 1")
		post.Hear("decided already")
		post.Say("/approve")
		post.Hear("needs `number`")
		w.hasRun("a")
		post.Say("/approve 2")
		w.hasRun("a b")
	})
}
