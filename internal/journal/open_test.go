package journal_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"justin/internal/journal"
)

func TestManyOpenANewOrAnOldJournalAtOnce(t *testing.T) {
	old, err := os.ReadFile("testdata/format-1.db")
	if err != nil {
		t.Fatal(err)
	}
	for round := range 20 {
		dir := t.TempDir()
		if round%4 == 0 {
			if err := os.WriteFile(filepath.Join(dir, "journal.db"), old, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var opening sync.WaitGroup
		for range 6 {
			opening.Go(func() {
				j, err := journal.Open(dir)
				if err == nil {
					err = j.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		opening.Wait()
	}
}
