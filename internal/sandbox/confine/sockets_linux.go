package confine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/network"
	"justin/internal/sandbox/proc"
)

// To connect a socket, the supervisor must hold it. Docker forbids taking a
// descriptor from another process, so the supervisor makes every socket, and
// keeps a copy until it is connected, listens, or is closed by the command.

const (
	socketTypeMask = 0xf
	// sweepInterval is how long a copy can keep a port that the command has let go of.
	sweepInterval = 200 * time.Millisecond
)

type socket struct {
	fd, family, kind int
	inode            string
	link             string // in /proc, where the command last had it
	recorded         bool
	sender           *socket // of a bound UDP socket
}

func socketRules() rules {
	kind := slices.Concat(argument(1), mask(socketTypeMask))
	protocols := func(verdict filter, numbers ...uint32) filter {
		return slices.Concat(argument(2), equal(verdict, numbers...), refuse(unix.EPROTONOSUPPORT))
	}
	// A Unix datagram socket, even one of a pair, can send to any other.
	connected := func(verdict filter) filter {
		return slices.Concat(kind, equal(verdict, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse(unix.EACCES))
	}
	internet := slices.Concat(kind, equal(protocols(mediate(), 0, unix.IPPROTO_TCP), unix.SOCK_STREAM),
		equal(protocols(mediate(), 0, unix.IPPROTO_UDP), unix.SOCK_DGRAM), refuse(unix.EACCES))
	options := func(level uint32, verdict filter, names ...uint32) filter {
		return equal(slices.Concat(argument(2), equal(verdict, names...), allow()), level)
	}
	return rules{
		unix.SYS_SOCKET: {slices.Concat(argument(0), equal(internet, unix.AF_INET, unix.AF_INET6), equal(connected(mediate()), unix.AF_UNIX),
			equal(protocols(allow(), unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG), unix.AF_NETLINK), refuse(unix.EACCES)), (*mediator).socket},
		unix.SYS_SOCKETPAIR: {filter: slices.Concat(argument(0), equal(connected(allow()), unix.AF_UNIX), refuse(unix.EACCES))},
		unix.SYS_BIND:       {mediate(), (*mediator).bind},
		unix.SYS_LISTEN:     {mediate(), (*mediator).listen},
		unix.SYS_CONNECT:    {mediate(), (*mediator).connect},
		unix.SYS_SETSOCKOPT: {filter: slices.Concat(argument(1),
			options(unix.SOL_SOCKET, pretend(), unix.SO_REUSEPORT),    // it would take a share of another server's clients
			options(unix.SOL_IP, refuse(unix.EPERM), unix.IP_OPTIONS), // these route packets through a host of one's choice
			options(unix.SOL_TCP, refuse(unix.EOPNOTSUPP), unix.TCP_FASTOPEN_CONNECT),
			options(unix.SOL_UDP, refuse(unix.ENOPROTOOPT), unix.UDP_SEGMENT), // the supervisor sends each message whole
			options(unix.SOL_IPV6, refuse(unix.EPERM), unix.IPV6_RTHDR, unix.IPV6_2292PKTOPTIONS), allow())},
	}
}

func newSocket(family, kind int) (*socket, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &socket{fd: fd, family: family, kind: kind & socketTypeMask, inode: socketInode(pinned(fd))}, nil
}

// socketInode is empty unless a link in /proc leads to a socket.
func socketInode(link string) string {
	target, _ := os.Readlink(link)
	if inode, ok := strings.CutPrefix(target, "socket:["); ok {
		return strings.TrimSuffix(inode, "]")
	}
	return ""
}

func (m *mediator) socket(c *call) error {
	s, err := newSocket(c.int(0), c.int(1))
	if err != nil {
		return err
	}
	if closeOnExec := c.int(1)&unix.SOCK_CLOEXEC != 0; s.kind == unix.SOCK_DGRAM {
		err = c.giveDatagramSocket(s.fd, closeOnExec)
	} else {
		err = c.give(s.fd, 0, closeOnExec)
	}
	if err != nil {
		m.release(s)
		return err
	}
	s.link, m.sockets[s.inode] = c.descriptor(c.result), s
	return nil
}

// held returns the copy of the socket in a call's first argument, if there is one.
func (m *mediator) held(c *call) (s *socket, isSocket bool) {
	inode := socketInode(c.descriptor(c.int(0)))
	return m.sockets[inode], inode != ""
}

func (m *mediator) release(s *socket) {
	if s.sender != nil {
		unix.Close(s.sender.fd)
	}
	unix.Close(s.fd)
	delete(m.sockets, s.inode)
	delete(m.connecting, s)
}

// stillConnecting lets go of a socket once it is connected. One that failed may try again.
func (m *mediator) stillConnecting(s *socket) bool {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.SOL_TCP, unix.TCP_INFO)
	if _, err := unix.Getpeername(s.fd); err == nil {
		m.release(s)
		return false
	}
	return err == nil && info.State == unix.BPF_TCP_SYN_SENT
}

func (m *mediator) releaseClosed() {
	var links map[string]string
	for inode, s := range m.sockets {
		if socketInode(s.link) == inode {
			continue
		}
		if links == nil {
			links = commandSockets()
		}
		if s.link = links[inode]; s.link == "" {
			m.release(s)
		}
	}
}

// commandSockets returns, by inode, a link to each socket that the command has open.
func commandSockets() map[string]string {
	links := map[string]string{}
	for _, pid := range proc.Processes(descends) {
		dir := proc.Path(pid, "fd/")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			links[socketInode(dir+entry.Name())] = dir + entry.Name()
		}
	}
	return links
}

func (m *mediator) bind(c *call) error {
	m.releaseClosed() // programs find a free port by binding a socket and closing it
	s, _ := m.held(c)
	if s == nil || s.family == unix.AF_UNIX {
		return errProceed // Landlock judges a path, and listen checks the port of a socket swapped in
	}
	address, err := c.address(c.args[1], c.int(2))
	switch {
	case err != nil:
		return err
	case slices.Contains(m.Network.ReservedPorts(), addrPort(address).Port()):
		return unix.EADDRINUSE // servers then try the next port
	case s.kind != unix.SOCK_DGRAM:
		return unix.Bind(s.fd, address)
	}
	if err := s.bindDatagrams(address); err != nil {
		return err
	}
	return m.own(s.inode, s.sender.inode)
}

func (m *mediator) listen(c *call) error {
	s, isSocket := m.held(c)
	if !isSocket {
		return unix.ENOTSOCK
	} else if s == nil {
		return nil // it listens already
	}
	name, _ := unix.Getsockname(s.fd)
	file, isUnix := name.(*unix.SockaddrUnix)
	if isUnix && strings.HasPrefix(file.Name, "@") {
		return unix.EACCES // abstract names are the whole machine's
	}
	if m.impersonates(s) {
		return unix.EACCES
	}
	if err := unix.Listen(s.fd, c.int(1)); err != nil {
		return err
	}
	if m.impersonates(s) { // it was bound meanwhile
		_ = unix.Shutdown(s.fd, unix.SHUT_RD)
		return unix.EACCES
	}
	defer m.release(s)
	if isUnix {
		return m.ownSocketFile(c, s, file.Name)
	}
	return m.own(s.inode)
}

// impersonates reports whether a socket has the port of a reserved service: while that is down, justin would trust it instead.
func (m *mediator) impersonates(s *socket) bool {
	name, _ := unix.Getsockname(s.fd)
	return slices.Contains(m.Network.ReservedPorts(), addrPort(name).Port())
}

// own lets all of the mindset's commands connect to these sockets.
func (m *mediator) own(sockets ...string) (err error) {
	if m.record == nil {
		m.Network.Servers.Sockets() // removes the records of commands that have ended
		if m.record, err = m.Network.Servers.NewRecord(); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(m.record, strings.Join(sockets, "\n"))
	return err
}

// ownSocketFile records the file at which s listens. Another socket may have been
// moved to that path since it was bound, so a trial connection shows who listens there.
func (m *mediator) ownSocketFile(c *call, s *socket, path string) error {
	fd, err := c.locate(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	trial, err := newSocket(unix.AF_UNIX, s.kind|unix.SOCK_NONBLOCK)
	if err != nil {
		return err
	}
	defer unix.Close(trial.fd)
	if !inside(fd, m.Write) || unix.Connect(trial.fd, &unix.SockaddrUnix{Name: pinned(fd)}) != nil {
		return unix.EACCES
	}
	if peer, err := unix.GetsockoptUcred(trial.fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Pid) != os.Getpid() {
		return unix.EACCES
	}
	defer s.unblock()()
	if accepted, _, err := unix.Accept4(s.fd, unix.SOCK_CLOEXEC); err == nil {
		unix.Close(accepted)
	}
	return m.own(fileIdentity(fd))
}

// fileIdentity holds the time of birth, since an inode's number is soon used again.
func fileIdentity(fd int) string {
	var file unix.Statx_t
	_ = unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &file)
	return fmt.Sprintf("%d:%d:%d:%d.%d", file.Dev_major, file.Dev_minor, file.Ino, file.Btime.Sec, file.Btime.Nsec)
}

func (m *mediator) connect(c *call) error {
	s, isSocket := m.held(c)
	switch {
	case !isSocket:
		return unix.ENOTSOCK
	case s == nil:
		if family, _ := readAs[uint16](c, c.args[1]); family == unix.AF_NETLINK {
			return nil // it talks to the kernel already
		}
		return unix.EISCONN
	case s.kind == unix.SOCK_DGRAM:
		return s.connectDatagrams(c)
	}
	address, err := c.destination(c.args[1], c.int(2))
	if err != nil {
		return err
	}
	if file, ok := address.(*unix.SockaddrUnix); ok {
		fd, err := c.locate(unix.AT_FDCWD, file.Name, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		if !slices.Contains(m.Network.Servers.Sockets(), fileIdentity(fd)) {
			return m.refuseSocketFile(fd)
		}
		file.Name = pinned(fd)
	} else if err := m.judge("tcp", addrPort(address)); err != nil {
		return err
	}
	flags, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	restore := s.unblock()
	err = unix.Connect(s.fd, address)
	restore()
	queueFull := s.family == unix.AF_UNIX && errors.Is(err, unix.EAGAIN)
	pending := queueFull || errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EALREADY)
	if pending && flags&unix.O_NONBLOCK == 0 {
		limit, _ := unix.GetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO)
		if limit.Nano() == 0 || time.Since(c.received) < time.Duration(limit.Nano()) {
			return cmp.Or(c.interruption(), c.pending(), errWait)
		} else if !queueFull {
			err = unix.EINPROGRESS
		}
	}
	if err == nil {
		m.release(s)
	} else if pending && m.stillConnecting(s) {
		m.connecting[s] = true
	}
	return err
}

// refuseSocketFile makes one in the command's own folders look stale, as it
// mostly is: programs such as tmux then replace it.
func (m *mediator) refuseSocketFile(fd int) error {
	if inside(fd, m.Write) {
		return unix.ECONNREFUSED
	}
	return unix.EACCES
}

// unblock keeps a socket from holding the mediator up, until restore is called.
func (s *socket) unblock() (restore func()) {
	flags, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	_ = unix.SetNonblock(s.fd, true)
	return func() { _ = unix.SetNonblock(s.fd, flags&unix.O_NONBLOCK != 0) }
}

// judge applies the network rule, and reports what it refuses.
func (m *mediator) judge(protocol string, to netip.AddrPort) error {
	switch m.Network.Judge(protocol, to) {
	case network.Allowed:
		return nil
	case network.Unused:
		return unix.ECONNREFUSED // no grant would help: its own server may still be starting
	default:
		fmt.Fprintln(m.report, to)
		return unix.EACCES
	}
}

// address copies a struct sockaddr.
func (c *call) address(at uint64, size int) (unix.Sockaddr, error) {
	raw, err := c.read(at, uint64(size), 128)
	if err != nil {
		return nil, err
	}
	raw = append(raw, make([]byte, unix.SizeofSockaddrInet6)...)
	port := int(binary.BigEndian.Uint16(raw[2:]))
	switch binary.NativeEndian.Uint16(raw) {
	case unix.AF_INET:
		return &unix.SockaddrInet4{Port: port, Addr: [4]byte(raw[4:])}, nil
	case unix.AF_INET6:
		return &unix.SockaddrInet6{Port: port, Addr: [16]byte(raw[8:]), ZoneId: binary.NativeEndian.Uint32(raw[24:])}, nil
	case unix.AF_UNIX:
		path, _, _ := bytes.Cut(raw[2:], []byte{0}) // an abstract name becomes a path that does not exist
		return &unix.SockaddrUnix{Name: string(path)}, nil
	}
	return nil, unix.EAFNOSUPPORT
}

// destination is like address, with loopback for the unspecified address: the
// kernel would take whichever the socket is bound to.
func (c *call) destination(at uint64, size int) (unix.Sockaddr, error) {
	address, err := c.address(at, size)
	if to := addrPort(address); to.Addr().IsUnspecified() {
		switch a := address.(type) {
		case *unix.SockaddrInet4:
			a.Addr = [4]byte{127, 0, 0, 1}
		case *unix.SockaddrInet6:
			if a.Addr[15] = 1; to.Addr().Is4() {
				a.Addr[12] = 127
			}
		}
	}
	return address, err
}

func addrPort(address unix.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}
