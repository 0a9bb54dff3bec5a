package quota

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// tick is within the 200 ms for which a Go program retries to start a thread.
	tick = 100 * time.Millisecond
	// surveyEvery catches growth that something else's shrinking hid from the gauges.
	surveyEvery = 10 * time.Second
	// startThreads is what justin, a supervisor and a shell need for a start.
	startThreads = 20
	// smallWrite is what a command may write however full the disk is, so that it can tidy up.
	smallWrite = 256 << 10
)

// monitor ends a command that passes its quota, or that takes the most of what
// is running out. It needs no cgroup of its own, which few services are given.
// While any command runs it reads the machine's gauges, which is cheap, and
// surveys the processes only when those have moved far enough to matter.
var monitor struct {
	sync.Mutex
	machine
	meters   []*Meter
	running  bool
	surveyed time.Time
	lowest   [disk]int64 // of each gauge's used, since the survey
	starting sync.Mutex  // see Admit
}

// A Meter is one command's account.
type Meter struct {
	Ceilings Ceilings

	quota     Limits
	dirs      []string
	started   time.Time
	oomKills  int64
	volumes   []volume
	diskLimit int64

	supervisor int // its process ID
	stop       func()
	usage      usage
	exceeded   string
}

// A volume is a file system that a command can write.
type volume struct {
	path          string
	inMemory      bool
	freeFiles     uint64 // at the survey
	start, lowest int64  // its gauge's used: when the command started, and since the survey
}

// usage is what a command's processes hold. For disk it is all they have written.
type usage struct {
	pids  []int
	of    [len(resources)]int64
	ticks int64 // of processor time
	sent  int64 // to anything, pipes too: a tmpfs has no count of its own
}

// written is the most that can have gone to a volume.
func (u usage) written(v volume) int64 {
	if v.inMemory {
		return u.sent
	}
	return u.of[disk]
}

// Admit opens a command's account, if there is room to start it. It writes in dirs.
func Admit(limits Limits, dirs []string, confined bool) (*Meter, error) {
	monitor.starting.Lock()
	monitor.Lock()
	defer monitor.Unlock()
	tasks, delay := monitor.gauge(processes), time.Duration(0)
	if tasks.total > 0 && tasks.free < 16*startThreads {
		monitor.survey()
		tasks, delay = monitor.gauge(processes), tick // so that the next start sees what this one took
	}
	time.AfterFunc(delay, monitor.starting.Unlock)
	if tasks.total > 0 && tasks.free < startThreads {
		return nil, errors.New("not started: " + processes.ranOut())
	}
	m := &Meter{quota: limits, dirs: dirs, started: time.Now(), oomKills: oomKills()}
	var room int64
	seen := map[int64]bool{}
	for _, path := range dirs {
		if g := diskGauge(path); g.total > 0 && !seen[g.total] {
			seen[g.total] = true
			m.volumes = append(m.volumes, volume{path, inMemory(path), g.freeFiles, g.used, g.used})
			m.diskLimit, room = max(m.diskLimit, limits.limit(disk, g)), max(room, g.free-g.reserve(disk), smallWrite)
		}
	}
	m.diskLimit = max(m.diskLimit, smallWrite)
	if confined { // what the owner approves may have to append to any file
		m.Ceilings.FileSize = uint64(min(m.diskLimit, room))
		if n := userProcesses(); n > 0 {
			m.Ceilings.UserProcesses = uint64(n - gauge{total: n}.reserve(processes)/2)
		}
	}
	return m, nil
}

// Watch monitors a supervisor's descendants until [Meter.Close]. Stop must not wait for their end.
func (m *Meter) Watch(supervisor int, stop func()) {
	monitor.Lock()
	defer monitor.Unlock()
	m.supervisor, m.stop, monitor.meters = supervisor, stop, append(monitor.meters, m)
	if !monitor.running {
		monitor.running, monitor.surveyed = true, time.Time{}
		go func() {
			for time.Sleep(tick); inspect(); {
				time.Sleep(tick)
			}
		}()
	}
}

// Close returns the limit for which the command was ended, if any.
func (m *Meter) Close() string {
	monitor.Lock()
	defer monitor.Unlock()
	monitor.meters = slices.DeleteFunc(monitor.meters, func(other *Meter) bool { return other == m })
	return m.exceeded
}

// inspect enforces the limits once, and reports whether any command is left.
func inspect() bool {
	monitor.Lock()
	defer monitor.Unlock()
	monitor.running = len(monitor.meters) > 0
	if !monitor.running || !surveyDue() {
		return monitor.running
	}
	children := monitor.survey()
	monitor.surveyed = time.Now()
	var writer, creator *Meter
	var mostBytes, mostTicks int64
	for _, m := range monitor.meters {
		before := m.usage
		m.usage = m.measure(children)
		// Nothing counts a process's new files. Of the commands whose folders have them, the busiest makes them.
		if ticks := m.usage.ticks - before.ticks; ticks > mostTicks && slices.ContainsFunc(m.volumes, volume.losingFiles) && m.hasManyNewFiles() {
			creator, mostTicks = m, ticks
		}
		if wrote := m.checkDisk(before); wrote > mostBytes {
			writer, mostBytes = m, wrote
		}
	}
	if culprit := cmp.Or(writer, creator); culprit != nil {
		culprit.end(disk.ranOut())
	}
	for r := range disk {
		g := monitor.gauge(r)
		monitor.lowest[r] = g.used
		largest := slices.MaxFunc(monitor.meters, func(a, b *Meter) int { return cmp.Compare(a.usage.of[r], b.usage.of[r]) })
		// A small command is not to blame for what other programs have taken.
		if g.free < g.reserve(r) && largest.usage.of[r] > g.reserve(r)/2 {
			largest.end(r.ranOut())
		}
		for _, m := range monitor.meters {
			if limit := m.quota.limit(r, g); limit > 0 && m.usage.of[r] > limit {
				m.end(r.overLimit(limit))
			}
		}
	}
	return true
}

// surveyDue reports whether use has risen half the way to any limit.
func surveyDue() bool {
	due := time.Since(monitor.surveyed) > surveyEvery
	note := func(r resource, g gauge, lowest *int64, left int64) {
		*lowest = min(*lowest, g.used)
		due = due || g.used-*lowest > max(min(left, g.free-g.reserve(r))/2, min(g.reserve(r)/16, smallWrite))
	}
	for r := range disk {
		g := monitor.gauge(r)
		for _, m := range monitor.meters {
			note(r, g, &monitor.lowest[r], m.quota.limit(r, g)-m.usage.of[r])
		}
	}
	for _, m := range monitor.meters {
		for i, v := range m.volumes {
			due = due || v.losingFiles()
			note(disk, diskGauge(v.path), &m.volumes[i].lowest, m.diskLimit-min(m.usage.written(v), v.lowest-v.start))
		}
	}
	return due
}

// checkDisk ends a command that is past its quota, and returns what it has just
// written while a disk is short and filling. It is charged the lesser of what it
// wrote and what the disk lost, so that rewriting a file alone costs nothing.
func (m *Meter) checkDisk(before usage) (wrote int64) {
	for i, v := range m.volumes {
		g := diskGauge(v.path)
		taken := min(m.usage.written(v), g.used-v.start)
		switch short := g.free < g.reserve(disk); {
		case short && g.used > v.lowest && taken > smallWrite:
			wrote = max(wrote, m.usage.written(v)-before.written(v))
		case !short && taken > m.diskLimit:
			m.end(disk.overLimit(m.diskLimit))
		}
		m.volumes[i].lowest, m.volumes[i].freeFiles = g.used, g.freeFiles
	}
	return wrote
}

// losingFiles reports whether a volume is short of inodes, and has lost more since the survey.
func (v volume) losingFiles() bool {
	g := diskGauge(v.path)
	return g.fewFiles && g.freeFiles < v.freeFiles
}

// hasManyNewFiles reports whether the command's folders have gained more than tidying up takes.
func (m *Meter) hasManyNewFiles() bool {
	left := 256
	for _, dir := range m.dirs {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrPermission) {
				left = -1 // it could hide any number there
			}
			if err != nil || left < 0 {
				return fs.SkipDir
			} else if info, err := entry.Info(); err == nil && changed(info).After(m.started) {
				left--
			}
			return nil
		})
	}
	return left < 0
}

// end gives no grace, and leaves to the supervisor what was started since the survey.
func (m *Meter) end(why string) {
	m.exceeded = cmp.Or(m.exceeded, why)
	for _, pid := range m.usage.pids {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // its group, if it leads one
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	m.stop()
}

// A task is a process as a survey found it.
type task struct {
	pid                     int
	threads, memory, shared int64
}

func (m *Meter) measure(children map[int][]task) (u usage) {
	tasks := slices.Clone(children[m.supervisor])
	var shared int64
	for i := 0; i < len(tasks); i++ {
		t := tasks[i]
		tasks = append(tasks, children[t.pid]...)
		delete(children, t.pid) // a reused ID could make a loop
		u.pids = append(u.pids, t.pid)
		u.of[processes] += t.threads
		u.of[memory] += t.memory
		shared += t.shared
	}
	m.refine(&u, shared)
	return u
}
