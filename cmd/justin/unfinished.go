package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// unfinishedFile exists while a command fills the home in several steps, and holds that command.
func (c *cli) unfinishedFile() string { return filepath.Join(c.stateDir(), "unfinished") }

// begin keeps every other command off the home until finish, even if this process
// is killed. The command is what the owner must type to take up the rest.
func (c *cli) begin(command string) error {
	if resumed, err := c.resumes(command); resumed || err != nil {
		return err
	}
	if err := os.MkdirAll(c.stateDir(), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(c.unfinishedFile(), []byte(command), 0o600)
}

func (c *cli) finish() error { return os.RemoveAll(c.unfinishedFile()) }

// resumes reports whether this command was cut short here. It fails if another one was.
func (c *cli) resumes(command string) (bool, error) {
	begun, err := os.ReadFile(c.unfinishedFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && string(begun) != command:
		err = fmt.Errorf("%s is only partly filled. To finish it, run: %s\nTo use it as it is, delete %s", c.dir, begun, c.unfinishedFile())
	}
	if err != nil {
		return false, setupError{err}
	}
	return true, nil
}
