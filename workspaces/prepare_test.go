package workspaces_test

import (
	"os"
	"testing"

	"justin/workspaces"
)

func TestAPreparedSetChangesNothingUntilItIsAccepted(t *testing.T) {
	w := newWorld(t)
	_, _, err := w.home.Prepare([]workspaces.Spec{{ID: "dev", Dir: "moved"}})
	w.must(err)
	w.write(memory, "- by hand\n")
	w.flush()
	w.equal(w.git("show", "HEAD:"+memory), "- by hand\n")
	if _, err := os.Stat(w.path("moved")); err == nil {
		t.Error("the new folder was made")
	}
}

func TestAPreparedSetIsJudgedAsAWhole(t *testing.T) {
	w := newWorld(t)
	w.workspace("tm-ada", "team/acme/members/ada")
	_, _, err := w.home.Prepare([]workspaces.Spec{{ID: "dev"}, {ID: "ops", Dir: "workspaces/dev/ops"}})
	w.refused(err, "overlaps the workspace of dev")

	opened, accept, err := w.home.Prepare([]workspaces.Spec{{ID: "ops", Dir: "workspaces/dev/ops"}})
	w.must(err)
	accept()
	w.must(opened[0].Seed("", ""))
	w.remember(opened[0], "a fact")
	w.holds(w.history("ops")[0].Diff, "+- a fact")
	w.history("tm-ada")
	_, err = w.home.History(t.Context(), "dev", 1)
	w.refused(err, "no mindset")
}
