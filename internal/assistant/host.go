package assistant

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/journal"
	"justin/internal/turn"
	"justin/scheduler"
)

// host is the assistant as a turn sees it.
type host struct{ *Assistant }

func (h host) Pace(c journal.Conversation) turn.Pace {
	return h.Settings().Pace(c.Address.Account.Service)
}

// Format puts the time, the speaker and the ticket in the message, and not in the
// system text, where they would spoil the cache.
func (h host) Format(tx *journal.Tx, t journal.Turn, in journal.Input) string {
	const clock = "Mon 2 Jan 2006 15:04 MST"
	zone, ticket := h.Settings().Zone, forum.Of(tx, in.Conversation)
	header := []string{in.At.In(zone).Format(clock), "system"}
	if in.Kind == journal.Message || in.Details.Opens {
		header[1] = tx.Person(in.Person).Name
	}
	if written := in.Details.Written; !written.IsZero() {
		header = append(header, "written "+written.In(zone).Format(clock))
	}
	if ticket.Exists() {
		header = append(header, aboutTicket(tx, ticket, in))
	}
	if m, ok := h.Settings().Roster.Get(ticket.Mindset); ok && (in.Details.Opens || in.Source == "brief") {
		if others := h.Viewer(m, t.Conversation).Alongside(tx, ticket); others != "" {
			header = append(header, "sharing your folders with your other running tickets "+others)
		}
	}
	text := in.Text + h.calledSkill(tx, t, in)
	if quote := in.Details.Quote; quote != "" {
		text = "> " + strings.ReplaceAll(quote, "\n", "\n> ") + "\n" + text
	}
	return "[" + strings.Join(header, ", ") + "]\n" + text
}

// aboutTicket says what a model should know of its ticket as it reads an input.
func aboutTicket(tx *journal.Tx, t forum.Ticket, in journal.Input) string {
	switch {
	case in.Details.Opens || in.Details.Before != "":
		return fmt.Sprintf("ticket %d %q", t.Number, t.Title)
	case t.Waiting() && in.Kind != journal.Aside:
		return fmt.Sprintf("ticket %d, not to be started before %s", t.Number, strings.Join(forum.WaitingOn(tx, t), ", "))
	case t.Status.Closed() && in.Kind != journal.Aside:
		return fmt.Sprintf("reopens ticket %d: set it %s again unless there is more to do", t.Number, t.Status)
	}
	return fmt.Sprint("ticket ", t.Number)
}

func (h host) Allow(tx *journal.Tx, t journal.Turn, step int) error {
	if t.Person != journal.Owner && tx.Person(t.Person).Removed {
		return turn.ErrHalt
	}
	var err error
	if step == 0 {
		err = h.Tracker.Admit(tx, t)
	}
	if err == nil {
		err = h.checkBudget(tx, t)
	}
	switch {
	case errors.Is(err, forum.ErrHalted):
		return turn.ErrHalt
	case err != nil:
		return turn.Limit{Err: err}
	}
	return nil
}

func (h host) Typing(ctx context.Context, c journal.Conversation) {
	if c.Address.Chat == "" { // a ticket starts before its post exists
		c, _ = journal.View(h.Journal, func(tx *journal.Tx) journal.Conversation { return tx.Conversation(c.ID) })
	}
	account := h.Accounts.State(c.Address.Account)
	if typist, ok := account.Adapter.(chat.Typist); ok && account.Online {
		if err := typist.Typing(ctx, c.Address); err != nil {
			slog.Debug("typing not shown", "conversation", c.ID, "reason", err)
		}
	}
}

func (h host) End(tx *journal.Tx, t journal.Turn, end journal.Ending, cause error) {
	exceeded, overBudget := errors.AsType[*budget.Exceeded](cause)
	if overBudget {
		exceeded.Tell(tx)
	}
	alerted := scheduler.RecordTurn(tx, t, end.Outcome == journal.Failed || end.Outcome == journal.Limited)
	if alerted || overBudget && t.Cause == journal.Job {
		end.Reply.Text = ""
	}
	end.Reply.Text = h.attachMedia(tx, t, end.Reply.Text)
	for _, f := range h.features {
		if f.Ending != nil {
			f.Ending(tx, t, &end)
		}
	}
	m, _ := h.Mindset(tx, t.Conversation.Mindset) // one that is gone has said nothing
	viewer, separate := h.Viewer(m, t.Conversation), h.Settings().Roster.Separate()
	end.Reply.Text = markdown.LinkTickets(end.Reply.Text, func(n int64) string { return viewer.URL(tx, forum.Number(n), separate) })
	h.Tracker.End(tx, t, end)
}
