package daemon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat/accounts"
	"justin/internal/config"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/mindsets"
)

// AddMindset writes a mindset's workspace and then its entry, since a reload
// would give an entry without a workspace one that lacks the role.
func (a *App) AddMindset(id, name, role string) (journal.MindsetID, error) {
	id = strings.ToLower(id)
	editor := a.Editor()
	editor.Prepare = func(cfg *config.Config) error {
		workspace, err := a.Workspaces.Workspace(id, cfg.Mindset(journal.MindsetID(id)).Dir)
		if err != nil {
			return err
		}
		return workspace.Seed(name, role)
	}
	return journal.MindsetID(id), editor.AddMindset(id, name, []string{"channel:" + id + "-forum"})
}

func (a *App) addProposedMindset(id, role string) error {
	_, err := a.AddMindset(id, "", role)
	return cmp.Or(err, a.Reload())
}

// MindsetRow is a row of `mindset list`.
type MindsetRow struct {
	ID        journal.MindsetID `json:"id"`
	Name      string            `json:"name"`
	Role      string            `json:"role"`
	Default   bool              `json:"default"`
	Separate  bool              `json:"separate"`
	Model     string            `json:"model"`
	Bindings  []string          `json:"bindings"`
	Workspace string            `json:"workspace"`
}

// ListMindsets describes each configured mindset.
func (a *App) ListMindsets() (list []MindsetRow) {
	roster := a.Settings().Roster
	for _, m := range roster.Mindsets {
		_, role := m.Workspace.Identity()
		row := MindsetRow{ID: m.ID, Name: m.Title(), Role: role, Default: m.ID == roster.Default, Separate: m.Separate,
			Model: string(chatSetup{a}.ModelOf(m.ID)), Bindings: []string{}, Workspace: m.Workspace.Dir()}
		for _, b := range roster.Bindings {
			builtIn := slices.ContainsFunc(a.Settings().Accounts, func(l accounts.Config) bool { return l.Local && b.Covers(l.Account) })
			if b.Mindset == m.ID && !builtIn {
				given := strings.Fields(fmt.Sprintln(b.Service, b.Account, b.Space, b.Chat, b.Thread, b.User))
				row.Bindings = append(row.Bindings, strings.Join(given, "/"))
			}
		}
		list = append(list, row)
	}
	return list
}

// namedMindset returns a configured mindset, and for no name the default one.
func (a *App) namedMindset(name string) (mindsets.Mindset, error) {
	roster := a.Settings().Roster
	m, ok := roster.Find(cmp.Or(name, string(roster.Default)))
	if !ok {
		return m, fmt.Errorf("there is no mindset %q: choose one of %s", name, roster.Choices())
	}
	return m, nil
}

// chatSetup is the configuration as the slash commands see it.
type chatSetup struct{ app *App }

func (s chatSetup) ModelOf(id journal.MindsetID) model.Ref {
	if m := s.app.Config().Mindset(id); m.Runtime.Name != "" {
		return m.Runtime.Ref()
	} else if m.Model != "" {
		return m.Model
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
