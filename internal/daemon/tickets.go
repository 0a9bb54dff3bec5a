package daemon

import (
	"context"
	"fmt"
	"time"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
)

// The queries of `justin tickets`.
var (
	TicketsQuery = Query[TicketFilter, []TicketRow]{"tickets", (*App).listTickets}
	TicketQuery  = Query[forum.Number, TicketDetails]{"ticket", (*App).describeTicket}
)

// TicketFilter narrows the list of tickets.
type TicketFilter struct {
	Mindset string
	All     bool
}

// TicketRow is a ticket in a list.
type TicketRow struct {
	Number   forum.Number      `json:"number"`
	Title    string            `json:"title"`
	Status   chat.Status       `json:"status"`
	Mindset  journal.MindsetID `json:"mindset"`
	Created  time.Time         `json:"created"`
	Changed  time.Time         `json:"changed"`
	Note     string            `json:"note,omitempty"`
	WaitsFor []string          `json:"waitsFor,omitempty"`
	Link     string            `json:"link,omitempty"`
}

func (a *App) listTickets(_ context.Context, f TicketFilter) ([]TicketRow, error) {
	var filter forum.Filter
	if !f.All {
		filter.ClosedWithin = forum.Recent
	}
	if f.Mindset != "" {
		m, err := a.namedMindset(f.Mindset)
		if err != nil {
			return nil, err
		}
		filter.Mindset = m.ID
	}
	return journal.View(a.Journal, func(tx *journal.Tx) []TicketRow {
		list := []TicketRow{}
		for _, status := range chat.Statuses {
			for _, t := range forum.Summaries(tx, status, filter) {
				row := TicketRow{t.Number, t.Title, status, t.Mindset, t.Created, t.Changed, t.Note, nil, a.Accounts.Link(t.Address)}
				if status == chat.Todo || status == chat.InProgress { // no other waits for anything
					row.WaitsFor = forum.WaitingOn(tx, forum.Get(tx, t.Number))
				}
				list = append(list, row)
			}
		}
		return list
	})
}

// TicketDetails is one ticket in full.
type TicketDetails struct {
	TicketRow
	AskedBy   string         `json:"askedBy"`
	After     []forum.Number `json:"after,omitempty"`
	Files     []forum.File   `json:"files,omitempty"`
	Brief     string         `json:"brief"`
	LastReply string         `json:"lastReply,omitempty"`
	Usage     budget.Total   `json:"usage"`
}

func (a *App) describeTicket(_ context.Context, n forum.Number) (d TicketDetails, _ error) {
	var visible bool
	err := a.Journal.Read(func(tx *journal.Tx) {
		t := forum.Get(tx, n)
		d = TicketDetails{AskedBy: tx.Person(t.Person).Name, Files: forum.Files(tx, n), Brief: forum.Brief(tx, n),
			LastReply: forum.LastReply(tx, n), Usage: budget.OfConversation(tx, t.Conversation)}
		c := tx.Conversation(t.Conversation)
		d.TicketRow = TicketRow{t.Number, t.Title, t.Status, t.Mindset, t.Created, t.Changed, t.Note, forum.WaitingOn(tx, t), a.Accounts.Link(c.Address)}
		visible = t.Exists() && c.VisibleTo(journal.Owner)
		for _, first := range forum.Dependencies(tx, n) {
			d.After = append(d.After, first.Number)
		}
	})
	if err == nil && !visible {
		return TicketDetails{}, fmt.Errorf("there is no ticket %d", n)
	}
	return d, err
}
