package daemon

import (
	"cmp"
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
			Model: string(a.ModelOf(m.ID)), Bindings: []string{}, Workspace: m.Workspace.Dir()}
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
	return roster.Find(cmp.Or(name, string(roster.Default)))
}

// ModelOf names what a mindset thinks with, or nothing if that is for Ollama to say. It does no I/O.
func (a *App) ModelOf(id journal.MindsetID) model.Ref {
	m := a.Config().Mindset(id)
	if m.Runtime.Name != "" {
		return m.Runtime.Ref()
	}
	return cmp.Or(m.Model, a.catalog.Load().Keyed())
}

// Aliases returns the models' short names.
func (a *App) Aliases() map[string]model.Ref { return a.Config().Aliases }
