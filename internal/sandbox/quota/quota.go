// Package quota ends a command that takes too much memory, processes or disk, and says why.
package quota

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"
)

// Limits are the most that one command may take. Zero means four fifths of the
// memory or processes that justin can have, or of the disk that is free.
type Limits struct {
	Memory, Disk int64 // bytes
	Processes    int64 // threads count too
}

type resource int

const (
	memory resource = iota
	processes
	disk
)

// resources holds each one's key under exec, and what makes more of it.
var resources = [...]struct{ key, remedy string }{
	memory:    {"memory", "Do less at once. The owner can add memory, or raise justin's MemoryMax or --memory"},
	processes: {"processes", "Run fewer at once. The owner can raise justin's TasksMax, --pids-limit or ulimit -u"},
	disk:      {"disk", "What it wrote is still there: delete what you do not need. The owner can add disk space"},
}

func (r resource) amount(n int64) string {
	if r == processes {
		return fmt.Sprint(n, " processes and threads")
	}
	return humanize.IBytes(uint64(max(n, 0))) + " of " + resources[r].key
}

func (r resource) overLimit(limit int64) string {
	return fmt.Sprintf("it reached its limit of %s. Use less, or ask the owner to raise exec.%s in justin.yaml", r.amount(limit), resources[r].key)
}

func (r resource) ranOut() string {
	return fmt.Sprintf("this machine ran short of %s, which raising exec.%[1]s would not mend. %s", resources[r].key, resources[r].remedy)
}

// A gauge is a reading of one resource, for all that shares it with justin.
type gauge struct {
	total, free int64
	// used rises at once with any command's use. Only its changes have a meaning.
	used int64
	// fewFiles means that a disk is running out of inodes, and freeFiles is how many are left.
	fewFiles  bool
	freeFiles uint64
}

// reserve is what commands must leave free for justin.
func (g gauge) reserve(r resource) int64 {
	return [...]int64{memory: min(g.total/16, 256<<20), processes: min(g.total/5, 128), disk: min(g.total/8, 512<<20)}[r]
}

func (q Limits) limit(r resource, g gauge) int64 {
	return [...]int64{
		memory:    cmp.Or(q.Memory, g.total/5*4),
		processes: cmp.Or(q.Processes, min(g.total/5*4, 8192)),
		disk:      cmp.Or(q.Disk, g.free/5*4),
	}[r]
}

func diskGauge(path string) gauge {
	var system syscall.Statfs_t
	if syscall.Statfs(path, &system) != nil {
		return gauge{}
	}
	free := int64(system.Bavail * uint64(system.Bsize))
	return gauge{total: int64(system.Blocks * uint64(system.Bsize)), free: free, used: -free,
		fewFiles: system.Ffree < min(system.Files/8, 1<<16), freeFiles: system.Ffree}
}

// Ceilings are what the kernel enforces, for bursts too quick for the monitor. Zero means none.
type Ceilings struct{ FileSize, UserProcesses uint64 }

// Explain names the limit at which the kernel made a command fail, if any.
func (m *Meter) Explain(code int, output string) string {
	output = strings.ToLower(output)
	switch {
	case (code == 128+int(syscall.SIGKILL) || strings.Contains(output, "kill")) && oomKills() > m.oomKills:
		return memory.ranOut()
	case strings.Contains(output, "resource temporarily unavailable") && strings.Contains(output, "fork"):
		return processes.ranOut()
	case strings.Contains(output, "no space left on device"):
		return disk.ranOut()
	case m.Ceilings.FileSize == 0:
	case code == 128+int(syscall.SIGXFSZ) || strings.Contains(output, "file size limit exceeded") || strings.Contains(output, "file too large"):
		if size := int64(m.Ceilings.FileSize); size == m.diskLimit {
			return disk.overLimit(size)
		}
		return disk.ranOut()
	}
	return ""
}

// SpareThreads leaves the Go runtime n idle threads, which it keeps. It aborts
// the process if it needs one while a command holds all that are allowed.
func SpareThreads(n int) {
	var locked, unlocked sync.WaitGroup
	locked.Add(n)
	for range n {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
