package sandbox

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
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
	for line := range strings.Lines(readText("/proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, path, _ := strings.Cut(line, ":")
		if controller != "" && controller != "pids" && controller != "memory" {
			continue
		}
		for dir := filepath.Join("/sys/fs/cgroup", controller, path); within(dir, "/sys/fs/cgroup"); dir = filepath.Dir(dir) {
			for file, r := range files {
				if limit := field(readText(dir+"/"+file), ""); limit > 0 && limit < 1<<60 {
					caps = append(caps, cgroupCap{r, dir, limit})
				}
			}
		}
	}
	return caps
}

// field returns the number after a label at the start of a line, or zero.
func field(text, label string) int64 {
	_, rest, _ := strings.Cut("\n"+text, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(word, 10, 64)
		return n
	}
	return 0
}

func allThreads() int64 {
	_, total, _ := strings.Cut(readText("/proc/loadavg"), "/")
	return field(total, "")
}

func oomKills() int64 { return field(readText("/proc/vmstat"), "oom_kill ") }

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
		info := readText("/proc/meminfo")
		sum := func(a, b string) int64 { return (field(info, a) + field(info, b)) << 10 }
		g = gauge{sum("MemTotal:", "SwapTotal:"), sum("MemAvailable:", "SwapFree:"), sum("AnonPages:", "Shmem:")}
	} else {
		g.total, g.used = field(readText("/proc/sys/kernel/pid_max"), ""), allThreads()
		g.free = g.total - g.used
		if limit := userProcesses(); limit > 0 {
			narrow(limit, g.used-m.foreign)
		}
	}
	for _, c := range m.caps {
		switch {
		case c.resource != r:
		case r == processes:
			narrow(c.limit, field(readText(c.dir+"/pids.current"), ""))
		default: // cached files give way, so they are not counted. Version 1 has the longer names.
			stat := readText(c.dir + "/memory.stat")
			narrow(c.limit, max(field(stat, "anon ")+field(stat, "shmem "), field(stat, "total_rss ")+field(stat, "total_shmem ")))
		}
	}
	return g
}

// survey lists all processes by their parents.
func (m *machine) survey() map[int][]task {
	m.caps, m.foreign = nil, allThreads()
	children := map[int][]task{}
	for _, pid := range processIDs() {
		status := procFile(pid, "status")
		t := task{pid, field(status, "Threads:"), (field(status, "RssAnon:") + field(status, "VmSwap:")) << 10, field(status, "RssShmem:") << 10}
		parent := int(field(status, "PPid:"))
		children[parent] = append(children[parent], t)
		if field(status, "Uid:") == int64(os.Getuid()) {
			m.foreign -= t.threads
		}
	}
	return children
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
func procFile(pid int, name string) string { return readText(procPath(pid, name)) }

func inMemory(path string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}

// refine adds what a survey does not show: writes, and files that are memory.
func (m *meter) refine(u *usage, mapped int64) {
	for _, pid := range append(u.pids, m.tree.supervisor) { // a parent inherits the counts of those it reaps
		counts := procFile(pid, "io")
		u.of[disk] += field(counts, "write_bytes:")
		u.sent += field(counts, "wchar:")
	}
	var host, file unix.Stat_t
	_ = unix.Stat("/dev/shm", &host)
	files := map[[2]uint64]int64{}
	for _, pid := range u.pids {
		if own := procPath(pid, "root/dev/shm"); unix.Stat(own, &file) == nil && file.Dev != host.Dev {
			g := diskGauge(own)
			files[[2]uint64{file.Dev}] = g.total - g.free
		}
		descriptors, _ := filepath.Glob(procPath(pid, "fd/*"))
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
	// Pages that forks share were counted once for each. The exact count is slow,
	// and so is left until it matters. A process that hides it keeps the rough one.
	if u.of[memory]+max(mapped, stored) > m.quota.limit(memory, monitor.gauge(memory)) {
		for _, pid := range u.pids {
			if exact, rough := procFile(pid, "smaps_rollup"), procFile(pid, "status"); exact != "" {
				u.of[memory] += (field(exact, "Pss_Anon:") - field(rough, "RssAnon:")) << 10
				mapped += (field(exact, "Pss_Shmem:") - field(rough, "RssShmem:")) << 10
			}
		}
	}
	u.of[memory] += max(mapped, stored)
}

// launchBounded puts ceilings on a command's shell, before it has anything to run.
func (p plan) launchBounded(stdin *os.File) (leader int, err error) {
	if leader, err = p.launch(stdin); err != nil || p.Ceilings == nil {
		return leader, err
	}
	spareThreads(3)
	// These fail where the shell has gone or a lower limit is in force.
	_ = os.WriteFile(procPath(leader, "oom_score_adj"), []byte("1000"), 0) // the kernel kills it before justin
	for kind, n := range map[int]uint64{unix.RLIMIT_FSIZE: p.Ceilings.FileSize, unix.RLIMIT_NPROC: p.Ceilings.UserProcesses} {
		if n > 0 {
			_ = unix.Prlimit(leader, kind, &unix.Rlimit{Cur: n, Max: n}, nil)
		}
	}
	return leader, nil
}
