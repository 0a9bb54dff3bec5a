package workspaces

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A hold keeps a mindset from changing its name and role, which are in the
// others' prompts. The system does not say who wrote a file, so IDENTITY.md is
// the owner's word only while no mindset can write it. At other times a copy in
// state/ stands in for it, and the copy goes only once the file agrees with it.
// Its fields and the copy are guarded by [Home.edit].
type hold struct {
	holders int
	text    string // of the copy, in case it could not be saved
}

var byHold = Change{Author: "justin", Subject: "Put back a name and role that the owner has not accepted"}

// Hold comes before work that could write IDENTITY.md, and release after it.
// [Workspace.RevertIdentity] follows, also after a crash.
func (w *Workspace) Hold() (release func()) {
	h := w.home
	h.editing.Lock()
	defer h.editing.Unlock()
	text, held := w.acceptedIdentity()
	w.hold = hold{w.hold.holders + 1, text}
	if !held {
		if err := renameio.WriteFile(h.heldCopy(w.dir), []byte(text), 0o600); err != nil {
			slog.Warn("a role is held in memory only", "mindset", w.id, "error", err)
		}
	}
	return func() {
		h.editing.Lock()
		defer h.editing.Unlock()
		w.hold.holders--
	}
}

// RevertIdentity puts IDENTITY.md back if its name or role has changed under a
// hold. It first hands the change to offer, so that a crash cannot lose it.
func (w *Workspace) RevertIdentity(offer func(Proposal) error) error {
	h := w.home
	h.editing.Lock()
	accepted, held := w.acceptedIdentity()
	now := accepted
	if held {
		now = w.identityText()
	}
	h.editing.Unlock()
	if !held {
		return nil
	}
	if !h.sameIdentity(now, accepted) {
		err := offer(Proposal{Mindset: w.id, Name: identityFile, Content: h.plain(now), Base: digestOf(accepted),
			Diff: h.identityLines("- ", accepted) + h.identityLines("+ ", now)})
		if err == nil {
			err = w.change(byHold, w.putBackIdentity)
		}
		if err != nil {
			return err
		}
	}
	return h.edit(w.dir, func(*os.Root) error {
		if accepted, held := w.acceptedIdentity(); held && w.hold.holders == 0 && h.sameIdentity(accepted, w.identityText()) {
			return os.Remove(h.heldCopy(w.dir))
		}
		return nil
	})
}

func (a *area) putBackIdentity(root *os.Root) error {
	accepted, held := a.acceptedIdentity()
	if !held {
		return nil
	}
	// It may have become a link, or unreadable.
	if err := root.Remove(identityFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeAtomic(root, identityFile, accepted)
}

// acceptedIdentity returns IDENTITY.md as the owner last had it.
func (a *area) acceptedIdentity() (text string, held bool) {
	if saved, err := os.ReadFile(a.home.heldCopy(a.dir)); err == nil {
		return string(saved), true
	}
	if a.hold.holders > 0 {
		return a.hold.text, true
	}
	return a.identityText(), false
}

// acceptEdit lets a change that the owner has asked for through a hold, in any
// process, unless it was made to a name or role that they have not accepted.
func (h *Home) acceptEdit(dir, name, from, to string) error {
	saved, err := os.ReadFile(h.heldCopy(dir))
	if name != identityFile || err != nil || !h.sameIdentity(string(saved), from) {
		return nil //nolint:nilerr // without a copy there is no hold
	}
	return renameio.WriteFile(h.heldCopy(dir), []byte(to), 0o600)
}

func (h *Home) heldCopy(dir string) string {
	inHome, _ := filepath.Rel(h.dir, dir) // so that the home can be moved
	return filepath.Join(h.dir, "state", "identity-"+digestOf(inHome)[:16]+".md")
}
