package history

import (
	"encoding/hex"
	"slices"
	"time"

	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// Change says who changed files and why.
type Change struct {
	Author  string // a mindset's name
	Subject string // the commit's message, which names the ticket
}

// No file says who wrote it, so a change's author is judged by what was running.
var (
	byOwner = Change{Author: "Owner", Subject: "Record edits made outside a turn"}
	// byEither covers a person's edits and a running command's, which look alike.
	byEither = Change{Author: "Owner or mindset", Subject: "Record changes made while a command ran"}
	// byUnknown covers a person's edits and a crashed turn's, which look alike.
	byUnknown = Change{Author: "justin", Subject: "Record changes found at start"}
)

// RevertingIdentity is the change that takes back what the owner has not accepted.
var RevertingIdentity = Change{Author: "justin", Subject: "Put back a name and role that the owner has not accepted"}

// longCall is how long a tool call has the files to itself. From then on they
// are looked at this often, so that it cannot replace a person's edit unseen.
const longCall = time.Second

// SweepSoon has people's edits to the workspace and the shared files committed.
// It returns at once, so a turn that changes no file never waits for a scan.
func (f *Folder) SweepSoon() {
	f.sweepDue.Store(true)
	f.store.shared.sweepDue.Store(true)
	f.store.wake.Raise()
}

// Mark is the start of a turn's changes.
type Mark struct{ at uint64 }

// Mark queues what people have changed, and returns the moment for [Folder.Changed].
func (f *Folder) Mark() Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recordUnclaimed()
	return Mark{f.store.clock.Add(1)}
}

// Begin comes before work that may change files, and queues what others have changed as its own commit.
// Each call needs one call of [Folder.End], however the work ends.
func (f *Folder) Begin() Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.record(f.presumedAuthor())
	f.writers++
	f.began = time.Now()
	f.store.wake.Raise()
	return Mark{f.store.clock.Add(1)}
}

// End queues a commit of what has changed by any means since [Folder.Begin],
// and returns what [Folder.Changed] does.
func (f *Folder) End(before Mark, by Change) []string {
	f.release(by)
	return f.Changed(before, by)
}

// During runs one tool call of a turn. A turn's calls share a commit, until
// someone else changes a file or [Folder.Changed] ends it.
func (f *Folder) During(by Change, call func()) {
	f.Begin()
	defer f.release(by)
	call()
}

func (f *Folder) release(by Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writers--
	f.collect(by)
}

// Changed queues a turn's commit. It returns the changed files that enter a prompt, such as "MEMORY.md"
// or, for one that was changed under the same author, "workspaces/USER.md".
func (f *Folder) Changed(since Mark, by Change) []string {
	f.mu.Lock()
	if f.openBy == by {
		f.queueOpen()
	}
	changed := f.touchedSince(since, "")
	f.mu.Unlock()

	shared := f.store.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return append(changed, shared.touchedSince(since, by.Author)...)
}

// presumedAuthor is who made the changes that no tool call has claimed.
func (f *Folder) presumedAuthor() Change {
	switch {
	case f.known == nil:
		return byUnknown
	case f.writers > 0:
		return byEither
	}
	return byOwner
}

// recordUnclaimed leaves changes alone while a call is young, as they are likely its own.
func (f *Folder) recordUnclaimed() {
	if f.writers == 0 || time.Since(f.began) >= longCall {
		f.record(f.presumedAuthor())
	}
}

// patrol queues people's edits if a sweep is due or a long call runs, and reports whether any call does.
func (f *Folder) patrol() (busy bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sweepDue.Swap(false) || f.writers > 0 && time.Since(f.began) >= longCall && f.changedAfterPause() {
		f.recordUnclaimed()
	}
	return f.writers > 0
}

// changedAfterPause doubles the pause of a file that keeps changing, so that a
// server's data file causes few commits. Markdown has no pause.
func (f *Folder) changedAfterPause() (changed bool) {
	for name, now := range f.scan(nil) {
		known := f.known[name]
		since := time.Since(known.changed)
		if known.stamp.SameFile(now.Stamp) || since < known.pause && !layout.IsMarkdown(name) {
			continue
		} else if since > known.pause+time.Minute {
			known.pause = 0
		}
		known.changed, known.pause = time.Now(), min(2*known.pause+longCall, 10*time.Minute)
		f.known[name], changed = known, true
	}
	return changed
}

// Digests stand for the content of files, by name. Unlike a [Mark], they mean
// the same to a later process.
type Digests map[string]string

// Digests covers the files that a mindset can put in a prompt without asking:
// its own, and the shared lists. They are as the last scan found them.
func (f *Folder) Digests() Digests {
	digests := Digests{}
	f.digest(digests, layout.EntersPrompt)
	f.store.shared.digest(digests, layout.IsList)
	return digests
}

func (f *Folder) digest(into Digests, wanted func(name string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.known == nil {
		f.record(byUnknown)
	}
	for name, file := range f.known {
		if wanted(name) {
			into[name] = hex.EncodeToString(file.digest[:])
		}
	}
}

// Since lists the files that were added, changed or deleted after before was taken.
func (d Digests) Since(before Digests) []string {
	return slices.Sorted(slices.Values(git.Differences(d, before)))
}
