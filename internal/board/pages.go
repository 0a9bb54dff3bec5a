package board

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	g "maragu.dev/gomponents"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/board/view"
	"justin/internal/chat"
	"justin/internal/journal"
)

// show reads a page and its frame in one transaction, and draws them after that has ended.
func show[T any](s *site, w http.ResponseWriter, r *http.Request, name string, draw func(view.View, T) g.Node, read func(*journal.Tx, *page.Frame) (T, error)) error {
	var f *page.Frame
	noModel := s.modelProblem(r.Context()) != nil
	content, err := query(s, func(tx *journal.Tx) (T, error) {
		f = page.ReadFrame(tx, s.Settings().Roster)
		f.Title, f.Section, f.NoModel = name, strings.ToLower(name), noModel
		return read(tx, f)
	})
	if err != nil {
		return err
	}
	if err := f.MarkSeen(s.Journal); err != nil {
		return err
	}
	status, v := http.StatusOK, s.view(f)
	if name == notFound {
		status = http.StatusNotFound
	}
	write(w, status, v.Page(draw(v, content)))
	return nil
}

// query is [journal.View] for a read that can refuse.
func query[T any](s *site, read func(*journal.Tx) (T, error)) (found T, refused error) {
	err := s.Journal.Read(func(tx *journal.Tx) { found, refused = read(tx) })
	return found, cmp.Or(err, refused)
}

func (s *site) view(f *page.Frame) view.View {
	return view.View{Frame: f, Root: s.credentials.root(), Origin: s.board.origin(), Now: time.Now().In(s.Settings().Zone)}
}

const notFound = "Not found"

// withNotFoundPage answers a request for something that is not there with a page that leads on.
func (s *site) withNotFoundPage(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := handle(w, r); !errors.Is(err, page.ErrMissing) || r.Method != http.MethodGet {
			return err
		}
		return show(s, w, r, notFound, view.View.MissingPage, func(*journal.Tx, *page.Frame) (struct{}, error) { return struct{}{}, nil })
	}
}

func (s *site) showBoard(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Board", view.View.BoardPage, func(tx *journal.Tx, f *page.Frame) (page.Board, error) {
		return f.Board(tx, journal.MindsetID(r.FormValue("mindset")), chat.Status(r.FormValue("status")), number[int](r.FormValue("cards"))), nil
	})
}

func (s *site) showReminders(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Reminders", view.View.RemindersPage, func(tx *journal.Tx, f *page.Frame) (page.Reminders, error) { return f.Reminders(tx), nil })
}

func (s *site) showSpending(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Spending", view.View.SpendingPage, func(tx *journal.Tx, f *page.Frame) (page.Spending, error) {
		return f.Spending(tx, s.Services, number[int](r.FormValue("days"))), nil
	})
}

func (s *site) showMemory(w http.ResponseWriter, r *http.Request) error {
	memory, err := page.ReadMemory(r.Context(), s.Services, journal.MindsetID(r.FormValue("mindset")), number[int](r.FormValue("commits")))
	return show(s, w, r, "Memory", view.View.MemoryPage, func(*journal.Tx, *page.Frame) (page.Memory, error) { return memory, err })
}

func (s *site) showHealth(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Health", view.View.HealthPage, func(tx *journal.Tx, _ *page.Frame) (page.Health, error) { return s.health(tx), nil })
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

// showThread shows a conversation, or the thread of a ticket. The path names one of the two.
func (s *site) showThread(w http.ResponseWriter, r *http.Request) error {
	commands := s.sink.Layout().Commands
	return show(s, w, r, "Thread", view.View.ThreadPage, func(tx *journal.Tx, f *page.Frame) (page.Thread, error) {
		ticket := forum.Get(tx, number[forum.Number](r.PathValue("ticket")))
		id := cmp.Or(ticket.Conversation, number[journal.ConversationID](r.PathValue("id")))
		t, err := f.Thread(tx, s.Services, id, number[int64](r.FormValue("before")))
		t.Commands = commands
		return t, err
	})
}

// sendFile gives a file that a mindset has posted.
func (s *site) sendFile(w http.ResponseWriter, r *http.Request) error {
	out, err := query(s, func(tx *journal.Tx) (journal.Output, error) {
		out := tx.Output(number[journal.OutputID](r.PathValue("id")))
		_, err := page.Readable(tx, out.Conversation)
		return out, err
	})
	switch {
	case err != nil || out.File == nil:
		return cmp.Or(err, page.ErrMissing)
	case len(out.File.Data) == 0 && time.Since(out.At) > journal.KeepFiles:
		return refusal{http.StatusGone, "The board no longer has this file. Look in the mindset's workspace, or ask for it again."}
	}
	return offer(w, out.File.Name, out.File.Data)
}

// sendUpload gives back a file of a person's message, from the service that it came by.
func (s *site) sendUpload(w http.ResponseWriter, r *http.Request) error {
	in, err := query(s, func(tx *journal.Tx) (journal.Input, error) {
		in := tx.Input(number[journal.InputID](r.PathValue("id")))
		_, err := page.Readable(tx, in.Conversation)
		return in, err
	})
	n := number[int](r.PathValue("n"))
	service, connected := s.Accounts.State(in.Details.Via).Adapter.(chat.Downloader)
	if err != nil || n >= len(in.Details.Files) || !connected {
		return cmp.Or(err, page.ErrMissing)
	}
	body, err := service.Download(r.Context(), in.Details.Files[n])
	if err != nil {
		return refusal{http.StatusGone, "This file can no longer be fetched. The mindset has its copy, under files/ in its workspace."}
	}
	defer body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, uploadLimit))
	if err != nil {
		return err
	}
	return offer(w, in.Details.Files[n].Name, data)
}

// sendResult gives the whole of a tool's result, of which a thread shows the start.
func (s *site) sendResult(w http.ResponseWriter, r *http.Request) error {
	text, err := query(s, func(tx *journal.Tx) (string, error) {
		result := tx.ToolResult(number[journal.EntryID](r.PathValue("id")))
		_, err := page.Readable(tx, result.Conversation)
		return result.Text, err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(w, text)
	return err
}

// stream tells a page each time that it may be out of date, and once at the
// start. An event says no more than that, so one stands for any that were missed.
func (s *site) stream(w http.ResponseWriter, r *http.Request) error {
	committed, accountsChanged := s.Journal.NextChange(), make(chan struct{}, 1)
	go func() {
		_ = s.Accounts.Until(r.Context(), func() bool { notify(accountsChanged); return false }) // until the page goes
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
