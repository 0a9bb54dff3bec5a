package confine

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/proc"
)

// A mediator answers the calls that the filter cannot decide, on one thread of
// the supervisor that has no more privilege than the command.
//
// While a call waits, the command's other threads can rewrite its memory and
// swap its descriptors. So a handler judges its own copy of the arguments, and
// carries the call out itself. It returns [errProceed] only where the call is
// harmless whatever those have become.
type mediator struct {
	*Policy
	rules    rules
	listener int

	sockets    map[string]*socket // by inode
	connecting map[*socket]bool
	record     *os.File  // of the command's servers
	report     io.Writer // of denied addresses, one to a line
}

var (
	errProceed = errors.New("the kernel carries the call out")
	errWait    = errors.New("the call is handled again shortly")
)

const retryInterval = 5 * time.Millisecond

// receive takes calls as they are made, however busy the mediator is: until a call
// is taken, a signal can make it fail with EINTR. It ends with the last confined process.
func receive(listener int, calls chan<- *call) {
	defer close(calls)
	// From Linux 6.6, caller and receiver can take turns on one processor.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for state := []unix.PollFd{{Fd: int32(listener)}}; state[0].Revents == 0; {
		c := &call{listener: listener}
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) != nil {
			_, _ = unix.Poll(state, 0)
			continue
		}
		c.received = time.Now()
		calls <- c
	}
}

func (m *mediator) serve() {
	runtime.GOMAXPROCS(2) // one is the receiver's
	calls := make(chan *call, 256)
	go receive(m.listener, calls)
	var waiting []*call
	var retry, sweep <-chan time.Time
	for {
		select {
		case c, open := <-calls:
			if !open {
				return
			} else if !m.answer(c) {
				waiting = append(waiting, c)
			}
		case <-retry:
			waiting, retry = slices.DeleteFunc(waiting, m.answer), nil
			maps.DeleteFunc(m.connecting, func(s *socket, _ bool) bool { return !m.stillConnecting(s) })
		case <-sweep:
			m.releaseClosed()
			sweep = nil
		}
		if retry == nil && len(waiting)+len(m.connecting) > 0 {
			retry = time.After(retryInterval)
		}
		if sweep == nil && len(m.sockets) > 0 {
			sweep = time.After(sweepInterval)
		}
	}
}

// answer reports false for a call that must wait.
func (m *mediator) answer(c *call) bool {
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
		return false
	case errors.Is(err, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_ = ioctl(m.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // the caller may be dead
	return true
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ int32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// A call is a system call that waits for its answer.
type call struct {
	notification
	listener int
	received time.Time
	result   int
}

// int is the nth argument as C's int.
func (c *call) int(n int) int { return int(int32(c.args[n])) }

// descriptor is the link in /proc to one of the caller's open files.
func (c *call) descriptor(fd int) string {
	if fd == unix.AT_FDCWD {
		return proc.Path(int(c.thread), "cwd")
	}
	return proc.Path(int(c.thread), "fd/"+strconv.Itoa(fd))
}

// pending fails if the caller has died, and its number may be another process's.
func (c *call) pending() error {
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// interruption is how a signal that awaits its handler would end a waiting call, or nil.
func (c *call) interruption() error {
	status := proc.File(int(c.thread), "status")
	signals := func(label string) uint64 {
		set, _ := strconv.ParseUint(proc.Word(status, label), 16, 64)
		return set
	}
	const restart = unix.Errno(512) // ERESTARTSYS, which becomes EINTR unless the handler has SA_RESTART
	handled := signals("SigCgt:") &^ signals("SigBlk:")
	switch shared := handled&signals("ShdPnd:") != 0; {
	case handled&signals("SigPnd:") != 0, shared && proc.Number(status, "Threads:") == 1:
		return restart
	case shared && proc.Number(status, "Tgid:") == int64(c.thread): // most likely this thread's
		return unix.EINTR
	}
	return nil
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
