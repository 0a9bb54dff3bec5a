package board

import (
	"cmp"
	"net/http"
	"slices"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
)

const (
	cardsShown = 25
	mostCards  = 2000
)

// columns is the board proper.
type columns struct {
	Only    mindset // zero if it is not filtered
	Columns []column
	Empty   bool
}

type column struct {
	Status chat.Status
	Cards  []card
	Total  int
	More   int // how many to ask for in order to see more; zero if there is no way
}

type card struct {
	forum.Ticket
	Owner   mindset
	Service chat.Service // where its thread is, if that is elsewhere
	After   []forum.Ticket
	Awaits  []string
	Working bool
	Paused  bool // for an approval
}

func (f *frame) card(tx *journal.Tx, t forum.Ticket, c journal.Conversation) card {
	k := card{Ticket: t, Owner: f.mindset(t.Mindset), After: forum.Dependencies(tx, t.Number), Working: c.Progress.Turn != 0 && !c.Progress.Paused}
	k.Paused = c.Progress.Paused
	if c.Address.Account != Account {
		k.Service = c.Address.Account.Service
	}
	if !t.Waiting() { // or else After says it
		k.Awaits = forum.WaitingOn(tx, t)
	}
	return k
}

func (s *site) showBoard(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	only := journal.MindsetID(query.Get("mindset"))
	return show(s, w, r, "board", view.boardPage, func(tx *journal.Tx, f *frame) (board columns, _ error) {
		if only != "" {
			board.Only = f.mindset(only)
			f.Title, f.Section = board.Only.Name, "mindset/"+string(only)
		}
		for _, status := range chat.Statuses {
			limit := cardsShown
			if query.Get("status") == string(status) {
				limit = min(cmp.Or(number[int](query.Get("cards")), limit), mostCards)
			}
			board.Columns = append(board.Columns, f.column(tx, status, only, limit))
		}
		board.Empty = !slices.ContainsFunc(board.Columns, func(c column) bool { return c.Total > 0 })
		return board, nil
	})
}

func (f *frame) column(tx *journal.Tx, status chat.Status, only journal.MindsetID, limit int) column {
	tickets, total := forum.List(tx, status, forum.Filter{Mindset: only}, limit)
	col := column{Status: status, Total: total}
	for _, t := range tickets {
		if c, err := readable(tx, t.Conversation); err == nil {
			col.Cards = append(col.Cards, f.card(tx, t, c))
		}
	}
	if total > limit && limit < mostCards {
		col.More = 4 * limit
	}
	return col
}

// moveTicket is a person's change of a ticket's tag, on whatever service it lives.
func (s *site) moveTicket(w http.ResponseWriter, r *http.Request) error {
	status := chat.Status(r.PostFormValue("status"))
	if !slices.Contains(chat.Statuses, status) {
		return refuse("%q is not a status.", status)
	}
	return done(w, s.Journal.Write(func(tx *journal.Tx) error {
		t := forum.Get(tx, number[forum.Number](r.PathValue("id")))
		_, err := readable(tx, t.Conversation)
		if err == nil && t.Status != status {
			s.Tracker.SetByPerson(tx, t, status)
		}
		return err
	}))
}

// done answers a request whose effect the page will learn of like any other change.
func done(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
