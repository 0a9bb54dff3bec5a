package workspaces_test

import (
	"testing"

	"justin/workspaces"
)

func TestUndoFromASecondProcessChangesARoleThatIsHeld(t *testing.T) {
	w := newWorld(t)
	_, first := w.dev.Identity()
	w.write("workspaces/dev/IDENTITY.md", "- Role: Second\n")
	w.flush()
	commits, err := w.home.History(w.Context(), "dev", 1)
	w.must(err)

	release := w.dev.Hold()
	w.must(w.restart().undo(commits[0]))
	release()
	w.must(w.dev.RevertIdentity(func(p workspaces.Proposal) error {
		t.Errorf("the owner was asked about their own undo:\n%s", p.Diff)
		return nil
	}))
	_, role := w.dev.Identity()
	w.equal(role, first)
}
