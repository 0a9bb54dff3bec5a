package confine

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/proc"
)

// A datagram names its destination in memory, which the filter cannot see. So a
// command's UDP socket is shut for sending, for good, and the supervisor sends
// for it from a second socket on the same port. To spare all other writes, the
// filter passes on only those to the descriptor numbers that UDP sockets are
// given. Moved to another number, such a socket cannot send at all.

const (
	// datagramNumbers are the bits set in 960 to 1023, and in the end of each further 1024.
	datagramNumbers = 0x3c0
	maxDatagram     = 1 << 16
	maxPieces       = 1024
)

// A message is the kernel's struct msghdr, and its pieces are struct iovec.
type (
	message struct {
		name                 uint64
		nameSize, _          int32
		pieces, pieceCount   uint64
		options, optionsSize uint64
		_                    uint64
	}
	piece struct{ at, size uint64 }
)

func datagramRules() rules {
	// TCP Fast Open connects by sending.
	noFastOpen := func(flags int) filter {
		return slices.Concat(argument(flags), anyBit(refuse(unix.EOPNOTSUPP), unix.MSG_FASTOPEN))
	}
	sending := func(first filter, send func(*mediator, *call, *socket) error) rule {
		return rule{slices.Concat(first, argument(0), mask(datagramNumbers), equal(mediate(), datagramNumbers), allow()),
			func(m *mediator, c *call) error {
				if s, _ := m.held(c); s != nil && s.kind == unix.SOCK_DGRAM {
					return send(m, c, s)
				}
				return errProceed // nothing that the command holds can send to an address
			}}
	}
	return rules{
		unix.SYS_WRITE: sending(nil, func(m *mediator, c *call, s *socket) error {
			return m.send(c, s, message{}, piece{c.args[1], c.args[2]})
		}),
		unix.SYS_WRITEV: sending(nil, func(m *mediator, c *call, s *socket) error {
			return m.send(c, s, message{pieces: c.args[1], pieceCount: c.args[2]})
		}),
		unix.SYS_SENDTO: sending(noFastOpen(3), func(m *mediator, c *call, s *socket) error {
			return m.send(c, s, message{name: c.args[4], nameSize: int32(c.args[5])}, piece{c.args[1], c.args[2]})
		}),
		unix.SYS_SENDMSG:  sending(noFastOpen(2), func(m *mediator, c *call, s *socket) error { return m.sendMessage(c, s, c.args[1]) }),
		unix.SYS_SENDMMSG: sending(noFastOpen(3), (*mediator).sendMessages),
	}
}

// giveDatagramSocket shuts a socket for sending, and gives it a number that the filter knows.
func (c *call) giveDatagramSocket(fd int, closeOnExec bool) error {
	if unix.Shutdown(fd, unix.SHUT_WR) != unix.ENOTCONN { // it reports that, and takes effect all the same
		return unix.EACCES
	}
	// Giving replaces what has the number. With many free below it, no other thread's file gets it meanwhile.
	open, _ := os.ReadDir(proc.Path(int(c.thread), "fd"))
	number := (len(open)+128)&^63 | datagramNumbers
	for slices.ContainsFunc(open, func(e os.DirEntry) bool { return e.Name() == strconv.Itoa(number) }) {
		number = (number + 1) | datagramNumbers
	}
	var limit unix.Rlimit
	if unix.Prlimit(int(c.thread), unix.RLIMIT_NOFILE, nil, &limit) == nil && uint64(number) >= limit.Cur {
		if uint64(number) >= limit.Max {
			return unix.EMFILE
		}
		_ = unix.Prlimit(int(c.thread), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}, nil)
		defer func() { _ = unix.Prlimit(int(c.thread), unix.RLIMIT_NOFILE, &limit, nil) }()
	}
	return c.give(fd, number, closeOnExec)
}

// bindDatagrams binds a socket and its sender to one port. The one bound last receives.
func (s *socket) bindDatagrams(address unix.Sockaddr) error {
	if s.sender != nil {
		return unix.EINVAL
	}
	sender, err := newSocket(s.family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK)
	if err != nil {
		return err
	}
	if only, err := unix.GetsockoptInt(s.fd, unix.SOL_IPV6, unix.IPV6_V6ONLY); err == nil {
		_ = unix.SetsockoptInt(sender.fd, unix.SOL_IPV6, unix.IPV6_V6ONLY, only)
	}
	share := func(on int) {
		_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, on)
		_ = unix.SetsockoptInt(sender.fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, on)
	}
	if err = unix.Bind(sender.fd, address); err == nil {
		address, _ = unix.Getsockname(sender.fd)
		share(1)
		err = unix.Bind(s.fd, address)
		share(0)
	}
	if err != nil {
		unix.Close(sender.fd)
		return err
	}
	s.sender = sender
	return nil
}

// bindAnywhere does what the kernel would at a socket's first use.
func (s *socket) bindAnywhere() error {
	if s.sender != nil {
		return nil
	} else if s.family == unix.AF_INET6 {
		return s.bindDatagrams(&unix.SockaddrInet6{})
	}
	return s.bindDatagrams(&unix.SockaddrInet4{})
}

// connectDatagrams is not judged: it sends nothing, and resolvers use it to compare routes.
func (s *socket) connectDatagrams(c *call) error {
	address, err := c.destination(c.args[1], c.int(2))
	if errors.Is(err, unix.EAFNOSUPPORT) { // AF_UNSPEC, to disconnect
		var none unix.RawSockaddr
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(s.fd), uintptr(unsafe.Pointer(&none)), unsafe.Sizeof(none))
		return failure(errno)
	}
	if err := errors.Join(err, s.bindAnywhere()); err != nil {
		return err
	}
	return unix.Connect(s.fd, address)
}

func (m *mediator) sendMessages(c *call, s *socket) error {
	const size = uint64(unsafe.Sizeof(message{}))
	for sent := range min(c.int(2), maxPieces) {
		at := c.args[1] + uint64(sent)*(size+8) // each is followed by a place for its length
		err := m.sendMessage(c, s, at)
		if err == nil {
			err = c.write(at+size, binary.NativeEndian.AppendUint32(nil, uint32(c.result)))
		}
		if c.result = sent; err != nil && sent == 0 {
			return err
		} else if err != nil {
			break
		}
		c.result++
	}
	return nil
}

func (m *mediator) sendMessage(c *call, s *socket, at uint64) error {
	header, err := readAs[message](c, at)
	if err != nil {
		return err
	}
	raw, err := c.read(header.options, header.optionsSize, maxDatagram)
	if err != nil {
		return err
	}
	// Options for one message are ignored, but for the one that would split it. EIO makes QUIC do without.
	options, _ := unix.ParseSocketControlMessage(raw)
	if slices.ContainsFunc(options, func(o unix.SocketControlMessage) bool { return o.Header.Level == unix.SOL_UDP }) {
		return unix.EIO
	}
	return m.send(c, s, header)
}

// send sends one datagram, made of the given pieces and the header's.
func (m *mediator) send(c *call, s *socket, header message, pieces ...piece) error {
	for i := range min(header.pieceCount, maxPieces) {
		next, err := readAs[piece](c, header.pieces+i*uint64(unsafe.Sizeof(piece{})))
		if err != nil {
			return err
		}
		pieces = append(pieces, next)
	}
	var data []byte
	for _, p := range pieces {
		part, err := c.read(p.at, p.size, uint64(maxDatagram-len(data)))
		if err != nil {
			return err
		}
		data = append(data, part...)
	}
	address, err := unix.Getpeername(s.fd)
	if header.name != 0 && header.nameSize != 0 {
		address, err = c.destination(header.name, int(header.nameSize))
	}
	if err != nil {
		return err
	}
	to := addrPort(address)
	if !to.IsValid() {
		return unix.EAFNOSUPPORT
	}
	if err := errors.Join(m.judge("udp", to), s.bindAnywhere()); err != nil {
		return err
	}
	if !m.Network.Permits(to) && !s.recorded { // so that the mindset's own server can reply
		s.recorded = m.own(s.inode, s.sender.inode) == nil
	}
	c.result = len(data)
	return unix.Sendto(s.sender.fd, data, 0, address)
}
