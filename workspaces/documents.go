package workspaces

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"justin/workspaces/internal/disk"
)

// Document is a versioned markdown file, for a search index.
type Document struct {
	Name     string // within the workspace or the home
	Modified time.Time
	Stamp    string // differs whenever the file may
	area     *area
}

// Text returns the whole file, redacted.
func (d Document) Text() (string, error) {
	raw, err := disk.ReadIn(d.area.dir, d.Name)
	return d.area.home.disk.Plain(raw), err
}

// Markdown lists the shared markdown by name: personality, skills, team memory.
func (h *Home) Markdown() []Document { return h.shared.Markdown() }

// Markdown lists the versioned markdown by name.
func (a *area) Markdown() (documents []Document) {
	stamps := a.MarkdownStamps()
	for _, name := range slices.Sorted(maps.Keys(stamps)) {
		documents = append(documents, Document{name, stamps[name].Modified(), fmt.Sprint(stamps[name]), a})
	}
	return documents
}
