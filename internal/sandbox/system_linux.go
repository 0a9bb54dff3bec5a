package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"justin/internal/paths"
	"justin/internal/sandbox/confine"
	"justin/internal/sandbox/proc"
)

var thisKernel = sync.OnceValue(func() confine.Kernel {
	return confine.Kernel{ABI: confine.ABI(), Namespaces: checkKernel() == nil && Reexec(roleProbe, true).Run() == nil}
})

// mendSystem is the advice that goes with a failed self-test.
const mendSystem = "use Linux 5.19 or later with landlock in its lsm= list and kernel.yama.ptrace_scope at 1 or 0; " +
	"a container or service must allow Landlock, seccomp and the reading of a child's memory, and intercept no calls itself"

// checkKernel says what the sandbox lacks here. It starts no process.
func checkKernel() error {
	if confine.ABI() < confine.ABIRenames {
		return fmt.Errorf("%w: that takes Linux 5.19 or later on amd64 or arm64, with Landlock enabled", ErrUnavailable)
	}
	// The supervisor reads the arguments of a command's calls from its memory.
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); bytes.ContainsAny(scope, "23") {
		return fmt.Errorf("%w: that takes the sysctl kernel.yama.ptrace_scope at 1 or 0", ErrUnavailable)
	}
	return nil
}

// Limits lists what a confined command can or cannot do only because of this
// machine's kernel, in sentences for its owner.
func Limits() []string {
	if !thisKernel().Namespaces {
		return []string{"namespaces are not allowed here, so commands can see other processes' names and arguments, and have no /dev/shm or System V IPC"}
	}
	return nil
}

// ownBinary stays valid when an upgrade replaces the file.
func ownBinary() string { return "/proc/self/exe" }

// detached keeps a terminal's signals from the supervisor. With namespaces, the
// supervisor is process 1 of a world that holds only its command.
func detached(namespaces bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if !namespaces {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attr
}

// mountPrivate covers dir with a new file system that only this namespace sees.
func mountPrivate(dir, kind string) error {
	if os.Getpid() != 1 {
		return fmt.Errorf("mount %s: not in a private namespace", dir)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach the mounts: %w", err)
	}
	if err := unix.Mount(kind, dir, kind, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount %s: %w", dir, err)
	}
	return nil
}

// startConfined first gives the program its own /proc and /dev/shm, where it has namespaces.
func startConfined(p *confine.Policy, program *exec.Cmd, report io.Writer) error {
	const sharedMemory = "/dev/shm"
	if p.Kernel.Namespaces {
		if err := mountPrivate("/proc", "proc"); err != nil {
			return err
		}
		inUse := slices.ContainsFunc(slices.Concat(p.Read, p.Write), func(path string) bool { return paths.Holds(sharedMemory, path) })
		if !inUse && mountPrivate(sharedMemory, "tmpfs") == nil {
			p.Write = append(p.Write, sharedMemory)
		}
	}
	return p.Start(program, report)
}

// adoptOrphans makes this process the parent of any descendant that loses its own.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killOrphans kills children, then the children that their deaths hand over,
// until none is left that it may kill.
func killOrphans() {
	if os.Getpid() == 1 {
		return // the kernel empties a namespace when its first process exits
	}
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if err == syscall.ECHILD {
			return
		}
		if pid != 0 {
			continue
		}
		killed := false
		for _, child := range proc.Processes(func(pid int) bool { return proc.Parent(pid) == os.Getpid() }) {
			_ = syscall.Kill(-child, syscall.SIGKILL) // its group, if it leads one
			killed = syscall.Kill(child, syscall.SIGKILL) == nil || killed
		}
		if !killed {
			return
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil)
	}
}
