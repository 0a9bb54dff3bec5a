package board

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/feature/grants"
	"justin/internal/feature/mail"
	"justin/internal/journal"
	"justin/internal/model"
)

// Setup is how the board reads the configuration, and mends it.
type Setup interface {
	// LacksModel says why a mindset has no model, and is nil if all have one.
	LacksModel(ctx context.Context) error
	// UseKey tries a key, and if it works stores it in a variable and puts it into effect.
	UseKey(ctx context.Context, variable, key string) error
	// UseDiscord does the same for a bot's token, and returns what the account's checks then find.
	UseDiscord(ctx context.Context, token string) ([]chat.Finding, error)
	// GiveSecret stores the value of a variable, and grants it.
	GiveSecret(g grants.Grant, value string) error
	// AddMail tries an account, and stores it if it works.
	AddMail(ctx context.Context, a mail.Account) error
	// Examine runs the checks of `justin doctor`.
	Examine(ctx context.Context) []chat.Finding
	// Configured returns a mindset's model and grants.
	Configured(ctx context.Context, id journal.MindsetID) (model.Ref, grants.Set)
}

func (s *site) modelProblem(ctx context.Context) error {
	if s.hasModels.Load() {
		return nil
	}
	err := s.Setup.LacksModel(ctx)
	s.hasModels.Store(err == nil)
	return err
}

func (s *site) showWelcome(w http.ResponseWriter, r *http.Request) error {
	problem := s.modelProblem(r.Context())
	if problem == nil {
		s.redirect(w, r, "/")
		return nil
	}
	return s.show(w, r, "Welcome", page.Welcome(problem))
}

func (s *site) showSetup(w http.ResponseWriter, r *http.Request) error {
	if s.modelProblem(r.Context()) != nil {
		s.redirect(w, r, "/welcome")
		return nil
	}
	findings, _ := s.findings.Load().([]chat.Finding)
	return s.show(w, r, "Set-up", page.Setup(findings))
}

func (s *site) takeDiscordToken(w http.ResponseWriter, r *http.Request) error {
	token := strings.TrimSpace(r.PostFormValue("token"))
	if token == "" {
		return refuse("Paste the bot's token.")
	}
	findings, err := s.Setup.UseDiscord(r.Context(), token)
	if err != nil {
		return refuse("That token was not put to use. %s", strings.ReplaceAll(s.Secrets.Redact(err.Error()), token, "the token"))
	}
	return s.keepFindings(w, findings)
}

// examine is never part of showing a page, as it calls each model.
func (s *site) examine(w http.ResponseWriter, r *http.Request) error {
	return s.keepFindings(w, s.Setup.Examine(r.Context()))
}

func (s *site) keepFindings(w http.ResponseWriter, findings []chat.Finding) error {
	s.findings.Store(findings)
	return noContent(w, s.refreshPages())
}

// takeKey takes a key or, without one, looks for Ollama again.
func (s *site) takeKey(w http.ResponseWriter, r *http.Request) error {
	variable, key := r.PostFormValue("variable"), strings.TrimSpace(r.PostFormValue("key"))
	if variable != "" {
		if key == "" || !slices.ContainsFunc(page.Providers, func(p page.Provider) bool { return p.Variable == variable }) {
			return refuse("Choose a provider, and paste its key.")
		}
		err := s.Setup.UseKey(r.Context(), variable, key)
		if fault, ok := errors.AsType[*model.Error](err); ok && fault.Status == http.StatusUnauthorized {
			return refuse("That key was not put to use: the provider does not accept it. Check the provider above, and paste the whole key.")
		} else if err != nil {
			return refuse("That key was not put to use: %s", strings.ReplaceAll(s.Secrets.Redact(err.Error()), key, "the key"))
		}
	}
	switch problem := s.modelProblem(r.Context()); {
	case problem != nil && variable == "":
		return refuse("Ollama was not found with a model that will do. If it runs elsewhere, set OLLAMA_HOST in .env.")
	case problem != nil:
		return refuse("The key is stored, but %v", problem)
	case r.URL.Path == "/welcome":
		s.redirect(w, r, "/")
	default:
		s.redirect(w, r, "/setup?taken")
	}
	return nil
}

// takeSecret stores a value under the name that the question has, whatever the form says.
func (s *site) takeSecret(w http.ResponseWriter, r *http.Request) error {
	wanted, err := journal.View(s.Journal, func(tx *journal.Tx) []page.WantedSecret {
		return page.WantedSecrets(tx, func(w page.WantedSecret) bool { return w.Number == pathNumber[int64](r, "id") })
	})
	value := strings.TrimSpace(r.PostFormValue("value"))
	switch {
	case err != nil || len(wanted) == 0:
		return cmp.Or(err, refuse("That is no longer asked for, so nothing was stored."))
	case value == "" || len(value) > grants.ValueLimit:
		return refuse("Paste a value, of up to %d KiB.", grants.ValueLimit>>10)
	}
	if err := s.Setup.GiveSecret(wanted[0].What, value); err != nil {
		return refuse("It was not granted: %v", err)
	}
	return noContent(w, nil)
}

// takeMail finds an address's servers and shows them. Only the form that shows them has a password.
func (s *site) takeMail(w http.ResponseWriter, r *http.Request) (err error) {
	value := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	a := mail.Account{Address: value("address"), Password: value("password"), IMAP: value("imap"), SMTP: value("smtp"), Mindsets: []journal.MindsetID{"pa"}}
	next := "/"
	if a.Password == "" {
		err = s.FindMail(r.Context(), &a)
		next = "/setup/mail?" + url.Values{"address": {a.Address}, "imap": {a.IMAP}, "smtp": {a.SMTP}}.Encode()
	} else {
		err = s.Setup.AddMail(r.Context(), a)
	}
	if err != nil {
		return refuse("It was not added: %v", err)
	}
	s.redirect(w, r, next)
	return nil
}
