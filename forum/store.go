package forum

import (
	"justin/internal/chat"
	"justin/internal/journal"
)

const selectTicket = `SELECT number, conversation, mindset, title, status, person, opener, created_at, changed_at, note,
	batch, request, latest, depth, tickets.started, held, intent, reported, mentioned, tags, retagged_at, start_at, due_at, priority, raised_at
	FROM tickets JOIN conversations ON id = conversation `

// isOpen names the statuses, as the index cannot serve NOT IN.
const isOpen = "status IN ('todo', 'in progress', 'review', 'blocked')"

func ticketFields(t *Ticket) []any {
	return []any{
		&t.Number, &t.Conversation, &t.Mindset, &t.Title, &t.Status, &t.Person, &t.Opener,
		journal.Time(&t.Created), journal.Time(&t.Changed), &t.Note,
		&t.batch, &t.request, &t.lastRequest, &t.depth, &t.started, &t.blockedByPerson, &t.nextStatus, &t.reported, &t.mentioned, &t.knownTags,
		journal.Time(&t.overridden), journal.Time(&t.Start), journal.Time(&t.Due), &t.Priority, journal.Time(&t.raised),
	}
}

func tickets(tx *journal.Tx, where string, args ...any) []Ticket {
	return journal.All(tx, ticketFields, selectTicket+where, args...)
}

// Get returns a ticket, or the zero value.
func Get(tx *journal.Tx, n Number) Ticket {
	return journal.One(tx, ticketFields, selectTicket+"WHERE number = ?", n)
}

// Of returns a conversation's ticket, or the zero value.
func Of(tx *journal.Tx, id journal.ConversationID) Ticket {
	return journal.One(tx, ticketFields, selectTicket+"WHERE conversation = ?", id)
}

// Dependencies lists the tickets that a ticket comes after.
func Dependencies(tx *journal.Tx, n Number) []Ticket {
	return tickets(tx, "WHERE number IN (SELECT after FROM dependencies WHERE ticket = ?)", n)
}

// OpenedBy lists the tickets that a conversation has opened, newest first.
func OpenedBy(tx *journal.Tx, id journal.ConversationID) []Ticket {
	return tickets(tx, "WHERE opener = ? AND opener != 0 ORDER BY number DESC", id)
}

// Request returns what the ticket was opened for.
func (t Ticket) Request() journal.RequestID { return t.request }

// OpenedWith lists the ticket and those that its opener opened for the same request, newest first.
func (t Ticket) OpenedWith(tx *journal.Tx) []Ticket {
	return tickets(tx, "WHERE number = ? OR request = ? AND request != 0 AND +opener = ? ORDER BY +number DESC", t.Number, t.request, t.Opener)
}

// Any reports whether there is a ticket at all.
func Any(tx *journal.Tx) bool { return journal.Get[bool](tx, "SELECT EXISTS (SELECT 1 FROM tickets)") }

// Threads lists where an account holds tickets that are open.
func Threads(tx *journal.Tx, account chat.Account) []chat.Address {
	return journal.All(tx, func(a *chat.Address) []any { a.Account = account; return []any{&a.Chat, &a.Thread} },
		`SELECT chat, thread FROM tickets JOIN conversations ON id = conversation
		WHERE `+isOpen+` AND service = ? AND account = ? AND NOT gone`, account.Service, account.ID)
}

// Brief returns what a ticket was opened with.
func Brief(tx *journal.Tx, n Number) string {
	return journal.Get[string](tx, "SELECT brief FROM tickets WHERE number = ?", n)
}

// LastReply returns what a ticket's mindset said last.
func LastReply(tx *journal.Tx, n Number) string {
	return journal.Get[string](tx, "SELECT reply FROM tickets WHERE number = ?", n)
}

// Files lists what has been given to a ticket.
func Files(tx *journal.Tx, n Number) []File {
	return journal.Column[File](tx, "SELECT path FROM ticket_files WHERE ticket = ?", n)
}

// Readable lists the files that a conversation may read: those of its own
// ticket, of the tickets that it opened, and of those that it comes after.
func Readable(tx *journal.Tx, id journal.ConversationID) []File {
	return journal.Column[File](tx, `SELECT path FROM tickets JOIN ticket_files ON ticket = number WHERE conversation = ?1 OR opener = ?1 AND opener != 0
		UNION SELECT path FROM tickets JOIN dependencies d ON d.ticket = number JOIN ticket_files f ON f.ticket = after WHERE conversation = ?1`, id)
}

func addFiles(tx *journal.Tx, n Number, files []File) {
	for _, f := range files {
		tx.Exec("INSERT OR IGNORE INTO ticket_files VALUES (?, ?)", n, f)
	}
}

func addDependencies(tx *journal.Tx, n Number, after []Number) {
	for _, first := range after {
		tx.Exec("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", n, first)
	}
}

// dependents lists the tickets that still wait for this one.
func dependents(tx *journal.Tx, n Number) []Ticket {
	return tickets(tx, "WHERE number IN (SELECT ticket FROM dependencies WHERE after = ?) AND NOT tickets.started AND +status = 'todo' ORDER BY priority DESC, number", n)
}

func batchOf(tx *journal.Tx, opener journal.ConversationID, turn journal.TurnID) []Ticket {
	return tickets(tx, "WHERE opener = ? AND opener != 0 AND batch = ?", opener, turn)
}

func insert(tx *journal.Tx, t Ticket, brief string) Ticket {
	t.Created, t.Changed, t.lastRequest = tx.Now(), tx.Now(), t.request
	t.Number = journal.Insert[Number](tx, `INSERT INTO tickets (number, conversation, title, status, person, opener, batch, request, latest, depth,
		started, tags, created_at, changed_at, brief) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		t.Number, t.Conversation, t.Title, t.Status, t.Person, t.Opener, t.batch, t.request, t.lastRequest, t.depth,
		t.started, t.knownTags, journal.Time(&t.Created), journal.Time(&t.Changed), brief)
	tx.Announce(journal.Changed, t.Conversation)
	return t
}

// save stores what can change about a ticket. Since a change can set off
// others, a ticket must be read again after any of the rules has run.
func save(tx *journal.Tx, t Ticket) {
	tx.Exec(`UPDATE tickets SET status = ?, changed_at = ?, note = ?, latest = ?, started = ?, held = ?, intent = ?, reported = ?,
		mentioned = ?, tags = ?, retagged_at = ?, start_at = ?, due_at = ?, priority = ?, raised_at = ? WHERE number = ?`,
		t.Status, journal.Time(&t.Changed), t.Note, t.lastRequest, t.started, t.blockedByPerson, t.nextStatus, t.reported,
		t.mentioned, t.knownTags, journal.Time(&t.overridden), journal.Time(&t.Start), journal.Time(&t.Due), t.Priority, journal.Time(&t.raised), t.Number)
	tx.Announce(journal.Changed, t.Conversation)
}
