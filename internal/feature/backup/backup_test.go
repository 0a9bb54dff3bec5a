package backup_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/backup"
	"justin/internal/feature/github"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model/modeltest"
	"justin/scheduler"
)

func export(t *testing.T, j *journal.Journal) []byte {
	t.Helper()
	data, err := backup.Export(j)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestNothingOfAMembersIsInASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
			if r.Asked("my rash") && len(r.Results()) == 0 {
				return modeltest.Use("remind", modeltest.Args{"text": "Ointment", "in": "9d"}).
					And("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Reset the router", "body": "It hangs."})
			}
			return modeltest.Say("Noted.")
		})
		dm := w.Chat.DM(w.Chat.Allow("Ann"))
		w.Start()
		dm.Say("About my rash, and the router")
		w.Ticket(1).Tagged(chat.Review)
		w.WaitIdle()
		data := export(t, w.Journal)
		if !bytes.Contains(data, []byte("Reset the router")) {
			t.Errorf("the shared ticket is missing:\n%s", data)
		}
		for _, private := range []string{"rash", "Ointment", `"opener"`, string(chat.Direct)} {
			if bytes.Contains(data, []byte(private)) {
				t.Errorf("%q is in the snapshot:\n%s", private, data)
			}
		}
		w.Main.Say("Hello")
		w.Main.Hear("Noted.")
		if again := export(t, w.Journal); !bytes.Equal(again, data) {
			t.Errorf("plain talk changed the snapshot:\n%s", again)
		}
	})
}

func TestTheOwnersOwnRemindersTravelUnlessATeamSharesTheBackup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, modeltest.Sequence(modeltest.Use("remind", modeltest.Args{"text": "Ointment", "in": "9d"}), modeltest.Say("Noted.")))
		dm := w.Chat.DM(assistanttest.Owner)
		dm.Say("Remind me")
		dm.Hear("Noted.")
		j := restored(t, export(t, w.Journal))
		journaltest.Do(t, j, func(tx *journal.Tx) {
			own := scheduler.List(tx, journal.Owner)
			if len(own) != 1 || tx.Conversation(own[0].Conversation).Address != dm.Place().Address || len(scheduler.List(tx, journal.Everyone)) > 0 {
				t.Errorf("want one private reminder in the DM, got %+v", own)
			}
			tx.SavePerson(journal.Person{Name: "Ann", Handle: "ann"})
		})
		if data := export(t, j); bytes.Contains(data, []byte("Ointment")) {
			t.Errorf("a team could read it:\n%s", data)
		}
	})
}

func restored(t *testing.T, data []byte) *journal.Journal {
	t.Helper()
	j := journaltest.Open(t)
	if _, err := backup.Import(j, data, time.UTC); err != nil {
		t.Fatal(err)
	}
	return j
}

func TestATeamComesBackWithItsRolesAndTickets(t *testing.T) {
	const ann = `[{"Service":"signal","User":"+1"}]`
	j := restored(t, []byte(`{"version":1,"reminders":[],"team":[{"handle":"olive","name":"Olive","role":"owner"},
		{"handle":"ann","name":"Ann","role":"admin","identities":`+ann+`},{"handle":"bob","name":"Bob","role":"member","removed":true}],
		"board":{"tickets":[{"number":4,"status":"review","for":{"name":"Ann","identities":`+ann+`},"post":{"service":"discord","chat":"1"}}]}}`))
	listed, vouched := journal.Identity{Service: "slack", User: "U1"}, journal.Identity{Service: "telegram", User: "2"}
	journaltest.Do(t, j, func(tx *journal.Tx) {
		tx.Link(listed, journal.Owner)
		tx.Vouch(vouched, journal.Owner)
	})
	journaltest.Do(t, restored(t, export(t, j)), func(tx *journal.Tx) {
		want := []journal.Person{{ID: journal.Owner, Name: "Olive", Role: journal.RoleOwner, Handle: "olive"},
			{ID: 2, Name: "Ann", Role: journal.RoleAdmin, Handle: "ann"}, {ID: 3, Name: "Bob", Role: journal.RoleMember, Handle: "bob", Removed: true}}
		if got := tx.People(); !slices.Equal(got, want) || forum.Get(tx, 4).Person != 2 {
			t.Errorf("the people are %+v, and the ticket is for %d", got, forum.Get(tx, 4).Person)
		}
		if got := tx.Identities(journal.Owner); !slices.Equal(got, []journal.Identity{vouched}) || !tx.Vouched(vouched) {
			t.Errorf("the owner is %v", got)
		}
	})
}

func TestAChangeToTheTeamIsOneThatTheBackupFollows(t *testing.T) {
	j, changed := journaltest.Open(t), false
	j.Subscribe(func(e journal.Event) { changed = changed || e.Topic == journal.Changed })
	journaltest.Do(t, j, func(tx *journal.Tx) { tx.SavePerson(journal.Person{Name: "Ann", Handle: "ann", Removed: true}) })
	if !changed {
		t.Error("a removed member would stay in the backup until something else changed")
	}
}

func TestATicketGoesOnWaitingForItsPullRequest(t *testing.T) {
	const post = `{"service":"discord","chat":"1","thread":"2","mindset":"dev"}`
	j := restored(t, []byte(`{"version":1,"board":{"tickets":[{"number":4,"status":"in progress","started":true,"post":`+post+`}]},"reminders":[],
		"pulls":[{"place":`+post+`,"repo":"acme/blog","number":7,"state":{"reviews":2},"since":"2026-01-01T00:00:00Z"}]}`))
	journaltest.Do(t, restored(t, export(t, j)), func(tx *journal.Tx) {
		ticket, waits := forum.Get(tx, 4), github.ExportWaits(tx, journal.Everyone)
		if ticket.Status != chat.InProgress || len(waits) != 1 || waits[0].State.Reviews != 2 || tx.Expected(ticket.Conversation)[0] != "pull request acme/blog#7" {
			t.Errorf("the ticket is %s, and waits for %+v", ticket.Status, waits)
		}
	})
}

func TestWorkThatWasCutOffGoesToItsPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, func(r modeltest.Request) modeltest.Reply {
			switch {
			case r.Asked("Wait a week") && len(r.Results()) == 0:
				return modeltest.Use("remind", modeltest.Args{"text": "Look again", "in": "7d", "work": true})
			case r.Asked("Wait a week"):
				return modeltest.Say("Seen: " + r.Input())
			}
			return modeltest.Stall("")
		})
		cut, patient := w.Chat.Forum("dev").Post("Migrate", "Migrate the data"), w.Chat.Forum("dev").Post("Watch", "Wait a week")
		cut.Tagged(chat.InProgress)
		patient.Hear("Seen:")
		journaltest.Do(t, restored(t, export(t, w.Journal)), func(tx *journal.Tx) {
			first, second := forum.Get(tx, 1), forum.Get(tx, 2)
			if told := tx.NextOutput(first.Conversation); first.Status != chat.Review || !strings.Contains(told.Text, "restored") || told.Mention != journal.Owner {
				t.Errorf("the ticket that was cut off is %s, and says %+v", first.Status, told)
			}
			if second.Status != chat.InProgress || len(tx.Unfinished()) > 0 {
				t.Errorf("the ticket with a reminder is %s, and %v have a turn", second.Status, tx.Unfinished())
			}
		})
	})
}

func TestABadSnapshotChangesNothing(t *testing.T) {
	const ticket = `{"number":4,"status":"review","post":{"service":"discord","chat":"1","thread":"2"}}`
	j := journaltest.Open(t)
	empty := export(t, j)
	for data, reason := range map[string]string{
		`{"version":1,`: "damaged",
		`{"version":1,"team":[{"handle":"ann"},{"handle":"../ann"}]}`: "cannot be a member's handle",
		`{"version":1,"team":[{"handle":"ann"},{"handle":"ann"}]}`:    "another's place",
		`{"version":2}`: "install the justin that made it",
		`{"version":1,"board":{"tickets":[` + ticket + `,{"number":5,"status":"lost"}]},"reminders":[]}`: "ticket 5",
		`{"version":1,"board":{"tickets":[` + ticket + `]},"reminders":[{"text":"when?"}]}`:              "entry 1",
	} {
		if _, err := backup.Import(j, []byte(data), time.UTC); err == nil || !strings.Contains(err.Error(), reason) || !bytes.Equal(export(t, j), empty) {
			t.Errorf("%s: want nothing stored and an error with %q, got %v", data, reason, err)
		}
	}
}
