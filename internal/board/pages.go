package board

import (
	"cmp"
	"io"
	"net/http"
	"strings"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/wake"
)

func (s *site) view(r *http.Request) *page.View {
	return &page.View{Services: s.Services, Request: r, Root: s.credentials.root(), Origin: s.origin(), Started: s.started}
}

func (s *site) show(w http.ResponseWriter, r *http.Request, name string, content page.Content) error {
	v := s.view(r)
	v.NoModel = s.modelProblem(r.Context()) != nil
	whole, err := v.Build(name, content)
	switch {
	case err != nil:
	case name == notFound:
		write(w, http.StatusNotFound, whole)
	default:
		write(w, http.StatusOK, whole)
	}
	return err
}

// showing is the handler of a page that needs nothing but the journal.
func (s *site) showing(name string, content page.Content) handler {
	return func(w http.ResponseWriter, r *http.Request) error { return s.show(w, r, name, content) }
}

// query is [journal.View] for a read that can refuse.
func query[T any](s *site, read func(*journal.Tx) (T, error)) (found T, refused error) {
	err := s.Journal.Read(func(tx *journal.Tx) { found, refused = read(tx) })
	return found, cmp.Or(err, refused)
}

const notFound = "Not found"

func (s *site) showThread(w http.ResponseWriter, r *http.Request) error {
	return s.show(w, r, "Thread", page.Thread(s.sink.Layout().Commands))
}

func (s *site) showSearch(w http.ResponseWriter, r *http.Request) error {
	words := strings.TrimSpace(r.FormValue("q"))
	hits, err := s.Index.ForOwner(r.Context(), s.Settings().Roster, words)
	if err != nil {
		return err
	}
	return s.show(w, r, "Search", page.Search(words, hits))
}

// showHome leads to where the owner most likely wants to be.
func (s *site) showHome(w http.ResponseWriter, r *http.Request) error {
	if s.modelProblem(r.Context()) != nil {
		s.redirect(w, r, "/welcome")
		return nil
	}
	return s.redirectTo(w, r, func(tx *journal.Tx) string {
		switch {
		case !forum.Any(tx):
			return page.Path(tx, page.Home(tx, s.Settings().Roster))
		case strings.Contains(r.UserAgent(), "Mobi"): // as every phone's browser says
			return "/needs"
		}
		return "/board"
	})
}

func (s *site) followLink(w http.ResponseWriter, r *http.Request) error {
	return s.goTo(w, r, chat.Address{Account: Account, Chat: chat.ChatID(r.PathValue("chat")), Thread: chat.ThreadID(r.PathValue("thread"))})
}

func (s *site) goTo(w http.ResponseWriter, r *http.Request, at chat.Address) error {
	return s.redirectTo(w, r, func(tx *journal.Tx) string { return page.Path(tx, tx.ConversationAt(at).ID) })
}

func (s *site) redirectTo(w http.ResponseWriter, r *http.Request, find func(*journal.Tx) (path string)) error {
	path, err := journal.View(s.Journal, find)
	if err == nil {
		s.redirect(w, r, path)
	}
	return err
}

// stream tells a page each time that it may be out of date, and once at the
// start. An event says no more than that, so one stands for any that were missed.
func (s *site) stream(w http.ResponseWriter, r *http.Request) error {
	committed, accountsChanged := s.Journal.NextChange(), wake.NewSignal()
	go func() {
		_ = s.Accounts.Until(r.Context(), func() bool { accountsChanged.Raise(); return false }) // until the page goes
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		select {
		case <-committed:
			committed = s.Journal.NextChange()
		case <-accountsChanged:
		case <-r.Context().Done():
			return nil
		}
		_, _ = io.WriteString(w, "retry: 1000\ndata: changed\n\n") // if it fails, the context ends
		_ = http.NewResponseController(w).Flush()
	}
}
