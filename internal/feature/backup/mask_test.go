package backup_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/feature/backup"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/secret"
	"justin/scheduler"
)

const whole = `{"version":1,"journal":"J","team":[{"handle":"christopher","name":"Chris","role":"owner"},
	{"handle":"ann","name":"Ann","role":"member","identities":[{"Service":"telegram","User":"55555555"}]}],
	"board":{"highest":4,"tickets":[{"number":4,"title":"Host","brief":"Use pass<&>word","status":"blocked","created":"2026-01-01T00:00:00Z",
		"post":{"service":"discord","chat":"11111111","thread":"22222222","mindset":"sysadmin"}}]},
	"names":[{"account":"discord","key":"name:ops","value":"11111111"}],
	"reminders":[
		{"text":"Water","rule":{"cron":"0 9 * * 1","tz":"Europe/Berlin"},"place":{"service":"discord","chat":"33333333"}},
		{"text":"Stretch","rule":{"every":86400000000000,"tz":"UTC"},"place":{"service":"discord","chat":"33333333"}},
		{"text":"Renew","rule":{"cron":"0 9 * * 2","tz":"UTC"},"place":{"service":"discord","chat":"11111111"}}]}`

func TestMaskingTouchesOnlyWhatSomebodyWrote(t *testing.T) {
	j := restored(t, []byte(whole))
	var secrets secret.Redactor
	secrets.Add("pass<&>word", "Europe/Berlin", "11111111", "55555555", "86400000", "sysadmin", "telegram", "reminders", "christopher", "2026-01-01")
	data, err := backup.For(nil, j, secrets.Redact, nil).Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	want := export(t, restored(t, []byte(strings.Replace(whole, "pass<&>word", secret.Mask, 1))))
	if got := export(t, restored(t, data)); string(got) != string(want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASnapshotMaskedAsAWholeGivesBackWhatItCan(t *testing.T) {
	var secrets secret.Redactor
	secrets.Add("Europe/Berlin", "11111111", "55555555", "86400000", "2026-01-01")
	damaged := secrets.Redact(string(export(t, restored(t, []byte(whole)))))
	if json.Valid([]byte(damaged)) {
		t.Fatal("the mask in a number should have broken it")
	}
	j := journaltest.Open(t)
	zone, _ := time.LoadLocation("Asia/Tokyo")
	imported, err := backup.Import(j, []byte(damaged), zone)
	if err != nil || imported.Tickets != 1 || imported.Reminders != 1 {
		t.Fatalf("got %+v, %v", imported, err)
	}
	for _, loss := range []string{"now Asia/Tokyo", "ticket 4", `"Stretch"`, `"Renew"`, "Somebody's ID"} {
		if !strings.Contains(strings.Join(imported.Losses, "\n"), loss) {
			t.Errorf("%s is not among %q", loss, imported.Losses)
		}
	}
	journaltest.Do(t, j, func(tx *journal.Tx) {
		if r := scheduler.List(tx, journal.Owner); len(r) != 1 || r[0].Text != "Water" || r[0].Rule.Zone != "Asia/Tokyo" {
			t.Errorf("the reminders are %+v", r)
		}
		if post := tx.NextOutput(forum.Get(tx, 4).Conversation); !strings.Contains(post.Text, "Ticket 4** for sysadmin") {
			t.Errorf("the ticket's new post is %+v", post)
		}
	})
	if again := string(export(t, j)); strings.Contains(again, secret.Mask) {
		t.Errorf("a mask was taken for an ID:\n%s", again)
	}
}
