// Package stamp tells whether a file, or a folder's list of names, has changed
// without reading it. It may report a change that did not happen, but misses none.
package stamp

import (
	"time"

	"golang.org/x/sys/unix"
)

// Stamp is a file's state at one moment. It is zero for what is not there.
type Stamp struct {
	inode    uint64
	size     int64
	mode     uint32
	modified int64
	changed  int64 // unlike modified, no copy or archive sets it back
	// recent is true while a further write could leave the rest as it is,
	// because the file system's clock has not ticked since the last one.
	recent bool
}

// Of stamps a file. It does not follow a link.
func Of(path string) Stamp { return take(path, unix.AT_SYMLINK_NOFOLLOW) }

// OfTarget stamps what a path leads to.
func OfTarget(path string) Stamp { return take(path, 0) }

func take(path string, flags int) Stamp {
	var st unix.Stat_t
	err := unix.Fstatat(unix.AT_FDCWD, path, &st, flags)
	for err == unix.EINTR {
		err = unix.Fstatat(unix.AT_FDCWD, path, &st, flags)
	}
	if err != nil {
		return Stamp{}
	}
	tick := 20 * time.Millisecond
	if st.Ctim.Nsec == 0 { // a file system that keeps whole seconds
		tick = 2 * time.Second
	}
	return Stamp{
		inode: st.Ino, size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano(),
		mode:   uint32(st.Mode), //nolint:unconvert // Mode is narrower on macOS
		recent: time.Since(time.Unix(st.Ctim.Unix())).Abs() <= tick,
	}
}

// VouchesFor reports whether what was read after s was taken is sure to be current.
func (s Stamp) VouchesFor(now Stamp) bool { return !s.recent && s == now }

// SameFile reports whether both stamps are of one file, with no change between them.
func (s Stamp) SameFile(other Stamp) bool {
	s.recent = other.recent
	return s.Exists() && s == other
}

// SameMode reports whether the kind of file and its permissions are the same.
func (s Stamp) SameMode(other Stamp) bool { return s.mode == other.mode }

// Exists reports whether anything was there.
func (s Stamp) Exists() bool { return s.mode != 0 }

// Regular reports whether it was an ordinary file.
func (s Stamp) Regular() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }

// Folder reports whether it was a folder.
func (s Stamp) Folder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// Link reports whether it was a symbolic link.
func (s Stamp) Link() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }

// Executable reports whether its owner could run it.
func (s Stamp) Executable() bool { return s.mode&unix.S_IXUSR != 0 }

// Size returns its length in bytes.
func (s Stamp) Size() int64 { return s.size }
