package workspaces

import (
	"errors"
	"os"

	"justin/internal/disk"
)

// Source returns a whole file for a person to edit, redacted, and the version
// that [Workspace.Revise] takes. A missing one has no text.
func (w *Workspace) Source(name string) (text, version string, err error) {
	raw, err := w.readOrEmpty(name)
	return w.home.disk.Plain(raw), digestOf(raw), err
}

// Revise replaces a version of a file, as a commit of its own. It refuses if
// the file has changed since, and is safe to repeat.
func (w *Workspace) Revise(name, version, text string, by Change) error {
	text = disk.UnixLines(text)
	return w.Edit(by, func(root *os.Root) error {
		return disk.Rewrite(root, name, func(raw string) (string, error) {
			switch {
			case w.home.disk.Plain(raw) == text:
				return raw, nil
			case digestOf(raw) != version:
				return "", errors.New("it has changed since you opened it. Copy your text, reload the page, and make your change again")
			case w.home.savesMask(raw, text):
				return "", errors.New("it holds a secret that is masked here. Delete that line, or use an editor")
			}
			return disk.LinesLike(raw, text), nil
		})
	})
}
