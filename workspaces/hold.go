package workspaces

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"justin/workspaces/history"
	"justin/workspaces/internal/disk"
	"justin/workspaces/internal/layout"
)

// A hold keeps a mindset from changing its name and role, which are in the
// others' prompts. The system does not say who wrote a file, so IDENTITY.md is
// the owner's word only while no mindset can write it. At other times a copy in
// state/ stands in for it, and the copy goes only once the file agrees with it.
// Its fields and the copy are guarded by [disk.Home.Edit].
type hold struct {
	holders int
	text    string // of the copy, in case it could not be saved
}

// Hold comes before work that could write IDENTITY.md, and release after it.
// [Workspace.RevertIdentity] follows, also after a crash.
func (w *Workspace) Hold() (release func()) {
	h := w.home
	h.disk.Editing.Lock()
	defer h.disk.Editing.Unlock()
	text, held := w.acceptedIdentity()
	w.hold = hold{w.hold.holders + 1, text}
	if !held {
		if err := renameio.WriteFile(h.heldCopy(w.dir), []byte(text), 0o600); err != nil {
			slog.Warn("a role is held in memory only", "mindset", w.id, "error", err)
		}
	}
	return func() {
		h.disk.Editing.Lock()
		defer h.disk.Editing.Unlock()
		w.hold.holders--
	}
}

// RevertIdentity puts IDENTITY.md back if its name or role has changed under a
// hold. It first hands the change to offer, so that a crash cannot lose it.
func (w *Workspace) RevertIdentity(offer func(Proposal) error) error {
	h := w.home
	h.disk.Editing.Lock()
	accepted, held := w.acceptedIdentity()
	now := w.identityText()
	h.disk.Editing.Unlock()
	if !held {
		return nil
	}
	if !h.sameIdentity(now, accepted) {
		err := offer(Proposal{Mindset: w.id, Name: layout.IdentityFile, Content: h.disk.Plain(now), Base: digestOf(accepted),
			Diff: h.identityLines("- ", accepted) + h.identityLines("+ ", now)})
		if err == nil {
			err = w.Edit(history.RevertingIdentity, w.putBackIdentity)
		}
		if err != nil {
			return err
		}
	}
	return h.disk.Edit(w.dir, func(*os.Root) error {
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
	if err := root.Remove(layout.IdentityFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Write(root, layout.IdentityFile, accepted)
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

// heldIdentities shows the history the holds of every process.
type heldIdentities struct{ *Home }

func (h heldIdentities) saved(file string) (text string, held bool) {
	if filepath.Base(file) != layout.IdentityFile {
		return "", false
	}
	saved, err := os.ReadFile(h.heldCopy(filepath.Dir(file)))
	return string(saved), err == nil
}

func (h heldIdentities) Accepted(file, content string) string {
	if saved, held := h.saved(file); held && !h.sameIdentity(saved, content) {
		return saved
	}
	return content
}

// Accept lets the change through a hold, unless it was made to a name or role that the owner has not accepted.
func (h heldIdentities) Accept(file, from, to string) error {
	if saved, held := h.saved(file); !held || !h.sameIdentity(saved, from) {
		return nil
	}
	return renameio.WriteFile(h.heldCopy(filepath.Dir(file)), []byte(to), 0o600)
}

func (h *Home) heldCopy(dir string) string {
	inHome, _ := filepath.Rel(h.Dir(), dir) // so that the home can be moved
	return filepath.Join(h.Dir(), "state", "identity-"+digestOf(inHome)[:16]+".md")
}
