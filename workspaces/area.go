package workspaces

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

	"justin/internal/stamp"
	"justin/workspaces/internal/git"
)

// maxCommitBytes bounds what one scan takes into memory. The rest waits for the next.
const maxCommitBytes = 32 << 20

// maxOpenBytes is the most of one scan that is held in memory until its turn ends.
const maxOpenBytes = 1 << 20

// An area is a folder whose files are versioned: a workspace, or the part of
// the home that all mindsets share.
type area struct {
	home   *Home
	dir    string
	layout layout
	repo   git.Repo
	prefix string // of the area's paths in repo

	hold     hold
	prompts  sync.Map // of name to cachedPrompt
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
	by      Change // who gave it this content
	kept    bool   // its content is meant for a commit
	omitted Reason // why a commit does not hold all of it
}

type touch struct {
	at     uint64 // on the home's clock
	author string
}

// touchedSince lists the prompt files changed by author or, with none, by any mindset.
func (a *area) touchedSince(mark Mark, author string) []string {
	var names []string
	for name, t := range a.touched {
		if t.at > mark.at && (author == "" || t.author == author) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// change edits files and queues that as a commit of its own.
func (a *area) change(by Change, do func(*os.Root) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noticeOwner()
	defer a.record(by)
	return a.home.edit(a.dir, do)
}

// record queues a commit of what differs from the last scan. The caller holds a.mu.
func (a *area) record(by Change) {
	if a.collect(by); a.openBy == by {
		a.queueOpen()
	}
}

func (a *area) queueOpen() {
	if a.open.Files != nil {
		a.home.enqueue(a.repo, a.open)
	}
	a.open, a.openBy = git.Commit{}, Change{}
}

// collect adds what differs from the last scan to the author's open commit. The
// content is taken now, so that the next author's changes cannot slip into it.
func (a *area) collect(by Change) {
	commit := a.home.newCommit(by)
	if a.known == nil {
		a.known, a.touched = map[string]knownFile{}, map[string]touch{}
		commit.Gone = a.gone
	}
	note := func(name string) {
		if by != byOwner && by != byUnknown && entersPrompt(name) {
			a.touched[name] = touch{a.home.clock.Add(1), by.Author}
		}
	}
	found, size := a.scan(), 0
	for name := range a.known {
		if _, ok := found[name]; !ok && !stamp.Of(a.dir+"/"+name).Regular() {
			delete(a.known, name)
			commit.Files[a.prefix+name] = git.File{}
			note(name)
		}
	}
	for name, now := range found {
		old := a.known[name]
		if old.stamp.VouchesFor(now.Stamp) {
			continue
		} else if size > maxCommitBytes && !entersPrompt(name) || size > 2*maxCommitBytes && strings.Contains(name, "/") {
			note(name)
			a.behind.Store(true)
			continue
		}
		raw, err := a.read(name)
		size += len(raw)
		digest := sha256.Sum256([]byte(raw))
		known := knownFile{now.Stamp, digest, old.by, old.kept, old.omitted}
		if digest == old.digest && now.SameMode(old.stamp) {
			a.known[name] = known
			continue
		}
		known.by, known.kept = by, false
		note(name)
		var file git.File
		if err == nil {
			file, known.omitted = a.version(name, raw, now.Stamp)
		} else {
			slog.Warn("a file is not versioned", "dir", a.dir, "error", err)
			if known.omitted = unreadable; errors.Is(err, ErrTooLarge) {
				known.omitted = notSmallText
			}
		}
		if file.Mode != "" && !now.watchOnly {
			commit.Files[a.prefix+name] = file
			known.kept = true
		}
		a.known[name] = known
	}
	if len(commit.Files) == 0 && commit.Gone == nil {
		return
	}
	if a.openBy == by && a.open.Files != nil {
		maps.Copy(a.open.Files, commit.Files)
	} else {
		a.queueOpen()
		a.open, a.openBy = commit, by
	}
	if size > maxOpenBytes {
		a.queueOpen()
	}
}

// gone finds the files that were deleted while justin was not running.
func (a *area) gone(tracked string) bool {
	name, ok := strings.CutPrefix(tracked, a.prefix)
	return ok && a.layout(name)&asFile != 0 && stamp.Of(a.dir).Folder() && !stamp.Of(a.dir+"/"+name).Exists()
}

func (a *area) read(name string) (string, error) { return readIn(a.dir, name) }

func (h *Home) newCommit(by Change) git.Commit {
	return git.Commit{Author: by.Author, Message: h.redact(by.Subject), Time: time.Now(), Files: map[string]git.File{}}
}
