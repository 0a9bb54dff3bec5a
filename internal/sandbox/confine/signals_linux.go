package confine

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/proc"
)

// processRules keep a command from signalling, slowing or limiting a process outside it.
func processRules(k Kernel) rules {
	// aimed is for a call whose nth argument is a process, minus a group, or zero for the caller's.
	aimed := func(n int, first ...filter) rule {
		return rule{
			slices.Concat(slices.Concat(first...), argument(n), equal(allow(), 0), mediate()),
			func(_ *mediator, c *call) error { return judgeTarget(c.int(n)) },
		}
	}
	const ioprioProcess = 1
	all := rules{
		unix.SYS_PRLIMIT64:          aimed(0),
		unix.SYS_SCHED_SETAFFINITY:  aimed(0),
		unix.SYS_SCHED_SETATTR:      aimed(0),
		unix.SYS_SCHED_SETPARAM:     aimed(0),
		unix.SYS_SCHED_SETSCHEDULER: aimed(0),
		unix.SYS_SETPRIORITY:        aimed(1, argument(0), unless(refuse(unix.EPERM), unix.PRIO_PROCESS)),
		unix.SYS_IOPRIO_SET:         aimed(1, argument(0), unless(refuse(unix.EPERM), ioprioProcess)),
	}
	if k.ABI < ABISignals {
		for _, number := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO} {
			all[number] = aimed(0)
		}
		// A file's owner is sent its signals.
		all[unix.SYS_FCNTL] = aimed(2, argument(1), equal(refuse(unix.EPERM), unix.F_SETOWN_EX), unless(allow(), unix.F_SETOWN))
		all[unix.SYS_PIDFD_SEND_SIGNAL] = rule{filter: refuse(unix.ENOSYS)}
	}
	return all
}

// judgeTarget can let the call proceed, since its target is in a register.
func judgeTarget(target int) error {
	members := []int{target}
	if target < 0 {
		members = proc.Processes(func(pid int) bool { group, _ := unix.Getpgid(pid); return group == -target })
	}
	switch {
	case target == -1: // everyone
		return unix.EPERM
	case slices.ContainsFunc(members, descends): // a group stays in its session, and the command began a new one
		return errProceed
	case unix.Kill(target, 0) == unix.ESRCH:
		return unix.ESRCH
	}
	return unix.EPERM
}

// descends reports whether a process or thread is part of the supervisor's command.
func descends(pid int) bool {
	for pid > 0 {
		if pid = proc.Parent(pid); pid == os.Getpid() {
			return true
		}
	}
	return false
}
