package workspaces

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"justin/internal/disk"
	"justin/workspaces/internal/layout"
)

// maxEntryBytes stops one entry from pushing all others out of the prompt.
const maxEntryBytes = 8000

// Remember appends an entry to MEMORY.md. Repeating a call changes nothing.
func (w *Workspace) Remember(text string) error { return w.add(layout.MemoryFile, text) }

// Correct puts text, which may be empty, in the place of the one entry of MEMORY.md that
// holds the words in replaces. It returns that entry, which may have said more than they do.
// Old text is protected as by [Reach.Write]. With no such words, it is [Workspace.Remember].
func (w *Workspace) Correct(text, replaces string) (removed string, err error) {
	if gist(replaces) == "" {
		return "", w.Remember(text)
	}
	entry, err := w.home.entry(text, replaces)
	if err != nil {
		return "", err
	}
	err = w.replace(place{w.dir, layout.MemoryFile}, true, func(before string) (after string, err error) {
		after, removed, err = w.home.correct(before, entry, gist(replaces))
		return after, err
	})
	return removed, err
}

// Note appends an entry to memory/YYYY-MM-DD.md, for the date in day's zone.
func (w *Workspace) Note(day time.Time, text string) error {
	return w.add("memory/"+day.Format(time.DateOnly)+".md", text)
}

func (w *Workspace) add(name, text string) error {
	entry, err := w.home.entry(text, "")
	if err != nil {
		return err
	}
	return w.home.disk.Edit(w.dir, func(root *os.Root) error { return appendEntry(root, name, entry) })
}

func (h *Home) entry(text, replaces string) (string, error) {
	entry := newEntry(h.disk.Plain(text))
	switch {
	case len(entry) > maxEntryBytes:
		return "", fmt.Errorf("an entry can have %d bytes; keep the gist here and the detail in a file under notes/", maxEntryBytes)
	case entry == "" && gist(replaces) == "":
		return "", errors.New("there is nothing to remember: give text")
	}
	return entry, nil
}

// newEntry makes text one list item, whatever lines it has.
func newEntry(text string) string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "- ")
	if text == "" {
		return ""
	}
	return "- " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
}

// entries splits a file into lines, each with the indented lines below it.
func entries(text string) []string {
	var all []string
	start, end := 0, 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)) { // a CR alone ends one too
		if end > start && line[0] != ' ' && line[0] != '\t' {
			all, start = append(all, text[start:end]), end
		}
		end += len(line)
	}
	return append(all, text[start:])
}

// gist is an entry without its bullet and spacing, for comparing.
func gist(entry string) string {
	words := strings.Fields(entry)
	if len(words) > 0 && (words[0] == "-" || words[0] == "*") {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func hasEntry(text, entry string) bool {
	want := gist(entry)
	return slices.ContainsFunc(entries(text), func(e string) bool { return gist(e) == want })
}

// appendEntry writes in place, so that it cannot undo a save that a person makes
// at the same moment, and looks again in case that save replaced the file.
func appendEntry(root *os.Root, name, entry string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	for range 5 {
		raw, err := disk.ReadOrEmpty(root, name)
		text := disk.Decode(raw)
		if err != nil || hasEntry(text, entry) {
			return err
		}
		if err := checkEncoding(name, text, entry); err != nil {
			return err
		}
		addition := entry
		if text != "" && !strings.HasSuffix(text, "\n") {
			addition = "\n" + entry
		}
		addition = disk.LinesLike(text, addition)
		if err := appendTo(root, name, strings.TrimPrefix(disk.EncodeLike(raw, addition), disk.EncodeLike(raw, ""))); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s keeps changing; try again", name)
}

// appendTo adds all of text or, on a full disk, none: half an entry may say the opposite.
func appendTo(root *os.Root, name, text string) error {
	f, before, err := disk.OpenRegular(root, name, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(text); err != nil {
		err = errors.Join(err, f.Truncate(before.Size()))
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// correct puts entry in the place of the one that is, or else holds, old, and returns that one too.
func (h *Home) correct(text, entry, old string) (after, removed string, _ error) {
	all := entries(text)
	var exact, partial []int
	for i, e := range all {
		switch seen := gist(h.disk.Redact(e)); { // as the model saw it
		case seen == old:
			exact = append(exact, i)
		case strings.Contains(seen, old):
			partial = append(partial, i)
		}
	}
	if entry != "" && hasEntry(text, entry) {
		// On a repeat, a partial match would be some other entry.
		if len(exact) == 0 || gist(entry) == old {
			return text, "", nil
		}
		entry = ""
	}
	found := slices.Concat(exact, partial)
	if len(found) == 0 {
		return "", "", errors.New("no entry holds the words in replaces; quote part of one exactly, or leave replaces out to add an entry")
	}
	switch removed = h.disk.Plain(all[found[0]]); {
	case len(exact) > 0:
	case len(partial) > 1:
		return "", "", fmt.Errorf("%d entries hold the words in replaces; quote more of the one you mean", len(partial))
	case strings.Contains(strings.TrimSpace(removed), "\n"): // no layout tells whether its lines are one fact
		return "", "", fmt.Errorf("those words are in an entry of several lines, all of which would be replaced; give all that should stay as text, and as replaces:\n%s", removed)
	}
	all[found[0]] = disk.LinesLike(text, entry)
	return strings.Join(all, ""), removed, checkEncoding("the file", text, entry)
}

// SharedMemory is the file of what all mindsets know of the owner.
const SharedMemory = layout.SharedUser

// Amendment puts one whole entry of a shared memory in the place of another.
// Either may be empty, and swapping them takes it back. It can be stored as JSON.
type Amendment struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// DraftAmendment describes what [Workspace.Correct] would do to a shared file,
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
	raw, err := h.shared.readOrEmpty(name)
	if err != nil {
		return a, err
	}
	before := strings.TrimSuffix(h.disk.Plain(raw), "\n") + "\n"
	if !hasEntry(before, entry) {
		a.New = entry
	}
	if gist(replaces) == "" {
		return a, nil
	}
	_, a.Old, err = h.correct(before, entry, gist(replaces))
	return a, err
}

// Amend makes an amendment as a commit of its own, and is safe to repeat.
func (h *Home) Amend(a Amendment, by Change) error {
	return h.shared.Edit(by, func(root *os.Root) error {
		if a.Old == "" {
			return appendEntry(root, a.Name, a.New)
		}
		return disk.Rewrite(root, a.Name, func(text string) (string, error) {
			switch all := entries(text); {
			case slices.ContainsFunc(all, func(e string) bool { return gist(h.disk.Redact(e)) == gist(a.Old) }):
				after, _, err := h.correct(text, a.New, gist(a.Old))
				return after, err
			case a.New != "" && hasEntry(text, a.New):
				return text, nil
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
