package quota

import (
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// machine knows only the totals: macOS tells the rest to C programs alone.
type machine struct{}

// gauge lets used rise with the clock, by the total in four seconds, so that surveys recur.
func (machine) gauge(r resource) gauge {
	total := userProcesses()
	if r == memory {
		size, _ := unix.SysctlUint64("hw.memsize")
		total = int64(size)
	}
	return gauge{total: total, free: total, used: int64(min(time.Since(monitor.surveyed), surveyEvery).Seconds() / 4 * float64(total))}
}

func (machine) survey() map[int][]task {
	children := map[int][]task{}
	table, _ := exec.Command("/bin/ps", "-axo", "pid=,ppid=,rss=").Output() // the next survey tries again
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var kib int64
		if _, err := fmt.Sscan(line, &pid, &parent, &kib); err == nil {
			children[parent] = append(children[parent], task{pid: pid, threads: 1, memory: kib << 10})
		}
	}
	return children
}

func (*Meter) refine(*usage, int64)      {}
func inMemory(string) bool               { return false }
func changed(info fs.FileInfo) time.Time { return info.ModTime() }
func oomKills() int64                    { return 0 }

func userProcesses() int64 {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit) // zero means none
	return int64(min(limit.Cur, 1<<20))
}

// Impose has a command inherit the ceilings. Threads do not count against them.
func (c Ceilings) Impose(start func() (pid int, err error)) (int, error) {
	for kind, n := range map[int]uint64{unix.RLIMIT_FSIZE: c.FileSize, unix.RLIMIT_NPROC: c.UserProcesses} {
		if n > 0 {
			_ = unix.Setrlimit(kind, &unix.Rlimit{Cur: n, Max: n}) // fails if a lower one is in force
		}
	}
	return start()
}
