//go:build !linux

package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

// Without Linux nothing is confined, and a tree is one process group.

func ownBinary() string {
	path, _ := os.Executable() // starting an empty path reports the failure
	return path
}

func detached(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
func mountPrivate(_, _ string) error     { return ErrUnavailable }
func adoptOrphans() error                { return nil }
func killOrphans()                       {}
func landlockABI() int                   { return 0 }
func (*policy) confine(*exec.Cmd) error  { return ErrUnavailable }
