package confine

import "golang.org/x/sys/unix"

// legacyFileRules cover the calls that newer processors never had.
func legacyFileRules() rules {
	seconds := func(t unix.Utimbuf) []unix.Timespec { return []unix.Timespec{{Sec: t.Actime}, {Sec: t.Modtime}} }
	microseconds := func(t [2]unix.Timeval) []unix.Timespec {
		return []unix.Timespec{{Sec: t[0].Sec, Nsec: t[0].Usec * 1000}, {Sec: t[1].Sec, Nsec: t[1].Usec * 1000}}
	}
	return rules{
		unix.SYS_CHMOD:     change(byPath(0), chmod(1)),
		unix.SYS_CHOWN:     change(byPath(0), chown(1)),
		unix.SYS_LCHOWN:    change(byPath(unix.AT_SYMLINK_NOFOLLOW), chown(1)),
		unix.SYS_UTIME:     change(byPath(0), setTimes(1, seconds)),
		unix.SYS_UTIMES:    change(byPath(0), setTimes(1, microseconds)),
		unix.SYS_FUTIMESAT: change(orDescriptor(byPathAt(noFlags)), setTimes(2, microseconds)),
		unix.SYS_OPEN:      openRule(0),
		unix.SYS_CREAT:     {filter: withoutSetID(1)},
		unix.SYS_MKNOD:     {filter: withoutSetID(1)},
	}
}
