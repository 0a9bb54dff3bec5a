package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// unfinishedFile exists while a command fills the home in several steps, and holds that command.
func (h *Home) unfinishedFile() string { return filepath.Join(h.StateDir(), "unfinished") }

// BeginFill keeps every other command off the home until [Home.FinishFill], even if this process
// is killed. The command is what the owner must type to take up the rest.
func (h *Home) BeginFill(command string) error {
	if resumed, err := h.ResumesFill(command); resumed || err != nil {
		return err
	}
	if err := os.MkdirAll(h.StateDir(), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(h.unfinishedFile(), []byte(command), 0o600)
}

// FinishFill ends what [Home.BeginFill] began.
func (h *Home) FinishFill() error { return os.RemoveAll(h.unfinishedFile()) }

// ResumesFill reports whether this command was cut short here. It fails if another one was.
func (h *Home) ResumesFill(command string) (bool, error) {
	begun, err := os.ReadFile(h.unfinishedFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && string(begun) != command:
		err = fmt.Errorf("%s is only partly filled. To finish it, run: %s\nTo use it as it is, delete %s", h.Dir, begun, h.unfinishedFile())
	}
	if err != nil {
		return false, SetupError{err}
	}
	return true, nil
}
