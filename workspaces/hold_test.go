package workspaces_test

import (
	"testing"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestUndoFromASecondProcessChangesARoleThatIsHeld(t *testing.T) {
	w := hometest.New(t)
	_, first := w.Dev.Identity()
	w.Write("workspaces/dev/IDENTITY.md", "- Role: Second\n")
	w.Flush()
	commits, err := w.Home.History(w.Context(), "dev", 1)
	w.Must(err)

	release := w.Dev.Hold()
	w.Must(w.Restart().Undo(commits[0]))
	release()
	w.Must(w.Dev.RevertIdentity(func(p workspaces.Proposal) error {
		t.Errorf("the owner was asked about their own undo:\n%s", p.Diff)
		return nil
	}))
	_, role := w.Dev.Identity()
	w.Equal(role, first)
}

func TestAProposalIsAppliedAsItWasShown(t *testing.T) {
	w := hometest.New(t)
	skill, err := w.Home.Propose("", "skills/deploy/SKILL.md", "Use "+hometest.Secret)
	w.Must(err)
	w.Holds(skill.Diff, "+++ b/skills/deploy/SKILL.md", "+Use [secret]\n")
	w.Write("workspaces/USER.md", "the owner's own edit\n")
	for range 2 {
		w.Must(w.Home.Apply(skill, hometest.ByDev))
	}
	w.Flush()
	w.Equal(w.Git("show", "--format=%an", "--name-only"), "Dev\n\nskills/deploy/SKILL.md\n")

	soul, err := w.Home.Propose("dev", "SOUL.md", "Be bold.")
	w.Must(err)
	w.Write("workspaces/dev/SOUL.md", "Be careful.\n")
	w.Refused(w.Home.Apply(soul, hometest.ByDev), "has changed since")

	for _, name := range []string{"justin.yaml", ".env", "skills/a/../../.env", "workspaces/dev/SOUL.md"} {
		_, err := w.Home.Propose("", name, "x")
		w.Refused(err, "propose skills/NAME/SKILL.md")
	}
}
