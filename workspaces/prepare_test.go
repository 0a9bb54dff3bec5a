package workspaces_test

import (
	"os"
	"path/filepath"
	"testing"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestAPreparedSetChangesNothingUntilItIsAccepted(t *testing.T) {
	w := hometest.New(t)
	_, _, err := w.Home.Prepare([]workspaces.Spec{{ID: "dev", Dir: "moved"}})
	w.Must(err)
	w.Write(hometest.Memory, "- by hand\n")
	w.Flush()
	w.Equal(w.Git("show", "HEAD:"+hometest.Memory), "- by hand\n")
	if _, err := os.Stat(w.Path("moved")); err == nil {
		t.Error("the new folder was made")
	}
}

func TestAPreparedSetIsJudgedAsAWhole(t *testing.T) {
	w := hometest.New(t)
	w.Workspace("tm-ada", "team/acme/members/ada")
	_, _, err := w.Home.Prepare([]workspaces.Spec{{ID: "dev"}, {ID: "ops", Dir: "workspaces/dev/ops"}})
	w.Refused(err, "overlaps the workspace of dev")

	opened, accept, err := w.Home.Prepare([]workspaces.Spec{{ID: "ops", Dir: "workspaces/dev/ops"}})
	w.Must(err)
	accept()
	w.Must(opened[0].Seed("", ""))
	w.Remember(opened[0], "a fact")
	w.Holds(w.History("ops")[0].Diff, "+- a fact")
	w.History("tm-ada")
	_, err = w.Home.History(t.Context(), "dev", 1)
	w.Refused(err, "no mindset")
}

func TestLayoutsThatWouldExposeSomethingAreRefused(t *testing.T) {
	w := hometest.New(t)
	link := filepath.Join(t.TempDir(), "link")
	w.Must(os.Symlink(w.Home.Dir(), link))
	for dir, why := range map[string]string{
		filepath.Dir(w.Home.Dir()): "holds justin's home", ".": "holds justin's home", link: "holds justin's home",
		"state/x": "justin's own", ".git": "justin's own", "workspaces": "others rely on", "skills/x": "others rely on",
		"team/t/members": "others rely on", "workspaces/dev/sub": "overlaps the workspace of dev",
	} {
		_, err := w.Home.Workspace("ops", dir)
		w.Refused(err, why)
	}
}
