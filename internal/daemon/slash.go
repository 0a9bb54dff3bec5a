package daemon

import (
	"context"

	"justin/internal/journal"
	"justin/internal/model"
)

// chatSetup is the configuration as the slash commands see it.
type chatSetup struct{ app *App }

func (s chatSetup) ModelOf(id journal.MindsetID) model.Ref {
	if own := s.app.Config().Mindset(id).Model; own != "" {
		return own
	}
	// The keys are looked at, but Ollama is not asked: a transaction is open.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	byKey, _ := s.app.catalog.Load().Default(ended)
	return byKey
}

func (s chatSetup) Aliases() map[string]model.Ref { return s.app.Config().Aliases }

func (s chatSetup) AddMindset(id, role string) (journal.MindsetID, error) {
	return s.app.AddMindset(id, "", role)
}

func (s chatSetup) Reload() { _ = s.app.Reload() } // it tells the owner of a fault
