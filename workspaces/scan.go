package workspaces

import (
	"log/slog"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"justin/internal/stamp"
)

const (
	// maxScanned bounds the files and folders of memory and skills that one area's scan looks at.
	maxScanned = 20_000
	// maxWorking does the same for working files. A folder with more than
	// maxWorkingInFolder is passed over, so that it cannot crowd out the others.
	maxWorking, maxWorkingInFolder = 2_000, 500
)

// maxAreaBytes bounds what a start reads of one area. Sparse or linked files cost
// a command nothing to make.
const maxAreaBytes = 1 << 30

// A listing is the part of a folder that the layout cares about.
type listing struct {
	stamp   stamp.Stamp
	names   []string
	working []string // looked at after all names, while there is room
	passed  int      // how many of those there was no room for
	leads   []string // of names, the skill file or else what may lead to one
	foreign bool     // the folder is a git repository or a Python environment
}

// A sighting is a file as a scan found it.
type sighting struct {
	stamp.Stamp
	// watchOnly is for a skill behind a link or in a foreign folder. It is
	// never committed, but it enters a prompt, so a change must be named.
	watchOnly bool
}

// scan finds the area's versioned files. Unless a folder has changed it costs
// one stat for each of them and their folders. The caller holds a.mu.
func (a *area) scan() map[string]sighting {
	a.reopen()
	found, size := make(map[string]sighting, len(a.known)), int64(0)
	listings := make(map[string]listing, len(a.listings))
	// Breadth first, so that a flood of files cannot hide the prompt's own.
	queue, later, room := []string{"."}, []string(nil), maxWorking
	for i := 0; len(queue)+len(later) > 0; i++ {
		if i == maxScanned && len(queue) > 0 {
			a.warnOnce.Do(func() {
				slog.Warn("too many notes and skill files to version them all", "dir", a.dir, "limit", maxScanned)
			})
			break
		}
		var name string
		kept := asFile | asFolder | working
		if len(queue) > 0 {
			name, kept, queue = queue[0], a.layout(queue[0]), queue[1:]
		} else {
			name, later = later[0], later[1:]
		}
		now := a.sight(name)
		now.watchOnly = now.watchOnly || found[path.Dir(name)].watchOnly
		switch {
		case now.Regular() && (now.watchOnly && !isSkillFile(name) || now.Size() > maxWorkingBytes && kept&working != 0):
		case now.Regular() && kept&asFile != 0:
			if n := min(now.Size(), maxFileBytes); size+n <= maxAreaBytes {
				found[name], size = now, size+n
			}
		case now.Folder() && (name == "." || kept&asFolder != 0):
			l := a.listings[name]
			if !l.stamp.VouchesFor(now.Stamp) || 0 < l.passed && l.passed <= room {
				l = a.list(name, now.Stamp)
			}
			if len(l.working) > room {
				l.working, l.passed = nil, len(l.working)
			}
			// A workspace that is itself a repository still has its memory kept.
			now.watchOnly = now.watchOnly || l.foreign && name != "."
			listings[name], found[name] = l, now
			if now.watchOnly {
				queue = append(queue, l.leads...)
			} else {
				queue, later = append(queue, l.names...), append(later, l.working...)
				room -= len(l.working)
			}
		}
	}
	a.listings = listings
	maps.DeleteFunc(found, func(_ string, s sighting) bool { return s.Folder() })
	return found
}

// sight follows a link only among skills, and only within the area.
func (a *area) sight(name string) sighting {
	abs := a.dir + "/" + name
	now := stamp.Of(abs)
	if now.Link() && amongSkills(name) && a.layout(name)&asFolder != 0 {
		target, _ := filepath.EvalSymlinks(abs)
		if _, ok := within(a.dir, target); ok {
			return sighting{stamp.Of(target), true}
		}
	}
	return sighting{Stamp: now}
}

func (a *area) list(dir string, now stamp.Stamp) listing {
	entries, err := readFolder(a.dir, dir)
	if err != nil {
		return a.listings[dir] // a folder that cannot be read has not been emptied
	}
	l := listing{stamp: now}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		l.foreign = l.foreign || entry.Name() == ".git" || entry.Name() == "pyvenv.cfg"
		switch kept := a.layout(name); {
		case kept == ignored:
			continue
		case kept&working != 0 && (kept&amongNotes == 0 || !entry.IsDir()):
			l.working = append(l.working, name)
		case entersPrompt(name):
			l.names = slices.Insert(l.names, 0, name)
		default:
			l.names = append(l.names, name)
		}
		if amongSkills(name) && !entry.Type().IsRegular() {
			l.leads = append(l.leads, name)
		}
	}
	if l.foreign || len(l.working) > maxWorkingInFolder {
		l.working = nil
	}
	if i := slices.IndexFunc(l.names, isSkillFile); i >= 0 && path.Base(dir) != "skills" {
		l.leads = []string{l.names[i]}
	}
	return l
}
