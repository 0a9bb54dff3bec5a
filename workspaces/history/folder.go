package history

import (
	"crypto/sha256"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// maxCommitBytes bounds what one scan takes into memory. The rest waits for the next.
const maxCommitBytes = 32 << 20

// maxOpenBytes is the most of one scan that is held in memory until its turn ends.
const maxOpenBytes = 1 << 20

// Folder is a set of versioned files: a workspace, or the part of the home that all mindsets share.
type Folder struct {
	store  *Store
	dir    string
	layout layout.Layout
	repo   git.Repo
	prefix string // of the folder's paths in repo

	warnOnce sync.Once
	sweepDue atomic.Bool
	behind   atomic.Bool // a scan has left files for the next

	mu       sync.Mutex
	listings map[string]listing
	known    map[string]knownFile // as last queued; nil before the first scan
	touched  map[string]touch     // prompt files that mindsets have changed
	writers  int                  // tool calls and commands that may be changing files
	began    time.Time            // when the newest of them did
	open     git.Commit           // what openBy has changed, not yet queued
	openBy   Change
}

type knownFile struct {
	stamp   stamp.Stamp
	digest  [sha256.Size]byte
	kept    bool          // its content is meant for a commit
	omitted layout.Reason // why a commit does not hold all of it

	changed time.Time     // when a patrol last recorded it
	pause   time.Duration // how long from then patrols pass over it
}

type touch struct {
	at     uint64 // on the home's clock
	author string
}

// touch notes a mindset's change to a prompt file.
func (f *Folder) touch(name string, by Change) {
	if by != byOwner && by != byUnknown && layout.EntersPrompt(name) {
		f.touched[name] = touch{f.store.clock.Add(1), by.Author}
	}
}

// touchedSince lists the prompt files changed by author or, with none, by any mindset.
func (f *Folder) touchedSince(mark Mark, author string) []string {
	var names []string
	for name, t := range f.touched {
		if t.at > mark.at && (author == "" || t.author == author) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Edit changes files and queues that as a commit of its own.
func (f *Folder) Edit(by Change, do func(*os.Root) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recordUnclaimed()
	defer f.record(by)
	return f.store.disk.Edit(f.dir, do)
}

// record queues a commit of what differs from the last scan. The caller holds f.mu.
func (f *Folder) record(by Change) {
	if f.collect(by); f.openBy == by {
		f.queueOpen()
	}
}

func (f *Folder) queueOpen(following ...git.Commit) {
	if f.open.Files != nil {
		f.store.enqueue(f.repo, append([]git.Commit{f.open}, following...)...)
	}
	f.open, f.openBy = git.Commit{}, Change{}
}

// collect adds what differs from the last scan to the author's open commit. The
// content is taken now, so that the next author's changes cannot slip into it.
func (f *Folder) collect(by Change) {
	commit := f.store.NewCommit(by)
	if f.known == nil {
		f.known, f.touched = map[string]knownFile{}, map[string]touch{}
		commit.Gone = f.gone
	}
	found := f.scan(nil)
	for name := range f.known {
		if _, ok := found[name]; !ok && stamp.Of(f.dir+"/"+name).Regular() {
			f.known[name] = knownFile{} // it is now left out, and its last version stays
		} else if !ok {
			delete(f.known, name)
			commit.Files[f.prefix+name] = git.File{}
			f.touch(name, by)
		}
	}
	maps.DeleteFunc(found, func(name string, now sighting) bool { return f.known[name].stamp.VouchesFor(now.Stamp) })
	size, reverts := f.readChanged(found, by, commit.Files)
	if len(commit.Files) == 0 && commit.Gone == nil {
		return
	}
	if f.openBy == by && f.open.Files != nil {
		maps.Copy(f.open.Files, commit.Files)
	} else {
		f.queueOpen()
		f.open, f.openBy = commit, by
	}
	if size > maxOpenBytes || reverts != nil {
		f.queueOpen(reverts...)
	}
}

// readChanged puts in files those of the suspects that have changed. It returns how
// much it has read, and the commits that must directly follow theirs.
func (f *Folder) readChanged(suspects map[string]sighting, by Change, files map[string]git.File) (size int, reverts []git.Commit) {
	if len(suspects) == 0 {
		return 0, nil
	}
	root, errRoot := disk.OpenRoot(f.dir)
	if errRoot == nil {
		defer root.Close()
	}
	for name, now := range suspects {
		if size > maxCommitBytes && !layout.EntersPrompt(name) || size > 2*maxCommitBytes && strings.Contains(name, "/") {
			f.touch(name, by)
			f.behind.Store(true)
			continue
		}
		raw, err := "", errRoot
		if err == nil {
			raw, err = disk.Read(root, name, disk.MaxFileBytes)
		}
		size += len(raw)
		old := f.known[name]
		known := old
		known.stamp, known.digest = now.Stamp, sha256.Sum256([]byte(raw))
		if known.digest == old.digest && now.SameMode(old.stamp) {
			f.known[name] = known
			continue
		}
		f.touch(name, by)
		var file git.File
		if err == nil {
			file, known.omitted = f.version(name, raw, now.Stamp)
		} else {
			slog.Warn("a file is not versioned", "dir", f.dir, "error", err)
			if known.omitted = unreadable; errors.Is(err, disk.ErrTooLarge) {
				known.omitted = notSmallText
			}
		}
		if known.kept = file.Mode != "" && !now.watchOnly; known.kept {
			files[f.prefix+name] = file
			// No branch may end on an unaccepted role, or a restore would trust it.
			if accepted := f.store.identities.Accepted(f.dir+"/"+name, raw); accepted != raw {
				reverts = append(reverts, f.store.NewCommit(RevertingIdentity))
				reverts[0].Files[f.prefix+name], _ = f.version(name, accepted, now.Stamp)
			}
		}
		f.known[name] = known
	}
	return size, reverts
}

// gone finds the files that were deleted while justin was not running.
func (f *Folder) gone(tracked string) bool {
	name, ok := strings.CutPrefix(tracked, f.prefix)
	return ok && f.layout.Keeps(name) && stamp.Of(f.dir).Folder() && !stamp.Of(f.dir+"/"+name).Exists()
}

// Dir returns the folder's absolute path, with links resolved.
func (f *Folder) Dir() string { return f.dir }

// Private reports whether the folder is a team member's, with a repository of its own.
func (f *Folder) Private() bool { return f.repo.Dir != f.store.shared.repo.Dir }

// NewCommit returns a commit with no files yet.
func (s *Store) NewCommit(by Change) git.Commit {
	return git.Commit{Author: by.Author, Message: s.disk.Redact(by.Subject), Time: time.Now(), Files: map[string]git.File{}}
}
