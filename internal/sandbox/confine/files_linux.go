package confine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"justin/internal/lazy"
	"justin/internal/paths"
)

// Landlock does not govern a file's mode, owner, times or attributes. These
// rules let a command change them only where it may write.

const (
	// setID would let another user run a command's program as justin's.
	setID = unix.S_ISUID | unix.S_ISGID

	ioctlFamily, terminalIoctls, socketIoctls = 0xff00, 0x5400, 0x8900

	getExtents, getAttributes, setAttributes = 0xc020660b, 0x801c581f, 0x401c5820 // FS_IOC_FIEMAP, FSGETXATTR, FSSETXATTR
	setOwner                                 = 0x8901                             // FIOSETOWN
)

func fileRules(k Kernel) rules {
	all := rules{
		unix.SYS_FCHMOD:       change(byDescriptor, chmod(1)),
		unix.SYS_FCHMODAT:     change(byPathAt(noFlags), chmod(2)),
		unix.SYS_FCHMODAT2:    change(byPathAt(3), chmod(2)),
		unix.SYS_FCHOWN:       change(byDescriptor, chown(1)),
		unix.SYS_FCHOWNAT:     change(byPathAt(4), chown(2)),
		unix.SYS_UTIMENSAT:    change(orDescriptor(byPathAt(3)), setTimes(2, func(t [2]unix.Timespec) []unix.Timespec { return t[:] })),
		unix.SYS_GETXATTR:     getXattr(byPath(0)),
		unix.SYS_LGETXATTR:    getXattr(byPath(unix.AT_SYMLINK_NOFOLLOW)),
		unix.SYS_SETXATTR:     change(byPath(0), setXattr),
		unix.SYS_LSETXATTR:    change(byPath(unix.AT_SYMLINK_NOFOLLOW), setXattr),
		unix.SYS_FSETXATTR:    change(byDescriptor, setXattr),
		unix.SYS_REMOVEXATTR:  change(byPath(0), removeXattr),
		unix.SYS_LREMOVEXATTR: change(byPath(unix.AT_SYMLINK_NOFOLLOW), removeXattr),
		unix.SYS_FREMOVEXATTR: change(byDescriptor, removeXattr),
		unix.SYS_OPENAT:       openRule(1),
		unix.SYS_FALLOCATE:    {filter: refuse(unix.EOPNOTSUPP)}, // it would fill a disk before any limit noticed
		unix.SYS_MKNODAT:      {filter: withoutSetID(2)},
		// File systems have many ioctls that change a file opened for reading, so only known ones pass.
		unix.SYS_IOCTL: {slices.Concat(argument(1),
			equal(mediate(), unix.FS_IOC_SETFLAGS, setAttributes, unix.TIOCGPTPEER),
			equal(allow(), unix.FS_IOC_GETFLAGS, getAttributes, getExtents, unix.FICLONE, unix.FICLONERANGE),
			equal(refuse(unix.EPERM), setOwner, unix.SIOCSPGRP), // they aim signals
			mask(ioctlFamily), equal(allow(), terminalIoctls, socketIoctls), refuse(unix.ENOTTY)), (*mediator).ioctl},
	}
	if k.ABI < ABITruncate {
		all[unix.SYS_TRUNCATE] = change(byPath(0), func(c *call, path string) error { return unix.Truncate(path, int64(c.args[1])) })
	}
	return all
}

// openRule is for a call whose path, flags and mode start at the nth argument.
func openRule(n int) rule {
	const temporary = unix.O_TMPFILE &^ unix.O_DIRECTORY
	return rule{slices.Concat(
		// Landlock lets anything be opened for neither reading nor writing, and once let readers truncate.
		argument(n+1), mask(unix.O_ACCMODE), equal(refuse(unix.EACCES), unix.O_ACCMODE),
		argument(n+1), mask(unix.O_ACCMODE|unix.O_TRUNC), equal(refuse(unix.EACCES), unix.O_RDONLY|unix.O_TRUNC),
		argument(n+1), anyBit(withoutSetID(n+2), unix.O_CREAT|temporary),
		mask(unix.O_ACCMODE), equal(mediate(), unix.O_RDWR), allow(),
	), func(_ *mediator, c *call) error { return c.openTerminalByName(n) }}
}

func withoutSetID(mode int) filter {
	return slices.Concat(argument(mode), anyBit(refuse(unix.EPERM), setID), allow())
}

func (m *mediator) ioctl(c *call) error {
	if c.int(1) == unix.TIOCGPTPEER {
		return c.openTerminal(strconv.Itoa(c.int(0)), c.int(2))
	}
	return change(byDescriptor, setInodeFlags).handle(m, c)
}

// A locator opens the file that a call means, as O_PATH.
type locator func(*call) (fd int, err error)

// An operation carries a call out on a path that leads to the located file, and cannot be redirected.
type operation func(c *call, path string) error

func change(locate locator, apply operation) rule {
	return rule{mediate(), func(m *mediator, c *call) error {
		fd, err := locate(c)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		if inside(fd, m.Write) {
			return apply(c, pinned(fd))
		} else if c.number == unix.SYS_UTIMENSAT && inside(fd, devices) {
			return nil // without effect, for scripts that touch /dev/null
		}
		return unix.EPERM
	}}
}

func pinned(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// inside goes by where a file is now. Landlock keeps a command from moving or linking one in from outside.
func inside(fd int, dirs []string) bool {
	path, err := os.Readlink(pinned(fd))
	return err == nil && path == filepath.Clean(path) && paths.AnyHolds(dirs, path) // a memfd's name may hold ".."
}

func byDescriptor(c *call) (int, error) { return c.locate(c.int(0), "", unix.AT_EMPTY_PATH) }

func byPath(flags int) locator {
	return func(c *call) (int, error) { return c.locateText(unix.AT_FDCWD, c.args[0], flags) }
}

const noFlags = -1

// byPathAt is for a call that starts with a folder and a path, and has its flags at the nth argument.
func byPathAt(n int) locator {
	return func(c *call) (int, error) {
		if n == noFlags {
			return c.locateText(c.int(0), c.args[1], 0)
		}
		return c.locateText(c.int(0), c.args[1], c.int(n))
	}
}

// orDescriptor is for a call in which a null path means the descriptor itself.
func orDescriptor(locate locator) locator {
	return func(c *call) (int, error) {
		if c.args[1] == 0 {
			return byDescriptor(c)
		}
		return locate(c)
	}
}

func (c *call) locateText(dir int, address uint64, flags int) (int, error) {
	path, err := c.text(address)
	if err != nil {
		return 0, err
	}
	return c.locate(dir, path, flags)
}

// ownDescriptor matches the paths that mean another file to the supervisor than to the caller.
var ownDescriptor = lazy.Regexp(`^(?s)/(?:proc/self|proc/thread-self|dev)/fd/(\d+)(?:/+(.*))?$`)

// locate opens a path as the caller sees it.
func (c *call) locate(dir int, path string, flags int) (int, error) {
	if match := ownDescriptor().FindStringSubmatch(path); match != nil {
		dir, _ = strconv.Atoi(match[1])
		path, flags = match[2], flags|unix.AT_EMPTY_PATH
	}
	start := unix.AT_FDCWD
	if path == "" || path[0] != '/' {
		var err error
		if start, err = unix.Open(c.descriptor(dir), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
			return 0, unix.EBADF
		}
		if path == "" && flags&unix.AT_EMPTY_PATH != 0 {
			return start, nil
		}
		defer unix.Close(start)
	}
	// Through /proc, the supervisor could reach into other processes.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	return unix.Openat2(start, path, &how)
}

func chmod(n int) operation {
	return func(c *call, path string) error {
		mode := uint32(c.args[n])
		if mode&setID != 0 {
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				mode &^= setID // in silence, so that an archive still unpacks
			}
		}
		return unix.Chmod(path, mode)
	}
}

func chown(n int) operation {
	return func(c *call, path string) error { return unix.Chown(path, c.int(n), c.int(n+1)) }
}

// setTimes is for a call whose nth argument points to a T, or is null for now.
func setTimes[T any](n int, convert func(T) []unix.Timespec) operation {
	return func(c *call, path string) error {
		if c.args[n] == 0 {
			return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0)
		}
		times, err := readAs[T](c, c.args[n])
		if err != nil {
			return err
		}
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, convert(times), 0)
	}
}

func setXattr(c *call, path string) error {
	name, err := c.text(c.args[1])
	if err != nil {
		return err
	}
	value, err := c.read(c.args[2], c.args[3], 1<<16)
	if err != nil {
		return err
	}
	return unix.Setxattr(path, name, value, c.int(4))
}

// getXattr makes what the command may not read seem to have no attributes.
func getXattr(locate locator) rule {
	return rule{mediate(), func(m *mediator, c *call) error {
		fd, err := locate(c)
		if errors.Is(err, unix.ELOOP) {
			return unix.EOPNOTSUPP // a path through /proc
		} else if err != nil {
			return err
		}
		defer unix.Close(fd)
		name, err := c.text(c.args[1])
		if err != nil || !inside(fd, m.Read) && !inside(fd, m.Write) {
			return unix.EOPNOTSUPP
		}
		value := make([]byte, min(c.args[3], 1<<16))
		if c.result, err = unix.Getxattr(pinned(fd), name, value); err != nil {
			return err
		}
		return c.write(c.args[2], value[:min(c.result, len(value))])
	}}
}

func removeXattr(c *call, path string) error {
	name, err := c.text(c.args[1])
	if err != nil {
		return err
	}
	return unix.Removexattr(path, name)
}

func setInodeFlags(c *call, path string) error {
	size := uint64(4)
	if c.int(1) == setAttributes {
		size = 28
	}
	flags, err := c.read(c.args[2], size, size)
	if err != nil {
		return err
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return ioctl(fd, uintptr(c.int(1)), unsafe.Pointer(&flags[0]))
}
