package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A mediator answers the calls that the filter cannot decide, on one thread of
// the supervisor that has no more privilege than the command.
//
// While a call waits, the command's other threads can rewrite its memory and
// swap its descriptors. So a handler judges its own copy of the arguments, and
// carries the call out itself. It returns [errProceed] only where the call is
// harmless whatever those have become.
type mediator struct {
	*policy
	rules    rules
	listener int
	waiting  []*call

	sockets map[string]*socket // by inode
	swept   time.Time
	record  *os.File // of the command's servers
	denied  map[netip.AddrPort]bool
	report  io.Writer // of denied addresses, one to a line
}

var (
	errProceed = errors.New("the kernel carries the call out")
	errWait    = errors.New("the call is handled again shortly")
)

const retryInterval = 5 * time.Millisecond

// serve returns when no confined process is left. Calls fail once it has.
func (m *mediator) serve() {
	defer unix.Close(m.listener)
	// From Linux 6.6, caller and mediator can take turns on one processor.
	_ = unix.IoctlSetInt(m.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var due time.Time // when waiting calls and held sockets are next looked at
	for {
		timeout := -1
		if len(m.waiting) > 0 || len(m.sockets) > 0 {
			timeout = max(0, int(time.Until(due).Milliseconds())+1)
		}
		ready := []unix.PollFd{{Fd: int32(m.listener), Events: unix.POLLIN}}
		if _, _ = unix.Poll(ready, timeout); ready[0].Revents&unix.POLLIN != 0 {
			c := &call{listener: m.listener}
			if ioctl(m.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) == nil {
				m.answer(c)
			}
			if soon := time.Now().Add(retryInterval); soon.Before(due) {
				due = soon
			}
		} else if ready[0].Revents != 0 {
			return
		}
		if time.Now().After(due) {
			calls := m.waiting
			m.waiting = nil
			for _, c := range calls {
				m.answer(c)
			}
			if due = time.Now().Add(sweepInterval); m.tendSockets() || len(m.waiting) > 0 {
				due = time.Now().Add(retryInterval)
			}
		}
	}
}

func (m *mediator) answer(c *call) {
	err := m.rules[c.number].handle(m, c)
	response := struct {
		id     uint64
		result int64
		errno  int32
		flags  uint32
	}{id: c.id}
	switch errno := unix.EPERM; {
	case err == nil:
		response.result = int64(c.result)
	case errors.Is(err, errWait):
		m.waiting = append(m.waiting, c)
		return
	case errors.Is(err, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_ = ioctl(m.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // the caller may be dead
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// A call is a system call that waits for its answer.
type call struct {
	notification
	listener int
	result   int
}

// int is the nth argument as C's int.
func (c *call) int(n int) int { return int(int32(c.args[n])) }

// descriptor is the link in /proc to one of the caller's open files.
func (c *call) descriptor(fd int) string {
	if fd == unix.AT_FDCWD {
		return fmt.Sprintf("/proc/%d/cwd", c.thread)
	}
	return fmt.Sprintf("/proc/%d/fd/%d", c.thread, fd)
}

// pending fails if the caller has died, and its number may be another process's.
func (c *call) pending() error {
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// read copies from the caller's memory, up to a limit that is the call's own.
func (c *call) read(address, size, limit uint64) ([]byte, error) {
	if size > limit {
		return nil, unix.EINVAL
	}
	data := make([]byte, size)
	if err := c.transfer(unix.ProcessVMReadv, address, data); err != nil {
		return nil, err
	}
	return data, c.pending()
}

func (c *call) write(address uint64, data []byte) error {
	if err := c.pending(); err != nil {
		return err
	}
	return c.transfer(unix.ProcessVMWritev, address, data)
}

func (c *call) transfer(move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uint64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	n, err := move(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		return unix.EFAULT
	}
	return err
}

// readAs copies a C value, which T must mirror without pointers.
func readAs[T any](c *call, address uint64) (value T, err error) {
	size := uint64(unsafe.Sizeof(value))
	data, err := c.read(address, size, size)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&value)), size), data)
	return value, err
}

// text copies a C string, in pieces that never cross into the next page.
func (c *call) text(address uint64) (string, error) {
	const piece = 512
	for text := ""; len(text) < unix.PathMax; {
		at := address + uint64(len(text))
		data, err := c.read(at, piece-at%piece, piece)
		data, _, ended := bytes.Cut(data, []byte{0})
		if text += string(data); ended || err != nil {
			return text, err
		}
	}
	return "", unix.ENAMETOOLONG
}

// give makes a copy of fd the call's result. A number of zero means the lowest free one.
func (c *call) give(fd, number int, closeOnExec bool) error {
	request := struct {
		id                                 uint64
		flags, source, number, numberFlags uint32
	}{id: c.id, source: uint32(fd), number: uint32(number)}
	if number != 0 {
		request.flags = unix.SECCOMP_ADDFD_FLAG_SETFD
	}
	if closeOnExec {
		request.numberFlags = unix.O_CLOEXEC
	}
	given, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
	c.result = int(given)
	return failure(errno)
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != unix.EINTR {
			return failure(errno)
		}
	}
}

func failure(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
