package workspaces

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"justin/workspaces/internal/disk"
	"justin/workspaces/internal/layout"
)

// SharedMemory is the file of what all mindsets know of the owner.
const SharedMemory = layout.SharedUser

// Amendment puts one whole entry of a shared memory in the place of another.
// Either may be empty, and swapping them takes it back. It can be stored as JSON.
type Amendment struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// DraftAmendment describes what [Workspace.Remember] would do to a shared file,
// such as team/ID/TEAM_MEMORY.md, and changes nothing.
func (h *Home) DraftAmendment(name, text, replaces string) (Amendment, error) {
	a := Amendment{Name: name}
	if !layout.IsMarkdown(name) || !h.shared.layout.Keeps(name) {
		return a, fmt.Errorf("%s is not a shared markdown file", name)
	}
	entry, err := h.entry(text, replaces)
	if err != nil {
		return a, err
	}
	raw, err := disk.ReadIn(h.shared.dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return a, err
	}
	before := strings.TrimSuffix(h.disk.Plain(raw), "\n") + "\n"
	if !hasEntry(before, entry) {
		a.New = entry
	}
	if gist(replaces) == "" {
		return a, nil
	}
	after, err := h.correct(before, entry, gist(replaces))
	a.Old = strings.Join(disk.Minus(entries(before), entries(after)), "")
	return a, err
}

// Amend makes an amendment as a commit of its own, and is safe to repeat.
func (h *Home) Amend(a Amendment, by Change) error {
	return h.shared.Edit(by, func(root *os.Root) error {
		if a.Old == "" {
			return appendEntry(root, a.Name, a.New)
		}
		return disk.Rewrite(root, a.Name, func(raw string) (string, error) {
			text := disk.Decode(raw)
			switch all := entries(text); {
			case slices.ContainsFunc(all, func(e string) bool { return gist(h.disk.Redact(e)) == gist(a.Old) }):
				return h.correct(text, a.New, gist(a.Old))
			case a.New != "" && hasEntry(text, a.New):
				return raw, nil
			}
			return "", fmt.Errorf("that entry of %s has since been changed or removed", a.Name)
		})
	})
}

// Diff shows the amendment, with a sign before each line.
func (a Amendment) Diff() string {
	var diff strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(a.Old, "- ")) {
		diff.WriteString("- " + line)
	}
	for line := range strings.Lines(strings.TrimPrefix(a.New, "- ")) {
		diff.WriteString("+ " + line)
	}
	return diff.String()
}
