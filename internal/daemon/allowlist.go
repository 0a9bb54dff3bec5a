package daemon

import (
	"errors"
	"slices"

	"justin/internal/journal"
)

// allowlist is a mindset's exec.allow in justin.yaml.
type allowlist struct {
	app     *App
	mindset journal.MindsetID
}

func (l allowlist) Programs() []string { return l.app.Config().Mindset(l.mindset).Programs }

func (l allowlist) Add(program string) error {
	if err := l.app.Editor().AllowProgram(string(l.mindset), program); err != nil {
		return errors.New(l.app.Secrets.Redact(err.Error()))
	}
	return l.app.Reload()
}

func (l allowlist) Writable() []string {
	folders := []string{l.app.Workspaces.Dir()}
	for _, m := range l.app.Config().Mindsets {
		folders = slices.Concat(folders, []string{m.Dir}, m.Grants.Folders)
	}
	return folders
}
