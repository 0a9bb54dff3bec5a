package workspaces

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/lazy"
	"justin/internal/text/clip"
	"justin/workspaces/history"
	"justin/workspaces/internal/layout"
)

// maxRoleRunes keeps a role short: it is in every other mindset's prompt.
const maxRoleRunes = 140

// Identity returns the name and the one-line role that IDENTITY.md gives.
// Either is empty if the file does not say. A change that a mindset may have
// made does not show: see [Workspace.Hold].
func (w *Workspace) Identity() (name, role string) {
	w.home.disk.Editing.Lock()
	defer w.home.disk.Editing.Unlock()
	// Each turn asks this of every mindset.
	if text := w.home.disk.Plain(w.acceptedIdentity()); text != w.identity.text {
		w.identity = parseIdentity(text)
	}
	return w.identity.name, w.identity.role
}

// An identity is what the text of an IDENTITY.md says.
type identity struct{ text, name, role string }

func (h *Home) identityLines(prefix, raw string) string {
	id := parseIdentity(h.disk.Plain(raw))
	return prefix + "Name: " + id.name + "\n" + prefix + "Role: " + id.role + "\n"
}

func (h *Home) sameIdentity(a, b string) bool {
	return a == b || h.identityLines("", a) == h.identityLines("", b)
}

var (
	// label matches the start of a field that counts: after any number or emoji, and with any sign for its colon, or none.
	label       = lazy.Regexp(`(?i)^\PL*(name|role|purpose|description|creature|theme|vibe)[_ ]*(?:[:=|–—]|-+ |$)`)
	htmlComment = lazy.Regexp(`(?s)<!--.*?-->`)
)

// parseIdentity prefers fields, as in "- **Name:** Ada", and falls back on the
// first heading and the first sentence of prose.
func parseIdentity(text string) identity {
	decoration := strings.NewReplacer("*", "", "`", "", "\u200b", "", "\t", " ", "\u00a0", " ", "\u202f", " ", "\u3000", " ", "：", ":")
	var heading, prose, pending string
	fields := map[string]string{}
	shown := htmlComment().ReplaceAllString(strings.TrimSpace(clip.End(text, MaxPromptBytes)), "")
	for line := range strings.Lines(decoration.Replace(shown)) {
		bare := strings.Trim(line, "#>-+•–—|_ \n")
		key, value, isField := strings.Cut(label().ReplaceAllString(bare, "$1: ")+" ", ": ")
		key, value = strings.ToLower(strings.Trim(key, "_ ")), strings.Trim(value, "_ \"“”„«»")
		switch {
		case bare == "" || isPlaceholder(bare):
		case isField && len(key) < 20 && strings.Count(key, " ") < 2:
			pending = key
			if value != "" && !isPlaceholder(value) {
				fields[key], pending = cmp.Or(fields[key], value), ""
			}
		case strings.HasPrefix(line, "#"):
			pending = ""
			if heading == "" && len(fields) == 0 && !strings.HasPrefix(key, "identity") {
				heading = bare
			}
		case slices.Contains([]string{"name", "role", "purpose", "description"}, pending): // a value below its label
			fields[pending], pending = cmp.Or(fields[pending], bare), ""
		case prose == "" && !strings.HasPrefix(line, "_"):
			prose = bare
		}
	}
	role := cmp.Or(fields["role"], fields["purpose"], fields["description"], fields["creature"], fields["theme"], fields["vibe"])
	if _, isForm := fields["name"]; role == "" && (isForm || !strings.Contains(text, "Name:")) {
		role, _, _ = strings.Cut(prose, ". ")
	}
	return identity{text, clip.Runes(cmp.Or(fields["name"], fields["identity"], heading), 60), clip.Runes(role, maxRoleRunes)}
}

// isPlaceholder matches the hints in a form that nobody has filled in.
func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "(") || strings.HasPrefix(text, "<!--")
}

// A hold keeps a mindset from changing its name and role, which are in the
// others' prompts. The system does not say who wrote a file, so IDENTITY.md is
// the owner's word only while no mindset can write it. At other times a copy in
// state/ stands in for it, and the copy goes only once the file agrees with it.
// The copy is guarded by [homedir.Home.Edit].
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
	text, held := w.heldIdentity()
	if !held {
		text = w.identityOnDisk()
		if err := disk.Save(h.heldCopy(w.dir), text); err != nil {
			slog.Warn("a role is held in memory only", "mindset", w.id, "error", err)
		}
	}
	w.hold = hold{w.hold.holders + 1, text}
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
	accepted, held := w.heldIdentity()
	if !held {
		h.disk.Editing.Unlock()
		return nil
	}
	now := w.identityOnDisk()
	h.disk.Editing.Unlock()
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
		if accepted, held := w.heldIdentity(); held && w.hold.holders == 0 && h.sameIdentity(accepted, w.identityOnDisk()) {
			return os.Remove(h.heldCopy(w.dir))
		}
		return nil
	})
}

func (a *area) putBackIdentity(root *os.Root) error {
	accepted, held := a.heldIdentity()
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
func (a *area) acceptedIdentity() string {
	raw, held := a.heldIdentity()
	if !held {
		raw, _ = a.identityFile.read(a.dir, layout.IdentityFile) // the prompt reports a fault
	}
	return raw
}

// heldIdentity returns what stands in for IDENTITY.md, if anything does.
func (a *area) heldIdentity() (raw string, held bool) {
	if saved, err := os.ReadFile(a.home.heldCopy(a.dir)); err == nil {
		return string(saved), true
	}
	return a.hold.text, a.hold.holders > 0
}

// identityOnDisk takes a link, or a file that cannot be read, for an empty one.
// It trusts no stamp, which a write through a memory mapping can leave as it was.
func (a *area) identityOnDisk() string {
	raw, _ := new(cachedFile).read(a.dir, layout.IdentityFile)
	return raw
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
	return disk.Save(h.heldCopy(filepath.Dir(file)), to)
}

func (h *Home) heldCopy(dir string) string {
	inHome, _ := filepath.Rel(h.Dir(), dir) // so that the home can be moved
	return filepath.Join(h.Dir(), "state", "identity-"+digestOf(inHome)[:16]+".md")
}
