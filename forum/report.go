package forum

import (
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// walk goes breadth first from a ticket through those that each visit returns, visiting each once.
func walk(from Ticket, visit func(Ticket) (next []Ticket)) {
	seen := map[Number]bool{}
	for queue := []Ticket{from}; len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !seen[t.Number] {
			seen[t.Number] = true
			queue = append(queue, visit(t)...)
		}
	}
}

// reportBatches sends the reports that a ticket's new status has made due: for its
// own batch, and for those of its dependents. An opener that gets none may now be idle.
func (tr *Tracker) reportBatches(tx *journal.Tx, t Ticket) {
	walk(t, func(t Ticket) []Ticket {
		if t.Opener != 0 {
			if woken := report(tx, t.Opener, t.batch); !woken {
				tr.ReviewIfIdle(tx, t.Opener)
			}
		}
		return dependents(tx, t.Number)
	})
}

// markReported takes the place of reportBatches when nobody must be woken: the
// ticket and its dependents count as reported, and an idle opener goes to review.
func (tr *Tracker) markReported(tx *journal.Tx, t Ticket) {
	walk(t, func(t Ticket) []Ticket {
		t.reported = t.Status
		save(tx, t)
		next := dependents(tx, t.Number)
		if opener := Of(tx, t.Opener); isIdle(tx, opener) {
			next = append(next, tr.storeStatus(tx, opener, chat.Review))
		}
		return next
	})
}

// announceStall is for a ticket that has stopped at a limit, so that no report will
// come. It posts what is finished so far in each opener's thread, with no model call.
func announceStall(tx *journal.Tx, stopped Ticket) {
	progress := progressCache{}
	for t := stopped; t.Opener != 0; t = Of(tx, t.Opener) {
		batch := batchOf(tx, t.Opener, t.batch)
		if !batchComplete(tx, t.Opener, t.batch) || progress.any(tx, batch) || Of(tx, t.Opener).Status == chat.Cancelled {
			return // a report is still to come, or nobody wants one
		}
		if !slices.ContainsFunc(batch, func(t Ticket) bool { return t.Status == chat.Done && t.reported != t.Status }) {
			continue
		}
		notice := journal.Output{Conversation: t.Opener, Key: fmt.Sprint("standing/", t.batch, "/", stopped.lastRequest),
			Text: fmt.Sprintf("Ticket %d has stopped at a limit, and my report waits until it goes on. So far:", stopped.Number)}
		for _, t := range batch {
			notice.Text += fmt.Sprintf("\n- %s: %s%s", t, t.Status, WaitingSuffix(tx, t))
			notice.Links = append(notice.Links, t.link())
		}
		tx.SayOnce(notice)
	}
}

// batchComplete reports whether the turn that opened a batch has ended, so that no ticket can join it.
func batchComplete(tx *journal.Tx, opener journal.ConversationID, turn journal.TurnID) bool {
	return tx.Conversation(opener).Progress.Turn != turn
}

// report wakes the opener of a batch if there is news that it should have now,
// and says whether it did.
func report(tx *journal.Tx, opener journal.ConversationID, turn journal.TurnID) bool {
	batch := batchOf(tx, opener, turn)
	if len(batch) == 0 || !batchComplete(tx, opener, turn) {
		return false
	}
	progress := progressCache{}
	atRest := !progress.any(tx, batch)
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
		news.Request = max(news.Request, t.lastRequest)
		if !progress.can(tx, t) {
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
