//go:build !linux

package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"justin/internal/sandbox/confine"
	"justin/internal/sandbox/seatbelt"
)

// Without Linux a tree is one process group, and only macOS can confine it.

func ownBinary() string {
	path, _ := os.Executable() // starting an empty path reports the failure
	return path
}

func thisKernel() confine.Kernel         { return confine.Kernel{} }
func detached(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
func mountPrivate(_, _ string) error     { return ErrUnavailable }
func adoptOrphans() error                { return nil }
func killOrphans()                       {}

const mendSystem = "run justin on macOS outside any other sandbox, or on Linux"

func checkKernel() error {
	if !exists(seatbelt.Program) {
		return fmt.Errorf("%w: %s is missing", ErrUnavailable, seatbelt.Program)
	}
	return nil
}

// Limits lists what a confined command cannot do only because of this system, in sentences for its owner.
func Limits() []string {
	return []string{"commands reach the network only through HTTP_PROXY or ssh, and their own servers only once the port is granted"}
}

// startConfined starts a program under Seatbelt. Its proxy lasts as long as the supervisor.
func startConfined(p *confine.Policy, program *exec.Cmd, report io.Writer) error {
	rules := seatbelt.Policy{Read: p.Read, Write: p.Write, Network: p.Network, Denied: report}
	if _, err := rules.Confine(program); err != nil {
		return err
	}
	return program.Start()
}
