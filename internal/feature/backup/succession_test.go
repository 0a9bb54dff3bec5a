package backup_test

import (
	"errors"
	"testing"
	"time"

	"justin/internal/feature/backup"
	"justin/internal/journal/journaltest"
)

const oneReminder = `{"version":1,"reminders":[{"text":"Water","rule":{"cron":"0 9 * * 1","tz":"UTC"},"place":{"service":"discord","chat":"3"}}]}`

func TestALostJournalIsNoticedEvenIfItHadNoTicket(t *testing.T) {
	poorer := func(previous, next []byte) bool { return backup.For(nil, nil, nil, nil).Compare(previous, next).Poorer }
	reminding, empty := export(t, restored(t, []byte(oneReminder))), export(t, journaltest.Open(t))
	if !poorer(reminding, empty) {
		t.Error("a new journal took the place of one with a reminder, unnoticed")
	}
	if poorer(empty, reminding) || poorer(reminding, export(t, restored(t, reminding))) {
		t.Error("an empty journal, or one that was restored, was taken for lost")
	}
}

func TestOnlyTheSameSnapshotCanBeImportedAgain(t *testing.T) {
	j := restored(t, []byte(oneReminder))
	if _, err := backup.Import(j, []byte(oneReminder), time.UTC); !errors.Is(err, backup.ErrRestored) {
		t.Errorf("the same snapshot: %v", err)
	}
	if _, err := backup.Import(j, []byte(whole), time.UTC); err == nil || errors.Is(err, backup.ErrRestored) {
		t.Errorf("another snapshot passed for the one imported: %v", err)
	}
}
