package workspaces

import (
	"slices"
	"time"

	"justin/internal/stamp"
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

// longCall is how long a tool call has the files to itself. From then on they
// are looked at this often, so that it cannot replace a person's edit unseen.
const longCall = time.Second

// SweepSoon has people's edits to the workspace and the shared files committed.
// It returns at once, so a turn that changes no file never waits for a scan.
func (w *Workspace) SweepSoon() {
	w.sweepDue.Store(true)
	w.home.shared.sweepDue.Store(true)
	w.home.wake.raise()
}

// Mark is the start of a turn's changes.
type Mark struct{ at uint64 }

// Mark queues what people have changed, and returns the moment for [Workspace.Changed].
func (w *Workspace) Mark() Mark {
	w.sweep()
	return Mark{w.home.clock.Add(1)}
}

// Begin comes before work that may change files, and queues what others have changed as its own commit.
// Each call needs one call of [Workspace.End], however the work ends.
func (w *Workspace) Begin() Mark {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record(w.presumedAuthor())
	w.writers++
	w.began = time.Now()
	w.home.wake.raise()
	return Mark{w.home.clock.Add(1)}
}

// End queues a commit of what has changed by any means since [Workspace.Begin],
// and returns what [Workspace.Changed] does.
func (w *Workspace) End(before Mark, by Change) []string {
	w.release(by)
	return w.Changed(before, by)
}

// During runs one tool call of a turn. A turn's calls share a commit, until
// someone else changes a file or [Workspace.Changed] ends it.
func (w *Workspace) During(by Change, call func()) {
	w.Begin()
	defer w.release(by)
	call()
}

func (a *area) release(by Change) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writers--
	a.collect(by)
}

// Changed queues a turn's commit. It returns the changed files that enter a prompt, such as "MEMORY.md"
// or, for one that [Home.Amend] changed under the same author, "workspaces/USER.md".
func (w *Workspace) Changed(since Mark, by Change) []string {
	w.mu.Lock()
	if w.openBy == by {
		w.queueOpen()
	}
	changed := w.touchedSince(since, "")
	w.mu.Unlock()

	shared := w.home.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return append(changed, shared.touchedSince(since, by.Author)...)
}

// presumedAuthor is who made the changes that no tool call has claimed.
func (a *area) presumedAuthor() Change {
	switch {
	case a.known == nil:
		return byUnknown
	case a.writers > 0:
		return byEither
	}
	return byOwner
}

// sweep queues people's edits.
func (a *area) sweep() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noticeOwner()
}

// noticeOwner leaves changes alone while a call is young, as they are likely its own.
func (a *area) noticeOwner() {
	if a.writers == 0 || time.Since(a.began) >= longCall {
		a.record(a.presumedAuthor())
	}
}

// patrol queues the changes to markdown while a long call runs, and reports
// whether any call does. A log that a server keeps writing causes no commit.
func (a *area) patrol() (busy bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.writers == 0 {
		return false
	}
	changed := func(name string) bool {
		now, known := stamp.OfTarget(a.dir+"/"+name), a.known[name].stamp
		return known != now && !known.SameFile(now)
	}
	for name := range a.known {
		if isMarkdown(name) && changed(name) {
			a.noticeOwner()
			return true
		}
	}
	if slices.ContainsFunc(promptNames, changed) {
		a.noticeOwner()
	}
	return true
}
