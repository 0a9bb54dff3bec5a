package workspaces

import (
	"context"
	"errors"
	"os"
	"strings"

	"justin/internal/disk"
	"justin/workspaces/internal/layout"
)

// Memory is a list of facts that enters a prompt, as it was when it was read.
type Memory struct {
	Name string // within the workspace or, for the shared one, the home
	Text string // not redacted
	*area
}

// Memory reads MEMORY.md.
func (w *Workspace) Memory() Memory { return w.memory(layout.MemoryFile) }

// Memory reads the shared USER.md.
func (h *Home) Memory() Memory { return h.shared.memory(layout.SharedUser) }

func (a *area) memory(name string) Memory {
	raw, _ := a.readPromptFile(name) // the prompt reports a fault
	return Memory{name, disk.Text(raw), a}
}

// Entries returns the lines, each with those indented below it.
func (m Memory) Entries() []string { return entries(strings.TrimSuffix(m.Text, "\n") + "\n") }

// Shorten replaces the text that was read, and appends what it loses to a note, as one
// commit. Entries that were appended meanwhile stay. After any other edit it refuses.
func (m Memory) Shorten(ctx context.Context, short, note, moved string, by Change) error {
	if err := m.home.Preserve(ctx, m.dir+"/"+m.Name, by.Author); err != nil {
		return err
	}
	return m.Edit(by, func(root *os.Root) error {
		return disk.Rewrite(root, m.Name, func(raw string) (string, error) {
			added, ok := strings.CutPrefix(strings.TrimSuffix(disk.Text(raw), "\n")+"\n", strings.Join(m.Entries(), ""))
			if !ok {
				return "", errors.New("it was edited meanwhile")
			}
			if err := checkEncoding(m.Name, raw, short); err != nil {
				return "", err
			}
			// The note is on disk first, so a crash can only leave an entry in both.
			return disk.LinesLike(raw, short+added), appendTo(root, note, moved)
		})
	})
}
