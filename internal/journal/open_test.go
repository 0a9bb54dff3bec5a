package journal_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"justin/internal/journal"
)

func TestManyOpenANewOrAnOldJournalAtOnce(t *testing.T) {
	old, err := os.ReadFile("testdata/format-1.db")
	if err != nil {
		t.Fatal(err)
	}
	for round := range 60 {
		dir := t.TempDir()
		if round%10 == 0 {
			if err := os.WriteFile(filepath.Join(dir, "journal.db"), old, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var opening sync.WaitGroup
		for i := range 4 {
			opening.Go(func() {
				time.Sleep(time.Duration(i*round) * 10 * time.Microsecond) // so that they meet at different steps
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
