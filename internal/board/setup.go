package board

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"justin/internal/journal"
)

// Models is how the board gets a first model set up.
type Models interface {
	// Problem says why a mindset cannot think, and is nil if all can.
	Problem(ctx context.Context) error
	// UseKey tries a key, and if it works stores it in a variable and puts it into effect.
	UseKey(ctx context.Context, variable, key string) error
}

// provider has the prefix of its keys, by which the page keeps a key from going to another.
type provider struct{ Name, Variable, Prefix string }

var providers = []provider{
	{"Anthropic", "ANTHROPIC_API_KEY", "sk-ant-"}, {"OpenAI", "OPENAI_API_KEY", "sk-"}, {"Gemini", "GEMINI_API_KEY", "AIza"},
	{"xAI", "XAI_API_KEY", "xai-"}, {"OpenRouter", "OPENROUTER_API_KEY", "sk-or-"},
}

type setup struct {
	Problem   string
	Providers []provider
}

func (s *site) modelProblem(ctx context.Context) error {
	if s.board.thinking.Load() {
		return nil
	}
	err := s.board.config.Models.Problem(ctx)
	s.board.thinking.Store(err == nil)
	return err
}

func (s *site) showSetup(w http.ResponseWriter, r *http.Request) error {
	problem := s.modelProblem(r.Context())
	if problem == nil {
		s.redirect(w, r, "/")
		return nil
	}
	return show(s, w, r, "setup", view.setupPage, func(_ *journal.Tx, f *frame) (setup, error) {
		f.Title = "Choose a model"
		return setup{s.Secrets.Redact(problem.Error()), providers}, nil
	})
}

// takeKey takes a key or, without one, looks for Ollama again.
func (s *site) takeKey(w http.ResponseWriter, r *http.Request) error {
	variable, key := r.PostFormValue("variable"), strings.TrimSpace(r.PostFormValue("key"))
	if variable != "" {
		if key == "" || !slices.ContainsFunc(providers, func(p provider) bool { return p.Variable == variable }) {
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
