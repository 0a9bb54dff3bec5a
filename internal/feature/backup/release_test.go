package backup_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/scheduler"
)

// The first release wrote this snapshot with one ticket in review, one waiting for it and one cut off.
func TestTheFirstReleasesSnapshotOpensWhole(t *testing.T) {
	old, err := os.ReadFile("testdata/first-release.json")
	if err != nil {
		t.Fatal(err)
	}
	j := restored(t, old)
	journaltest.Do(t, j, func(tx *journal.Tx) {
		for n, status := range map[forum.Number]chat.Status{1: chat.Review, 2: chat.Todo, 3: chat.Review} {
			if got := forum.Get(tx, n); got.Status != status || got.Plan != (forum.Plan{}) {
				t.Errorf("ticket %d is %#v", n, got)
			}
		}
		if n := len(scheduler.List(tx, journal.Owner)); n != 3 {
			t.Errorf("%d reminders", n)
		}
	})
	var before, after struct {
		Board            struct{ Tickets []map[string]any }
		Reminders, Names []map[string]any
	}
	if json.Unmarshal(old, &before) != nil || json.Unmarshal(export(t, j), &after) != nil || len(after.Board.Tickets) != 3 {
		t.Fatalf("the snapshots cannot be compared: %+v", after)
	}
	for i, ticket := range before.Board.Tickets {
		for _, key := range []string{"number", "title", "post", "opener", "after", "brief", "note", "reply", "created", "started"} {
			if got := after.Board.Tickets[i][key]; !reflect.DeepEqual(got, ticket[key]) {
				t.Errorf("ticket %d has the %s %v, not %v", i+1, key, got, ticket[key])
			}
		}
	}
	for i, reminder := range before.Reminders {
		reminder["number"] = float64(i + 1) // that release kept none, so they are given in order
	}
	if !reflect.DeepEqual(before.Reminders, after.Reminders) || !reflect.DeepEqual(before.Names, after.Names) {
		t.Errorf("the reminders or names have changed:\n%+v\n%+v", before, after)
	}
}
