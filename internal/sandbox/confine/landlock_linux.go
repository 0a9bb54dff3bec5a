package confine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readRights = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	// writeRights leaves out making devices.
	writeRights = readRights | landlock.AccessFSWriteFile | landlock.AccessFSTruncate | landlock.AccessFSRefer |
		landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile | landlock.AccessFSMakeDir | landlock.AccessFSMakeReg |
		landlock.AccessFSMakeSock | landlock.AccessFSMakeFifo | landlock.AccessFSMakeSym
	// fileRights are those that apply to something other than a folder.
	fileRights = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSWriteFile | landlock.AccessFSTruncate
)

// devices can be written to, though not changed.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// ABI is the version of Landlock that can be used here, or zero.
func ABI() int {
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil || auditArch() == 0 {
		return 0
	}
	return abi
}

// Start starts a program from a confined thread, so that it inherits the confinement
// while this process stays outside. Refused addresses go to report, one to a line.
func (p *Policy) Start(program *exec.Cmd, report io.Writer) error {
	ruleset, err := p.ruleset()
	if err != nil {
		return fmt.Errorf("build the sandbox: %w", err)
	}
	defer unix.Close(ruleset)
	m := &mediator{Policy: p, rules: rulesFor(p.Kernel), sockets: map[string]*socket{}, connecting: map[*socket]bool{}, report: report}
	return onDisposableThread(func() error {
		if err := m.restrictThread(ruleset); err != nil {
			return fmt.Errorf("enter the sandbox: %w", err)
		}
		return program.Start()
	})
}

// restrictThread confines this thread, and has another one mediate for it.
func (m *mediator) restrictThread(ruleset int) (err error) {
	if err := dropPrivileges(); err != nil {
		return err
	}
	if err := landlock.LandlockRestrictSelf(ruleset, 0); err != nil {
		return err
	}
	if m.listener, err = m.rules.install(); err != nil {
		return err
	}
	dropped := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked
		err := dropPrivileges()
		if dropped <- err; err == nil {
			m.serve()
		}
	}()
	return <-dropped
}

// dropPrivileges acts on this thread alone.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// onDisposableThread runs f on a thread of its own, and returns once that
// thread is gone: until then a command could signal or trace it.
func onDisposableThread(f func() error) error {
	var thread int
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		if unix.Gettid() == os.Getpid() {
			// The first thread cannot end. Occupy it, and take another.
			defer runtime.UnlockOSThread()
			result <- onDisposableThread(f)
			return
		}
		thread = unix.Gettid()
		result <- f()
	}()
	err := <-result
	for thread != 0 && unix.Tgkill(os.Getpid(), thread, 0) == nil {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 50_000}, nil)
	}
	return err
}

func (p *Policy) ruleset() (int, error) {
	attr := landlock.RulesetAttr{HandledAccessFS: writeRights | landlock.AccessFSMakeChar | landlock.AccessFSMakeBlock}
	if p.Kernel.ABI < ABITruncate {
		attr.HandledAccessFS &^= landlock.AccessFSTruncate
	}
	if p.Kernel.ABI >= ABIDevices {
		attr.HandledAccessFS |= landlock.AccessFSIoctlDev
	}
	if p.Kernel.ABI >= ABISignals {
		attr.Scoped = landlock.ScopeSignal
	}
	ruleset, err := landlock.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return 0, err
	}
	ptmx, _ := filepath.EvalSymlinks("/dev/ptmx")
	ownTerminals := []string{ptmx, "/dev/tty"} // a command starts with no terminal, so that is one that it made
	return ruleset, errors.Join(
		allowPaths(ruleset, attr.HandledAccessFS&readRights, p.Read),
		allowPaths(ruleset, attr.HandledAccessFS&writeRights, slices.Concat(p.Write, devices)),
		allowPaths(ruleset, attr.HandledAccessFS&(fileRights|landlock.AccessFSIoctlDev), ownTerminals),
	)
}

func allowPaths(ruleset int, rights uint64, paths []string) error {
	for _, path := range paths {
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err != nil {
			continue // missing, or a link: either way it stays closed
		}
		rule := landlock.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rule.AllowedAccess &= fileRights | landlock.AccessFSIoctlDev
		}
		err = landlock.LandlockAddPathBeneathRule(ruleset, &rule, 0)
		unix.Close(fd)
		if err != nil {
			return fmt.Errorf("allow %s: %w", path, err)
		}
	}
	return nil
}
