package page

import (
	"cmp"
	"slices"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
)

const (
	cardsShown = 25
	mostCards  = 2000
)

// Board is the tickets, in a column for each status.
type Board struct {
	Only    Mindset // zero if it is not filtered
	Columns []Column
	Empty   bool
}

// Column is the latest tickets of one status.
type Column struct {
	Status chat.Status
	Cards  []Card
	Total  int
	More   int // how many to ask for in order to see more; zero if there is no way
}

// Card is a ticket as the board shows it.
type Card struct {
	forum.Ticket
	Assignee  Mindset
	Service   chat.Service // where its thread is, if that is elsewhere
	After     []forum.Ticket
	WaitingOn []string
	Working   bool
	Paused    bool // for an approval
}

func (f *Frame) card(tx *journal.Tx, t forum.Ticket, c journal.Conversation) Card {
	k := Card{Ticket: t, Assignee: f.mindset(t.Mindset), After: forum.Dependencies(tx, t.Number),
		Working: c.Progress.Turn != 0 && !c.Progress.Paused, Paused: c.Progress.Paused}
	if c.Address.Account != Account {
		k.Service = c.Address.Account.Service
	}
	if !t.Waiting() { // or else After says it
		k.WaitingOn = forum.WaitingOn(tx, t)
	}
	k.Status = f.statusOf(t)
	return k
}

func (f *Frame) column(tx *journal.Tx, status chat.Status, only journal.MindsetID, limit int) Column {
	tickets, total := forum.List(tx, status, forum.Filter{Mindset: only}, 0, limit), forum.Count(tx, status, forum.Filter{Mindset: only})
	col := Column{Status: status, Total: total}
	for _, t := range tickets {
		if c, err := Readable(tx, t.Conversation); err == nil {
			col.Cards = append(col.Cards, f.card(tx, t, c))
		}
	}
	if total > limit && limit < mostCards {
		col.More = 4 * limit
	}
	return col
}

// Board reads the columns, of one mindset or of all. One column may be asked to show more cards.
func (f *Frame) Board(tx *journal.Tx, only journal.MindsetID, expanded chat.Status, cards int) (board Board) {
	if only != "" {
		board.Only = f.mindset(only)
		f.Title, f.Section = board.Only.Name, "mindset/"+string(only)
	}
	for _, status := range chat.Statuses {
		limit := cardsShown
		if status == expanded {
			limit = min(cmp.Or(cards, limit), mostCards)
		}
		board.Columns = append(board.Columns, f.column(tx, status, only, limit))
	}
	board.moveCards()
	board.Empty = !slices.ContainsFunc(board.Columns, func(c Column) bool { return c.Total > 0 })
	return board
}
