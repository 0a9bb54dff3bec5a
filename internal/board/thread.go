package board

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
)

// thread is one conversation's page.
type thread struct {
	journal.Conversation
	timeline
	Owner    mindset
	Link     string // where it is on its own service, if that is not the board
	Working  bool
	Commands []chat.CommandSpec
	Spent    budget.Total
	Secrets  []wantedSecret

	// The rest is set for a ticket.
	Ticket card
	Asker  string
	From   chatLink
	Opened []forum.Ticket
	Files  []forum.File
}

// land leads to where the owner most likely wants to be.
func (s *site) land(w http.ResponseWriter, r *http.Request) error {
	if s.modelProblem(r.Context()) != nil {
		s.redirect(w, r, "/setup")
		return nil
	}
	path, err := journal.View(s.Journal, func(tx *journal.Tx) string {
		if journal.Get[bool](tx, "SELECT EXISTS (SELECT 1 FROM tickets)") {
			return "/board"
		}
		return pathOf(tx, s.home(tx).ID)
	})
	if err == nil {
		s.redirect(w, r, path)
	}
	return err
}

func pathOf(tx *journal.Tx, id journal.ConversationID) string {
	if t := forum.Of(tx, id); t.Exists() {
		return fmt.Sprint("/tickets/", t.Number)
	}
	return fmt.Sprint("/threads/", id)
}

func (s *site) followLink(w http.ResponseWriter, r *http.Request) error {
	return s.goTo(w, r, chat.Address{Account: Account, Chat: chat.ChatID(r.PathValue("chat")), Thread: chat.ThreadID(r.PathValue("thread"))})
}

func (s *site) goTo(w http.ResponseWriter, r *http.Request, at chat.Address) error {
	path, err := journal.View(s.Journal, func(tx *journal.Tx) string { return pathOf(tx, conversationAt(tx, at).ID) })
	if err == nil {
		s.redirect(w, r, path)
	}
	return err
}

func (s *site) showTicket(w http.ResponseWriter, r *http.Request) error {
	return s.showThread(w, r, func(tx *journal.Tx) journal.ConversationID {
		return forum.Get(tx, number[forum.Number](r.PathValue("id"))).Conversation
	})
}

func (s *site) showConversation(w http.ResponseWriter, r *http.Request) error {
	return s.showThread(w, r, func(*journal.Tx) journal.ConversationID { return number[journal.ConversationID](r.PathValue("id")) })
}

func (s *site) showThread(w http.ResponseWriter, r *http.Request, find func(*journal.Tx) journal.ConversationID) error {
	commands := s.sink.Layout().Commands
	return show(s, w, r, "thread", view.threadPage, func(tx *journal.Tx, f *frame) (thread, error) {
		c, err := readable(tx, find(tx))
		if err != nil {
			return thread{}, err
		}
		t := thread{Conversation: c, Owner: f.mindset(c.Mindset), Commands: commands, Spent: budget.OfConversation(tx, c.ID),
			Working: tx.Busy(c.ID) && !c.Progress.Paused, timeline: readTimeline(tx, f, c, number[int64](r.URL.Query().Get("before")))}
		t.Secrets = secretsWantedIn(tx, c.ID)
		if t.Latest {
			f.reading = c.ID
		}
		if c.Address.Account != Account {
			t.Link = s.Accounts.Link(c.Address)
		}
		f.Title, f.Section = nameOf(c), fmt.Sprint("thread/", c.ID)
		if ticket := forum.Of(tx, c.ID); ticket.Exists() {
			f.Title, f.Section = ticket.Title, "mindset/"+string(c.Mindset)
			t.Ticket, t.Asker = f.card(tx, ticket, c), personName(tx, ticket.Person)
			t.Opened, t.Files = forum.OpenedBy(tx, c.ID), forum.Files(tx, ticket.Number)
			if opener, err := readable(tx, ticket.Opener); err == nil {
				t.From = chatLink{ID: opener.ID, Name: nameOf(opener)}
			}
		}
		return t, nil
	})
}

func personName(tx *journal.Tx, id journal.PersonID) string {
	if id == journal.Owner {
		return "You"
	}
	return cmp.Or(tx.Person(id).Name, "Someone")
}

// sendFile offers a mindset's file for saving. It is never shown, as it could be a page.
func (s *site) sendFile(w http.ResponseWriter, r *http.Request) error {
	var (
		extras journal.Extras
		at     time.Time
		data   []byte
	)
	err := s.readRow(r, "SELECT conversation, extra, at, file FROM outbox WHERE id = ?", journal.JSON(&extras), journal.Time(&at), &data)
	switch {
	case err != nil || extras.File == nil:
		return cmp.Or(err, errMissing)
	case len(data) == 0 && time.Since(at) > journal.KeepFiles:
		return refusal{http.StatusGone, "The board no longer has this file. Look in the mindset's workspace, or ask for it again."}
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": extras.File.Name}))
	_, err = w.Write(data)
	return err
}

// sendResult gives the whole of a tool's result, of which a thread shows the start.
func (s *site) sendResult(w http.ResponseWriter, r *http.Request) error {
	var text string
	if err := s.readRow(r, "SELECT conversation, text FROM entries WHERE id = ? AND role = 'tool'", &text); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err := io.WriteString(w, text)
	return err
}

// readRow scans columns of the row that a request names, and fails unless the
// owner may read the row's conversation.
func (s *site) readRow(r *http.Request, query string, columns ...any) (refused error) {
	err := s.Journal.Read(func(tx *journal.Tx) {
		id := journal.One(tx, func(id *journal.ConversationID) []any { return append([]any{id}, columns...) }, query, number[int64](r.PathValue("id")))
		_, refused = readable(tx, id)
	})
	return cmp.Or(err, refused)
}
