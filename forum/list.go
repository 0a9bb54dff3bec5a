package forum

import (
	"fmt"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
)

// Filter narrows a list of tickets. Its zero value lets all through.
type Filter struct {
	Viewer       Viewer            // those in its view
	Mindset      journal.MindsetID // theirs
	ClosedWithin time.Duration     // of those that are closed, the ones changed this recently
}

// where is the filter as SQL with numbered arguments, for the tickets that have a status.
func (f Filter) where(tx *journal.Tx, status chat.Status) (clause string, args []any) {
	var since time.Time
	if status.Closed() && f.ClosedWithin != 0 {
		since = tx.Now().Add(-f.ClosedWithin)
	}
	clause, args = "WHERE status = ?1 AND changed_at >= ?2", []any{status, journal.Time(&since)}
	if f.Mindset != "" {
		clause, args = clause+" AND mindset = ?3", append(args, f.Mindset)
	}
	if f.Viewer.seesAll() {
		return clause, args
	}
	inView, args := f.Viewer.inView(args)
	return clause + " AND " + inView, args
}

// order puts the last changed first. In todo, priority comes before that.
func order(status chat.Status) string {
	if status == chat.Todo {
		return " ORDER BY priority DESC, changed_at DESC, number DESC"
	}
	return " ORDER BY changed_at DESC, number DESC"
}

// List returns up to limit tickets that have a status, after leaving off the first skip.
func List(tx *journal.Tx, status chat.Status, f Filter, skip, limit int) []Ticket {
	where, args := f.where(tx, status)
	return tickets(tx, where+order(status)+fmt.Sprintf(" LIMIT ?%d OFFSET ?%d", len(args)+1, len(args)+2), append(args, limit, skip)...)
}

// Count returns how many tickets have a status.
func Count(tx *journal.Tx, status chat.Status, f Filter) int {
	where, args := f.where(tx, status)
	if f.Mindset != "" || !f.Viewer.seesAll() { // the index alone can count the others
		where = "JOIN conversations ON id = conversation " + where
	}
	return journal.Get[int](tx, "SELECT count(*) FROM tickets "+where, args...)
}

// Summary is as much of a ticket as a list of thousands can afford to read.
type Summary struct {
	Number           Number
	Title, Note      string
	Mindset          journal.MindsetID
	Created, Changed time.Time
	Address          chat.Address
}

// Summaries is [List] for all the tickets that the owner may read.
func Summaries(tx *journal.Tx, status chat.Status, f Filter) []Summary {
	where, args := f.where(tx, status)
	return journal.All(tx, func(s *Summary) []any {
		at := &s.Address
		return []any{&s.Number, &s.Title, &s.Note, &s.Mindset, journal.Time(&s.Created), journal.Time(&s.Changed), &at.Account.Service, &at.Account.ID, &at.Chat, &at.Thread}
	}, `SELECT number, title, note, mindset, created_at, changed_at, service, account, chat, thread FROM tickets JOIN conversations ON id = conversation `+
		where+fmt.Sprintf(" AND audience IN (0, %d)", journal.Owner)+order(status), args...)
}

// Workloads counts each mindset's open tickets.
func Workloads(tx *journal.Tx) map[journal.MindsetID]int {
	return journal.One(tx, func(open *map[journal.MindsetID]int) []any { return []any{journal.JSON(open)} },
		"SELECT json_group_object(mindset, n) FROM (SELECT mindset, count(*) AS n FROM tickets JOIN conversations ON id = conversation WHERE "+isOpen+" GROUP BY mindset)")
}

// NeedOwner lists the owner's tickets that wait for them or are overdue, oldest first, by number, conversation and last change only.
func NeedOwner(tx *journal.Tx) []Ticket {
	return journal.All(tx, func(t *Ticket) []any { return []any{&t.Number, &t.Conversation, journal.Time(&t.Changed)} },
		`SELECT number, conversation, changed_at FROM tickets JOIN conversations ON id = conversation
		WHERE `+isOpen+` AND (status IN ('review', 'blocked') OR due_at BETWEEN 1 AND ?2)
		AND person <= ?1 AND audience IN (0, ?1) ORDER BY changed_at, number`, journal.Owner, tx.Now().UnixMicro())
}

// Tally is how many tickets have each status.
type Tally map[chat.Status]int

// CountOpen counts the open tickets that are in view.
func CountOpen(tx *journal.Tx, viewer Viewer) Tally {
	open := Tally{}
	for _, status := range chat.Statuses {
		if !status.Closed() {
			open[status] = Count(tx, status, Filter{Viewer: viewer})
		}
	}
	return open
}

// String is such as "2 todo, 1 review", and empty if there are none.
func (t Tally) String() string {
	var counts []string
	for _, status := range chat.Statuses {
		if t[status] > 0 {
			counts = append(counts, fmt.Sprint(t[status], " ", status))
		}
	}
	return strings.Join(counts, ", ")
}
