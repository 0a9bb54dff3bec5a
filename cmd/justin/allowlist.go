package main

import (
	"errors"
	"slices"

	"justin/internal/journal"
)

// allowlist is a mindset's exec.allow in justin.yaml.
type allowlist struct {
	app     *app
	mindset journal.MindsetID
}

func (l allowlist) Has(program string) bool {
	return slices.Contains(entry(l.app.config.Load(), l.mindset).Exec.Allow, program)
}

func (l allowlist) Add(program string) error {
	if err := l.app.editor().AllowProgram(string(l.mindset), program); err != nil {
		return errors.New(l.app.secrets.Redact(err.Error()))
	}
	return l.app.reload()
}

func (l allowlist) Writable() []string {
	folders := []string{l.app.home.Dir()}
	for _, m := range l.app.config.Load().Mindsets {
		folders = slices.Concat(folders, []string{m.Workspace}, m.Grants.Folders)
	}
	return folders
}
