package board

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"justin/internal/board/page"
	"justin/internal/board/view"
	"justin/internal/feature/grants"
	"justin/internal/feature/mail"
	"justin/internal/journal"
)

// Models is how the board gets a first model set up.
type Models interface {
	// Problem says why a mindset has no model, and is nil if all have one.
	Problem(ctx context.Context) error
	// UseKey tries a key, and if it works stores it in a variable and puts it into effect.
	UseKey(ctx context.Context, variable, key string) error
}

func (s *site) modelProblem(ctx context.Context) error {
	if s.board.hasModels.Load() {
		return nil
	}
	err := s.board.config.Models.Problem(ctx)
	s.board.hasModels.Store(err == nil)
	return err
}

func (s *site) showSetup(w http.ResponseWriter, r *http.Request) error {
	problem := s.modelProblem(r.Context())
	if problem == nil {
		s.redirect(w, r, "/")
		return nil
	}
	return show(s, w, r, "Setup", view.View.SetupPage, func(_ *journal.Tx, f *page.Frame) (string, error) {
		f.Title = "Choose a model"
		return s.Secrets.Redact(problem.Error()), nil
	})
}

// takeKey takes a key or, without one, looks for Ollama again.
func (s *site) takeKey(w http.ResponseWriter, r *http.Request) error {
	variable, key := r.PostFormValue("variable"), strings.TrimSpace(r.PostFormValue("key"))
	if variable != "" {
		if key == "" || !slices.ContainsFunc(page.Providers, func(p page.Provider) bool { return p.Variable == variable }) {
			return refuse("Choose a provider, and paste its key.")
		}
		if err := s.board.config.Models.UseKey(r.Context(), variable, key); err != nil {
			return refuse("That key was not put to use: %s", strings.ReplaceAll(s.Secrets.Redact(err.Error()), key, "the key"))
		}
	}
	switch problem := s.modelProblem(r.Context()); {
	case problem != nil && variable == "":
		return refuse("Ollama was not found with a model that will do. If it runs elsewhere, set OLLAMA_HOST in .env.")
	case problem != nil:
		return refuse("The key is stored, but %s", s.Secrets.Redact(problem.Error()))
	}
	s.redirect(w, r, "/")
	return nil
}

// takeSecret stores a value under the name that the question has, whatever the form says.
func (s *site) takeSecret(w http.ResponseWriter, r *http.Request) error {
	wanted, err := journal.View(s.Journal, func(tx *journal.Tx) []page.WantedSecret {
		return page.WantedSecrets(tx, func(w page.WantedSecret) bool { return w.Number == number[int64](r.PathValue("id")) })
	})
	value := strings.TrimSpace(r.PostFormValue("value"))
	switch {
	case err != nil || len(wanted) == 0:
		return cmp.Or(err, refuse("That is no longer asked for, so nothing was stored."))
	case value == "" || len(value) > grants.ValueLimit:
		return refuse("Paste a value, of up to %d KiB.", grants.ValueLimit>>10)
	}
	if err := s.board.config.GiveSecret(wanted[0].What, value); err != nil {
		return refuse("It was not granted: %s", s.Secrets.Redact(err.Error()))
	}
	return noContent(w, nil)
}

func (s *site) showMail(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Mail", view.View.MailPage, func(*journal.Tx, *page.Frame) (url.Values, error) { return r.URL.Query(), nil })
}

// takeMail finds an address's servers and shows them. Only the form that shows them has a password.
func (s *site) takeMail(w http.ResponseWriter, r *http.Request) (err error) {
	value := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	a := mail.Account{Address: value("address"), Password: value("password"), IMAP: value("imap"), SMTP: value("smtp"), Mindsets: []journal.MindsetID{"pa"}}
	next := "/"
	if a.Password == "" {
		err = s.board.config.FindMail(r.Context(), &a)
		next = "/setup/mail?" + url.Values{"address": {a.Address}, "imap": {a.IMAP}, "smtp": {a.SMTP}}.Encode()
	} else {
		err = s.board.config.AddMail(r.Context(), a)
	}
	if err != nil {
		return refuse("It was not added: %s", s.Secrets.Redact(err.Error()))
	}
	s.redirect(w, r, next)
	return nil
}
