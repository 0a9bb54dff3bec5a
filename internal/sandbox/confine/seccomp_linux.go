package confine

import (
	"maps"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets into the kernel's struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// lastKnownCall is where the rules end. Later calls, such as setxattrat and
// file_setattr, seem missing, and programs fall back on the older ones.
const lastKnownCall = unix.SYS_MSEAL

// A rule decides one system call. Its filter sees only the registers, and may
// pass the call on to its handler, which runs in the supervisor.
type rule struct {
	filter filter
	handle func(*mediator, *call) error
}

// rules are by call number. A known call that has none is left to Landlock and the kernel.
type rules map[uint32]rule

// rulesFor covers what a kernel's Landlock does not.
func rulesFor(k Kernel) rules {
	all := rules{
		// Programs such as ssh-agent would hide their memory from the supervisor.
		unix.SYS_PRCTL: {filter: slices.Concat(argument(0), equal(pretend(), unix.PR_SET_DUMPABLE), allow())},
		// A later filter's listener would answer in the supervisor's place.
		unix.SYS_SECCOMP: {filter: slices.Concat(argument(1), anyBit(refuse(unix.EINVAL), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER), allow())},
	}
	// io_uring and openat2 keep their arguments from the filter; keyrings hold the user's secrets.
	missing := []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_OPENAT2, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY}
	// Landlock refuses mount, but not a detached one, in which a file has another path.
	missing = append(missing, unix.SYS_OPEN_TREE, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_FSMOUNT, unix.SYS_MOUNT_SETATTR)
	missing = append(missing, unix.SYS_FANOTIFY_INIT) // it reports on files that Landlock has closed
	if !k.Namespaces {
		missing = append(missing, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
			unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	}
	for _, number := range missing {
		all[number] = rule{filter: refuse(unix.ENOSYS)}
	}
	for _, some := range []rules{fileRules(k), legacyFileRules(), socketRules(), datagramRules(), processRules(k)} {
		maps.Copy(all, some)
	}
	return all
}

// install filters this thread's calls, and returns the descriptor on which the mediated ones arrive.
func (r rules) install() (listener int, err error) {
	whole := slices.Concat(load(offsetArch), unless(refuse(unix.ENOSYS), auditArch()),
		load(offsetNumber), when(unix.BPF_JGT, lastKnownCall, refuse(unix.ENOSYS)))
	for number, rule := range r {
		whole = append(whole, equal(rule.filter, number)...)
	}
	whole = append(whole, allow()...)
	program := unix.SockFprog{Len: uint16(len(whole)), Filter: &whole[0]}
	// Once a call is received, a signal must not restart it: it may have been carried out.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	return int(fd), failure(errno)
}

// auditArch is zero on a processor for which the filter is not written.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	}
	return 0
}

// filter is a piece of a classic BPF program. A body given to a test must end in a verdict.
type filter = []unix.SockFilter

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// argument loads the low half of a call's nth argument.
func argument(n int) filter { return load(offsetArgs + 8*uint32(n)) }

func mask(bits uint32) filter { return filter{{Code: unix.BPF_ALU | unix.BPF_AND, K: bits}} }

// when runs body if what was loaded passes a test against value.
func when(test uint16, value uint32, body filter) filter {
	return append(filter{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(body))}}, body...)
}

// equal runs body if what was loaded is one of the values.
func equal(body filter, values ...uint32) (tests filter) {
	for _, value := range values {
		tests = append(tests, when(unix.BPF_JEQ, value, body)...)
	}
	return tests
}

func unless(body filter, value uint32) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: uint8(len(body))}}, body...)
}

func anyBit(body filter, bits uint32) filter { return when(unix.BPF_JSET, bits, body) }

func verdict(action uint32) filter   { return filter{{Code: unix.BPF_RET, K: action}} }
func allow() filter                  { return verdict(unix.SECCOMP_RET_ALLOW) }
func mediate() filter                { return verdict(unix.SECCOMP_RET_USER_NOTIF) }
func refuse(errno unix.Errno) filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// pretend makes a call succeed without effect.
func pretend() filter { return refuse(0) }
