package quota

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/proc"
)

// machine reads what justin may have, and who has it.
type machine struct {
	caps []cgroupCap // nil until they are looked for
	// foreign is how many threads were other users' at the last survey.
	foreign int64
}

// A cgroupCap is a limit on justin's cgroup, or on one above it.
type cgroupCap struct {
	resource resource
	dir      string
	limit    int64
}

func cgroupCaps() []cgroupCap {
	caps := []cgroupCap{}
	files := map[string]resource{"pids.max": processes, "memory.max": memory, "memory.high": memory, "memory.limit_in_bytes": memory}
	for line := range strings.Lines(proc.Read("/proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, path, _ := strings.Cut(line, ":")
		if controller != "" && controller != "pids" && controller != "memory" {
			continue
		}
		for dir := filepath.Join("/sys/fs/cgroup", controller, path); strings.HasPrefix(dir, "/sys/fs/cgroup"); dir = filepath.Dir(dir) {
			for file, r := range files {
				if limit := proc.Number(proc.Read(dir+"/"+file), ""); limit > 0 && limit < 1<<60 {
					caps = append(caps, cgroupCap{r, dir, limit})
				}
			}
		}
	}
	return caps
}

func allThreads() int64 {
	_, total, _ := strings.Cut(proc.Read("/proc/loadavg"), "/")
	return proc.Number(total, "")
}

func oomKills() int64 { return proc.Number(proc.Read("/proc/vmstat"), "oom_kill ") }

// userProcesses is RLIMIT_NPROC, or zero if it does not bind.
func userProcesses() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur > math.MaxInt32 || os.Getuid() == 0 {
		return 0
	}
	return int64(limit.Cur)
}

func (m *machine) gauge(r resource) (g gauge) {
	if m.caps == nil {
		m.caps = cgroupCaps()
	}
	narrow := func(limit, used int64) { g.total, g.free = min(g.total, limit), min(g.free, limit-used) }
	if r == memory {
		info := proc.Read("/proc/meminfo")
		sum := func(a, b string) int64 { return (proc.Number(info, a) + proc.Number(info, b)) << 10 }
		g = gauge{total: sum("MemTotal:", "SwapTotal:"), free: sum("MemAvailable:", "SwapFree:"), used: sum("AnonPages:", "Shmem:")}
	} else {
		g.total, g.used = proc.Number(proc.Read("/proc/sys/kernel/pid_max"), ""), allThreads()
		g.free = g.total - g.used
		if limit := userProcesses(); limit > 0 {
			narrow(limit, g.used-m.foreign)
		}
	}
	for _, c := range m.caps {
		switch {
		case c.resource != r:
		case r == processes:
			narrow(c.limit, proc.Number(proc.Read(c.dir+"/pids.current"), ""))
		default: // cached files give way, so they are not counted. Version 1 has the longer names.
			stat := proc.Read(c.dir + "/memory.stat")
			narrow(c.limit, max(proc.Number(stat, "anon ")+proc.Number(stat, "shmem "), proc.Number(stat, "total_rss ")+proc.Number(stat, "total_shmem ")))
		}
	}
	return g
}

// survey lists all processes by their parents.
func (m *machine) survey() map[int][]task {
	m.caps, m.foreign = nil, allThreads()
	children := map[int][]task{}
	for _, pid := range proc.Processes(func(int) bool { return true }) {
		status := proc.File(pid, "status")
		t := task{pid, proc.Number(status, "Threads:"), (proc.Number(status, "RssAnon:") + proc.Number(status, "VmSwap:")) << 10, proc.Number(status, "RssShmem:") << 10}
		parent := int(proc.Number(status, "PPid:"))
		children[parent] = append(children[parent], t)
		if proc.Number(status, "Uid:") == int64(os.Getuid()) {
			m.foreign -= t.threads
		}
	}
	return children
}

// changed is a time that no command can set.
func changed(info fs.FileInfo) time.Time { return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()) }

func inMemory(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Type == unix.TMPFS_MAGIC
}

// refine adds what a survey does not show: writes, and files that are memory.
func (m *Meter) refine(u *usage, mapped int64) {
	for _, pid := range append(u.pids, m.supervisor) { // a parent inherits the counts of those it reaps
		counts := proc.File(pid, "io")
		u.of[disk] += proc.Number(counts, "write_bytes:")
		u.sent += proc.Number(counts, "wchar:")
		stat := proc.File(pid, "stat") // the fields follow a name that may hold anything
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 15 {
			for _, ticks := range fields[11:15] {
				u.ticks += proc.Number(ticks, "")
			}
		}
	}
	var host, file unix.Stat_t
	_ = unix.Stat("/dev/shm", &host)
	files := map[[2]uint64]int64{}
	for _, pid := range u.pids {
		if own := proc.Path(pid, "root/dev/shm"); unix.Stat(own, &file) == nil && file.Dev != host.Dev {
			g := diskGauge(own)
			files[[2]uint64{file.Dev}] = g.total - g.free
		}
		descriptors, _ := filepath.Glob(proc.Path(pid, "fd/*"))
		for _, fd := range descriptors {
			if target, _ := os.Readlink(fd); strings.HasPrefix(target, "/memfd:") && unix.Stat(fd, &file) == nil {
				files[[2]uint64{file.Dev, file.Ino}] = file.Blocks * 512
			}
		}
	}
	var stored int64
	for _, size := range files {
		stored += size
	}
	u.of[memory] += max(mapped, stored)
	// Pages that forks share were counted once for each. The exact count is slow, and so is left
	// until it matters. It is too high if sharers exit while it is taken, so it is taken twice.
	if g := monitor.gauge(memory); u.of[memory] > m.quota.limit(memory, g) || g.free < g.reserve(memory) {
		u.of[memory] = min(exactMemory(u.pids, stored), exactMemory(u.pids, stored))
	}
}

func exactMemory(pids []int, stored int64) int64 {
	var private, mapped int64
	for _, pid := range pids {
		text, prefix := proc.File(pid, "smaps_rollup"), "Pss_"
		if text == "" { // it has gone, or hides the exact count
			text, prefix = proc.File(pid, "status"), "Rss"
		}
		private += proc.Number(text, prefix+"Anon:") + proc.Number(text, "SwapPss:") + proc.Number(text, "VmSwap:")
		mapped += proc.Number(text, prefix+"Shmem:")
	}
	return private<<10 + max(mapped<<10, stored)
}

// Impose starts a command under the ceilings. The supervisor stays free of them, since threads count.
func (c Ceilings) Impose(start func() (pid int, err error)) (int, error) {
	pid, err := start()
	if err != nil {
		return 0, err
	}
	SpareThreads(4)
	// These fail where the command has gone or a lower limit is in force.
	_ = os.WriteFile(proc.Path(pid, "oom_score_adj"), []byte("1000"), 0) // the kernel kills it before justin
	for kind, n := range map[int]uint64{unix.RLIMIT_FSIZE: c.FileSize, unix.RLIMIT_NPROC: c.UserProcesses} {
		if n > 0 {
			_ = unix.Prlimit(pid, kind, &unix.Rlimit{Cur: n, Max: n}, nil)
		}
	}
	return pid, nil
}
