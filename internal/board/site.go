package board

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	g "maragu.dev/gomponents"

	"justin/internal/board/page"
	"justin/internal/chat"
)

// site is the pages of a board that is running.
type site struct {
	*Server
	sink        chat.Sink
	credentials credentials
	started     time.Time
	pages       http.Handler
	findings    atomic.Value // the []chat.Finding of the latest checks
}

func newSite(b *Server, sink chat.Sink, creds credentials) *site {
	s := &site{Server: b, sink: sink, credentials: creds, started: time.Now()}
	s.pages = s.route()
	return s
}

func (s *site) route() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /":                       func(http.ResponseWriter, *http.Request) error { return page.ErrMissing },
		"GET /{$}":                    s.showHome,
		"GET /board":                  s.showing("Board", page.Board),
		"GET /at/{chat}/{thread...}":  s.followLink,
		"GET /tickets/{ticket}":       s.showThread,
		"GET /threads/{id}":           s.showThread,
		"GET /files/{id}":             s.sendFile,
		"GET /uploads/{id}/{n}":       s.sendUpload,
		"GET /results/{id}":           s.sendResult,
		"GET /reminders":              s.showing("Reminders", page.Reminders),
		"GET /spending":               s.showing("Spending", page.Spending),
		"GET /memory":                 s.showMemory,
		"GET /health":                 s.showing("Health", page.Health),
		"GET /setup":                  s.showSetup,
		"GET /setup/mail":             s.showing("Mail", page.Mail),
		"GET /welcome":                s.showWelcome,
		"GET /needs":                  s.showing("Needs you", page.Needs),
		"GET /search":                 s.showSearch,
		"GET /tickets/{ticket}/work":  s.showing("Work", page.Work),
		"GET /tickets/{ticket}/files": s.sendHanded,
		"GET /mindsets":               s.showProfile,
		"GET /mindsets/{id}":          s.showProfile,
		"GET /events":                 s.stream,
		"POST /tickets":               s.openTicket,
		"POST /tickets/{id}/status":   s.moveTicket,
		"POST /threads/{id}/messages": s.say,
		"POST /threads/{id}/commands": s.press,
		"POST /reminders/{id}/cancel": s.cancelReminder,
		"POST /acts/{key}":            s.decide,
		"POST /secrets/{id}":          s.takeSecret,
		"POST /mindsets/{id}":         s.saveFile,
		"POST /commits/{id}/undo":     s.undoCommit,
		"POST /setup/discord":         s.takeDiscordToken,
		"POST /setup/checks":          s.examine,
		"POST /welcome":               s.takeKey,
		"POST /setup":                 s.takeKey,
		"POST /setup/mail":            s.takeMail,
	} {
		mux.Handle(pattern, s.answering(handle))
	}
	return http.NewCrossOriginProtection().Handler(http.StripPrefix(s.credentials.root(), mux))
}

// refusal is an error that is the request's fault.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error {
	return refusal{http.StatusUnprocessableEntity, fmt.Sprintf(format, args...)}
}

// handler answers a request, unless it returns an error.
type handler func(http.ResponseWriter, *http.Request) error

// answering turns a handler's error into an answer, which holds no secret.
func (s *site) answering(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if errors.Is(err, page.ErrMissing) && r.Method == http.MethodGet {
			err = s.show(w, r, notFound, page.Missing)
		}
		switch refused, ok := errors.AsType[refusal](err); {
		case ok:
			http.Error(w, s.Secrets.Redact(refused.reason), refused.status)
		case errors.Is(err, page.ErrMissing):
			http.Error(w, "There is no such page on this board.", http.StatusNotFound)
		case err != nil && r.Context().Err() == nil:
			slog.Error("the board could not answer", "route", r.Pattern, "reason", err)
			http.Error(w, "That did not work, and justin's log says why.", http.StatusInternalServerError)
		}
	}
}

func pathNumber[N ~int | ~int64](r *http.Request, name string) N {
	return page.Number[N](r.PathValue(name))
}

func (s *site) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.credentials.root()+path, http.StatusSeeOther)
}

func write(w http.ResponseWriter, status int, content g.Node) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = content.Render(w) // only writing can fail, and a browser that has left needs no answer
}

// noContent answers a request whose effect the page will learn of like any other change.
func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
