package history_test

import (
	"fmt"
	"testing"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestAMindsetsHistoryHasTheSharedFactsUnlessItIsPrivate(t *testing.T) {
	w := hometest.New(t)
	w.Remember(w.Workspace("red", t.TempDir()), "fact of red")
	w.Remember(w.Workspace("tm-ada", "team/acme/members/ada"), "fact of ada")
	w.Must(w.RememberIn(workspaces.SharedMemory, "likes tea"))
	w.Flush()
	w.Holds(w.History("dev")[0].Diff, "+- likes tea")
	w.Holds(fmt.Sprint(w.History("red")), "+- likes tea")
	w.Lacks(fmt.Sprint(w.History("tm-ada")), "likes tea")
}
