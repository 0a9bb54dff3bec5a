package workspaces

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"justin/internal/disk"
	"justin/workspaces/internal/layout"
)

// Proposal is a change to a skill or a personality that awaits the owner's
// approval. It can be stored as JSON until then.
type Proposal struct {
	Mindset string `json:"mindset,omitempty"` // whose file it is; empty for a shared one
	Name    string `json:"name"`
	Content string `json:"content"`
	Base    string `json:"base"` // a digest of the file that Diff starts from
	Diff    string `json:"diff"` // unified
}

// Propose describes writing content to a file, and changes nothing. With no
// mindset the name is skills/NAME/FILE, workspaces/SOUL.md or
// workspaces/USER.md; with one it is SOUL.md, IDENTITY.md or AGENTS.md.
func (h *Home) Propose(mindset, name, content string) (Proposal, error) {
	a, err := h.proposable(mindset, name)
	if err != nil {
		return Proposal{}, err
	}
	raw, err := a.readOrEmpty(name)
	if err != nil {
		return Proposal{}, err
	}
	// A diff from a role that the mindset has just written would hide that role.
	if name == layout.IdentityFile {
		h.disk.Editing.Lock()
		accepted := a.acceptedIdentity()
		h.disk.Editing.Unlock()
		if !h.sameIdentity(raw, accepted) {
			return Proposal{}, errors.New("the name or role in that file was changed without the owner, who will be asked about that first")
		}
	}
	content = strings.TrimRight(h.disk.Plain(content), "\n") + "\n"
	// Reading a skill shows its body alone, so a revision of it comes without the front matter.
	if layout.IsSkillFile(name) && frontMatter(content) == "" {
		content = frontMatter(h.disk.Plain(raw)) + content
	}
	label := path.Join(mindset, name)
	changes := diff.Diff("a/"+label, []byte(h.disk.Plain(raw)), "b/"+label, []byte(content))
	if len(changes) == 0 {
		return Proposal{}, fmt.Errorf("%s already reads that way", label)
	}
	return Proposal{mindset, name, content, digestOf(raw), string(changes)}, nil
}

// Apply writes an approved proposal as a commit of its own. It refuses if the
// file is no longer the one that the owner saw, and is safe to repeat.
func (h *Home) Apply(p Proposal, by Change) error {
	a, err := h.proposable(p.Mindset, p.Name)
	if err != nil {
		return err
	}
	return a.Edit(by, func(root *os.Root) error {
		var old string
		err := disk.Rewrite(root, p.Name, func(raw string) (string, error) {
			if raw != p.Content && digestOf(raw) != p.Base {
				return "", fmt.Errorf("%s has changed since this was proposed; propose it again", p.Name)
			}
			old = raw
			return p.Content, nil
		})
		if err != nil {
			return err
		}
		return heldIdentities{h}.Accept(path.Join(a.dir, p.Name), old, p.Content)
	})
}

func (h *Home) proposable(mindset, name string) (*area, error) {
	a, err := h.areaOf(mindset)
	isSkill := strings.HasPrefix(name, "skills/") && strings.Count(name, "/") > 1
	switch {
	case err != nil:
		return nil, err
	case mindset != "" && !slices.Contains([]string{"SOUL.md", layout.IdentityFile, "AGENTS.md"}, name):
		return nil, errors.New("for a mindset, propose SOUL.md, IDENTITY.md or AGENTS.md")
	case mindset == "" && !isSkill && name != layout.SharedSoul && name != layout.SharedUser, name != path.Clean(name):
		return nil, fmt.Errorf("propose skills/NAME/SKILL.md or another file of a skill, %s or %s", layout.SharedSoul, layout.SharedUser)
	case !h.disk.MayWrite(a.dir, name):
		return nil, fmt.Errorf("%s is hidden, a link or a folder; name a regular file", name)
	}
	return a, nil
}

// frontMatter returns the block between two lines of dashes with which a text starts, if any.
func frontMatter(text string) string {
	rest, opens := strings.CutPrefix(text, "---\n")
	if _, body, closes := strings.Cut(rest, "\n---\n"); opens && closes {
		return strings.TrimSuffix(text, body)
	}
	return ""
}

func digestOf(content string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(disk.Decode(content))))
}
