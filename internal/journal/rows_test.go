package journal_test

import (
	"testing"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
)

// inThread plays a scenario in a journal that has conversation 1.
func inThread(t *testing.T, play func(*journal.Tx)) {
	t.Helper()
	journaltest.Do(t, journaltest.Open(t), func(tx *journal.Tx) {
		tx.AddConversation(journal.Conversation{})
		play(tx)
	})
}

func output(key, text string) journal.Output {
	return journal.Output{Conversation: 1, Key: key, Text: text}
}

func drain(tx *journal.Tx, id journal.ConversationID) (sent []string) {
	for o := tx.NextOutput(id); tx.FinishOutput(o, ""); o = tx.NextOutput(id) {
		sent = append(sent, o.Key+"="+o.Text)
	}
	return sent
}

func TestOnlyTheLatestRevisionIsSentAndTheLookGoesLast(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		tx.Show(1, chat.Look{})
		tx.Say(output("a", "draft"))
		tx.Say(output("b", "next"))
		tx.Say(output("a", "final"))
		expect(t, len(tx.Undelivered()), 3)
		expect(t, drain(tx, 1), []string{"a=final", "b=next", "look="})
		expect(t, tx.Undelivered(), nil)
	})
}

func TestARevisionDuringASendIsNotLost(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		tx.Say(output("a", "draft"))
		inFlight := tx.NextOutput(1)
		tx.Say(output("a", "final"))

		inFlight.Sent = []journal.SentMessage{{ID: "m1", Digest: 7}}
		tx.SetSent(inFlight)
		tx.RewriteOutput(inFlight)
		expect(t, tx.FinishOutput(inFlight, ""), false)
		expect(t, tx.NextOutput(1).Sent, inFlight.Sent)
		expect(t, drain(tx, 1), []string{"a=final"})
	})
}

func TestRetractingQueuesAnEmptyRevisionOnce(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		tx.Say(output("a", "working"))
		drain(tx, 1)
		tx.Retract(1, "a")
		tx.Retract(1, "never said")
		expect(t, drain(tx, 1), []string{"a="})
		tx.Retract(1, "a")
		expect(t, drain(tx, 1), nil)
	})
}

func TestAKeyIsToldOnceToEachPerson(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		member := tx.SavePerson(journal.Person{Name: "member"})
		expect(t, tx.Notify(journal.Owner, output("k", "first")), true)
		notices := tx.Conversation(tx.Undelivered()[0].Conversation)
		expect(t, drain(tx, notices.ID), []string{"k=first"})
		expect(t, notices.VisibleTo(member), false)

		expect(t, tx.Notify(journal.Owner, output("k", "second")), false)
		expect(t, tx.Notify(member, output("k", "theirs")), true)
		expect(t, drain(tx, notices.ID), nil)
	})
}

func TestASourceIsTakenInOnce(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		in := journal.Input{Conversation: 1, Source: "m1", Kind: journal.Message, Text: "hello"}
		stored := tx.Input(tx.Enqueue(in))
		expect(t, stored.Request, journal.RequestID(stored.ID))
		expect(t, tx.Enqueue(in), 0)
		tx.Withdraw(stored)
		expect(t, tx.Enqueue(in), 0)
		expect(t, tx.Busy(1), false)
	})
}

func TestARewordedInputMustBeReadAgain(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		read := tx.Input(message(tx, "Monday"))
		tx.EditInput(read, "Tuesday")
		expect(t, tx.Take(read, 1), false)
		read = tx.Input(read.ID)
		expect(t, tx.Take(read, 1), true)
		expect(t, tx.Take(read, 2), false)
	})
}

func TestAnAsideStartsNoTurn(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		tx.Enqueue(journal.Input{Conversation: 1, Kind: journal.Aside})
		expect(t, len(tx.Pending(1)), 1)
		expect(t, tx.Unfinished(), nil)
		expect(t, tx.Stop(1), false)
	})
}

func TestAStoppedTurnCannotAdvance(t *testing.T) {
	inThread(t, func(tx *journal.Tx) {
		covered := message(tx, "go")
		expect(t, tx.Stop(1), true)
		message(tx, "after the stop")
		expect(t, tx.Conversation(1).Progress.Stop, covered)
		expect(t, tx.Advance(1, journal.Progress{Turn: 1}), false)
		tx.ClearStop(1)
		expect(t, tx.Advance(1, journal.Progress{Turn: 1}), true)
	})
}

func TestSavingAPersonNeverReplacesAnother(t *testing.T) {
	j := journaltest.Open(t)
	first := journal.Person{Name: "first", Handle: "same"}
	journaltest.Do(t, j, func(tx *journal.Tx) {
		first.ID = tx.SavePerson(first)
		tx.SavePerson(journal.Person{Name: "between"})
		first.Role = journal.RoleAdmin
		expect(t, tx.SavePerson(first), first.ID)
	})
	if err := j.Update(func(tx *journal.Tx) { tx.SavePerson(journal.Person{Name: "second", Handle: "same"}) }); err == nil {
		t.Error("a handle was given out twice")
	}
	journaltest.Do(t, j, func(tx *journal.Tx) { expect(t, tx.Person(first.ID), first) })
}
