package history

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"justin/internal/disk"
	"justin/internal/paths"
	"justin/internal/stamp"
	"justin/workspaces/internal/layout"
)

const (
	// maxScanned bounds the files and folders of memory and skills that one scan looks at.
	maxScanned = 20_000
	// maxWorking does the same for working files. A folder with more than
	// maxWorkingInFolder is passed over, so that it cannot crowd out the others.
	maxWorking, maxWorkingInFolder = 2_000, 500
	// maxWorkingBytes bounds a working file that is versioned.
	maxWorkingBytes = 256 << 10
)

// maxFolderBytes bounds what a start reads of one workspace. Sparse or linked files cost
// a command nothing to make.
const maxFolderBytes = 1 << 30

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

// scan finds the versioned files. Unless a folder has changed it costs one stat
// for each of them and their folders. Given omit, it lists every folder afresh
// and reports all that it passes over. The caller holds f.mu.
func (f *Folder) scan(omit omitFunc) map[string]sighting {
	disk.Reopen(f.dir)
	found, size := make(map[string]sighting, len(f.known)), int64(0)
	listings := make(map[string]listing, len(f.listings))
	// Breadth first, so that a flood of files cannot hide the prompt's own.
	queue, later, room := []string{"."}, []string(nil), maxWorking
	for i := 0; len(queue)+len(later) > 0; i++ {
		if i == maxScanned && len(queue) > 0 {
			f.warnOnce.Do(func() {
				slog.Warn("too many notes and skill files to version them all", "dir", f.dir, "limit", maxScanned)
			})
			omit.all(layout.TooMany, append(queue, later...)...)
			break
		}
		var name string
		working := len(queue) == 0
		if working {
			name, later = later[0], later[1:]
		} else {
			name, queue = queue[0], queue[1:]
		}
		now := f.sight(name)
		if found[path.Dir(name)].watchOnly {
			now.watchOnly = true
		} else if now.watchOnly || now.Exists() && !now.Regular() && !now.Folder() {
			omit.all(special, name)
		}
		switch n := min(now.Size(), disk.MaxFileBytes); {
		case now.Folder():
			l := f.listings[name]
			if now.watchOnly && !l.stamp.VouchesFor(now.Stamp) {
				l = f.list(name, now.Stamp, 0, nil)
			} else if !now.watchOnly && (omit != nil || !l.stamp.VouchesFor(now.Stamp) || len(l.working) > room || 0 < l.passed && l.passed <= room) {
				l = f.list(name, now.Stamp, room, omit)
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
		case !now.Regular() || now.watchOnly && !layout.IsSkillFile(name):
		case working && n > maxWorkingBytes:
			omit.all(notSmallText, name)
		case size+n > maxFolderBytes:
			omit.all(layout.TooMany, name)
		default:
			found[name], size = now, size+n
		}
	}
	f.listings = listings
	maps.DeleteFunc(found, func(_ string, s sighting) bool { return s.Folder() })
	return found
}

// Document is a versioned markdown file, for a search index.
type Document struct {
	Name   string // within the workspace or the home
	Stamp  string // differs whenever the file may
	folder *Folder
}

// Text returns the whole file, redacted.
func (d Document) Text() (string, error) {
	raw, err := disk.ReadIn(d.folder.dir, d.Name)
	return d.folder.store.disk.Plain(raw), err
}

// Markdown lists the versioned markdown by name.
func (f *Folder) Markdown() (documents []Document) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := f.scan(nil)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if layout.IsMarkdown(name) {
			documents = append(documents, Document{name, fmt.Sprint(found[name].Stamp), f})
		}
	}
	return documents
}

// sight follows a link only among skills, and only within the workspace.
func (f *Folder) sight(name string) sighting {
	abs := f.dir + "/" + name
	now := stamp.Of(abs)
	if now.Link() && layout.AmongSkills(name) {
		if target, _ := filepath.EvalSymlinks(abs); paths.Holds(f.dir, target) {
			return sighting{stamp.Of(target), true}
		}
	}
	return sighting{Stamp: now}
}

// list takes all of a folder's working files, or none if they are more than room.
func (f *Folder) list(dir string, now stamp.Stamp, room int, omit omitFunc) listing {
	entries, err := f.readDir(dir)
	if err != nil {
		omit.all(unreadable, dir)
		return f.listings[dir] // a folder that cannot be read has not been emptied
	}
	l := listing{stamp: now}
	l.foreign = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || e.Name() == "pyvenv.cfg" })
	if l.foreign && dir != "." {
		omit.all(foreign, dir)
		omit = nil
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch rule := f.layout(name, entry.IsDir()); {
		case rule.Omit != "":
			omit.all(rule.Omit, name)
			continue
		case rule.Working && l.foreign:
			omit.all(foreign, name)
		case rule.Working:
			l.working = append(l.working, name)
		case layout.EntersPrompt(name):
			l.names = slices.Insert(l.names, 0, name)
		default:
			l.names = append(l.names, name)
		}
		if layout.AmongSkills(name) && !entry.Type().IsRegular() {
			l.leads = append(l.leads, name)
		}
	}
	if n := len(l.working); n > min(room, maxWorkingInFolder) {
		omit.all(layout.TooMany, l.working...)
		if l.working = nil; n <= maxWorkingInFolder {
			l.passed = n
		}
	}
	if i := slices.IndexFunc(l.names, layout.IsSkillFile); i >= 0 && path.Base(dir) != "skills" {
		l.leads = []string{l.names[i]}
	}
	return l
}

func (f *Folder) readDir(name string) ([]fs.DirEntry, error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return disk.ReadDir(root, name)
}
