package forum

import (
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// spread visits a ticket, and then each that a visit returns, once and nearest first.
func spread(from Ticket, visit func(Ticket) (next []Ticket)) {
	seen := map[Number]bool{}
	for queue := []Ticket{from}; len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !seen[t.Number] {
			seen[t.Number] = true
			queue = append(queue, visit(t)...)
		}
	}
}

// propagate reports on each batch that a ticket's status bears on: its own, and
// those of the tickets that wait for it.
func (b *Tracker) propagate(tx *journal.Tx, t Ticket) {
	spread(t, func(t Ticket) []Ticket {
		if t.Opener != 0 {
			if woken := report(tx, t.Opener, t.batch); !woken {
				b.ReviewIfIdle(tx, t.Opener)
			}
		}
		return waitingFor(tx, t.Number)
	})
}

// propagateQuietly is settle for a standstill that must wake nobody: the ticket,
// and those that it holds up, count as reported.
func (b *Tracker) propagateQuietly(tx *journal.Tx, t Ticket) {
	spread(t, func(t Ticket) []Ticket {
		t.reported = t.Status
		save(tx, t)
		next := waitingFor(tx, t.Number)
		if opener := Of(tx, t.Opener); abandoned(tx, opener) {
			next = append(next, b.mark(tx, opener, chat.Review))
		}
		return next
	})
}

// tellStanding lists each batch whose finished work a ticket at a limit keeps
// from being reported. It is said to people, and calls no model.
func tellStanding(tx *journal.Tx, stopped Ticket) {
	motion := motion{}
	for t := stopped; t.Opener != 0; t = Of(tx, t.Opener) {
		batch := batchOf(tx, t.Opener, t.batch)
		if !sealed(tx, t.Opener, t.batch) || motion.any(tx, batch) || Of(tx, t.Opener).Status == chat.Cancelled {
			return // a report is still to come, or nobody wants one
		}
		if !slices.ContainsFunc(batch, func(t Ticket) bool { return t.Status == chat.Done && t.reported != t.Status }) {
			continue
		}
		notice := journal.Output{Conversation: t.Opener, Key: fmt.Sprint("standing/", t.batch, "/", stopped.latest),
			Text: fmt.Sprintf("Ticket %d has stopped at a limit, and my report waits until it goes on. So far:", stopped.Number)}
		for _, t := range batch {
			notice.Text += fmt.Sprintf("\n- %s: %s%s", t, t.Status, waits(tx, t))
			notice.Links = append(notice.Links, t.link())
		}
		tx.SayOnce(notice)
	}
}

// sealed reports whether the turn that opened a batch has ended, so that no ticket can join it.
func sealed(tx *journal.Tx, opener journal.ConversationID, turn journal.TurnID) bool {
	return tx.Conversation(opener).Progress.Turn != turn
}

// report wakes the opener of a batch if there is news that it should have now,
// and says whether it did.
func report(tx *journal.Tx, opener journal.ConversationID, turn journal.TurnID) bool {
	batch := batchOf(tx, opener, turn)
	if len(batch) == 0 || !sealed(tx, opener, turn) {
		return false
	}
	motion := motion{}
	atRest := !motion.any(tx, batch)
	isNews := func(t Ticket) bool {
		switch t.Status {
		case t.reported:
			return false
		case chat.Blocked:
			return true
		}
		return atRest && (t.Status.Closed() || t.reported == "")
	}
	if !slices.ContainsFunc(batch, isNews) {
		return false
	}
	news := journal.Input{Conversation: opener, Kind: journal.Report, Person: batch[0].Person,
		Text: "Report on the tickets that were opened for this:"}
	for _, t := range batch {
		news.Text += "\n\n" + outcome(tx, t)
		news.Request = max(news.Request, t.latest)
		if !motion.of(tx, t) {
			t.reported = t.Status
			save(tx, t)
		}
	}
	deliver(tx, news)
	return true
}

// deliver takes a report to its opener, or to where the request began if that is closed.
func deliver(tx *journal.Tx, report journal.Input) {
	switch opener := Of(tx, report.Conversation); opener.Status {
	case chat.Cancelled:
		return
	case chat.Done:
		report.Conversation = origin(tx, opener.Conversation)
	}
	if Of(tx, report.Conversation).Status.Closed() {
		tx.Say(journal.Output{Conversation: report.Conversation, Text: report.Text, Extras: journal.Extras{Mention: report.Person}})
		report.Kind = journal.Aside
	}
	tx.Enqueue(report)
}

// origin follows openers back to the conversation that nobody opened.
func origin(tx *journal.Tx, id journal.ConversationID) journal.ConversationID {
	for t := Of(tx, id); t.Opener != 0; t = Of(tx, id) {
		id = t.Opener
	}
	return id
}
