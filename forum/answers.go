package forum

import (
	"fmt"
	"strings"
	"unicode"

	"justin/internal/chat"
	"justin/internal/journal"
)

// offered is the scope of the marks, by ticket number, that hold its answers, one a line.
const offered = "answers"

// unfitAnswer reports whether an answer cannot be a button: it is empty, too long, or has invisible characters.
func unfitAnswer(answer string) bool {
	return strings.TrimSpace(answer) == "" || len(answer) > 48 || strings.ContainsFunc(answer, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Answers returns the buttons that answer the question of a ticket in review.
func Answers(tx *journal.Tx, t Ticket) (buttons []chat.Button) {
	for answer := range strings.Lines(tx.Mark(offered, fmt.Sprint(t.Number))) {
		answer = strings.TrimSpace(answer)
		buttons = append(buttons, chat.Button{Label: answer, Command: fmt.Sprintf("answer %d %s", t.Number, answer)})
	}
	return buttons
}

// answered returns a ticket without the question that it has in review, which would otherwise be asked again.
func (t Ticket) answered() Ticket {
	if t.Status == chat.Review {
		t.Note = ""
	}
	return t
}

// questionKey names one stay in review.
func (t Ticket) questionKey() string {
	return fmt.Sprint("answers/", t.Number, "/", t.Changed.UnixMicro())
}

// showAnswers posts the answers of a ticket that has just gone to review, if it has any.
func showAnswers(tx *journal.Tx, t Ticket) {
	buttons := Answers(tx, t)
	if buttons == nil {
		return
	}
	out := journal.Output{Conversation: whereSeen(tx, t), Key: t.questionKey(), Text: "Choose an answer, or write your own.",
		Extras: journal.Extras{Buttons: buttons}}
	if out.Conversation != t.Conversation {
		out.Text = t.String() + " asks:" + question(tx, t)
	}
	tx.Say(out)
}

// Answer makes a button's words a person's message in a ticket's thread, once for each question.
func Answer(tx *journal.Tx, t Ticket, by journal.Person, text string) error {
	if t.Status != chat.Review || tx.Busy(t.Conversation) || tx.Mark(offered, fmt.Sprint(t.Number)) == "" {
		return fmt.Errorf("ticket %d is not waiting for an answer: write in its thread", t.Number)
	}
	tx.Resolve(whereSeen(tx, t), t.questionKey(), by.Name+" answered: "+text)
	tx.Enqueue(journal.Input{Conversation: t.Conversation, Kind: journal.Message, Person: by.ID, Text: text})
	return nil
}
