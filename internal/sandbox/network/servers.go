package network

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Servers is a folder that records the sockets on which one mindset's commands
// listen. It names sockets and not ports, so whatever takes a port later is a stranger.
// Each command has a file there, which counts only while it is locked.
type Servers string

// NewRecord starts a command's record, one socket to a line. Closing it voids it.
func (s Servers) NewRecord() (*os.File, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(string(s), "")
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
}

// Sockets lists what the running commands have recorded, and removes the records of the rest.
func (s Servers) Sockets() (sockets []string) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		path := filepath.Join(string(s), entry.Name())
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		text, _ := os.ReadFile(path)
		if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
			sockets = append(sockets, strings.Fields(string(text))...)
		} else if len(text) > 0 { // an empty one may be about to be locked
			_ = os.Remove(path)
		}
		file.Close()
	}
	return sockets
}

// A Verdict is what a rule says of a connection.
type Verdict int

const (
	// Denied means that it takes a grant.
	Denied Verdict = iota
	// Unused means a port of this machine that is not open, and at which nobody listens.
	Unused
	// Allowed means that the rule permits it, or that it leads to one of the rule's [Servers].
	Allowed
)

// Judge decides on sending to an address by "tcp" or "udp".
func (r Rule) Judge(protocol string, to netip.AddrPort) Verdict {
	if r.Permits(to) {
		return Allowed
	} else if !r.Local(to.Addr()) {
		return Denied
	}
	to = netip.AddrPortFrom(destination(to.Addr()), to.Port())
	found, err := socketsAt(protocol, to)
	more, err6 := socketsAt(protocol+"6", to)
	if err != nil || err6 != nil && !os.IsNotExist(err6) { // a kernel may lack IPv6
		return Denied
	}
	own := r.Servers.Sockets()
	if found = append(found, more...); len(found) == 0 {
		return Unused
	}
	if slices.ContainsFunc(found, func(inode string) bool { return !slices.Contains(own, inode) }) {
		return Denied
	}
	return Allowed
}

// socketsAt returns the inodes of the sockets in one of Linux's tables that may receive at an address.
func socketsAt(table string, to netip.AddrPort) (inodes []string, err error) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	file, err := os.Open("/proc/net/" + table)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows := bufio.NewScanner(file)
	for rows.Scan(); rows.Scan(); { // the first row is the heading
		row := strings.Fields(rows.Text())
		if strings.HasPrefix(table, "tcp") && row[state] != listening {
			break // listeners come first
		}
		bound := parseBound(row[local])
		ip := bound.Addr().Unmap()
		if bound.Port() == to.Port() && (ip == to.Addr() || ip.IsUnspecified() && (ip.Is6() || to.Addr().Is4())) {
			inodes = append(inodes, row[inode])
		}
	}
	return inodes, rows.Err()
}

// parseBound reads an address such as 0100007F:1F90, whose words are in the processor's byte order.
func parseBound(text string) netip.AddrPort {
	host, service, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	ip, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(service, 16, 16)
	return netip.AddrPortFrom(ip, uint16(port))
}
