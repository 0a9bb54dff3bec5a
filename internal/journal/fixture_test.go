package journal_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/scheduler"
)

type posts = map[forum.Number]assistanttest.Room

func format(tx *journal.Tx) int { return journal.Get[int](tx, "PRAGMA user_version") }

func fixtureOf(format int) string { return fmt.Sprintf("testdata/format-%d.db", format) }

func readJournal(t *testing.T, dir string, read func(*journal.Tx)) {
	t.Helper()
	j, err := journal.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := j.Read(read); err != nil {
		t.Error(err)
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
}

// eachFixture gives a test a copy of the journal of each format that there has been.
func eachFixture(t *testing.T, test func(t *testing.T, o *office, posts posts)) {
	var current int
	readJournal(t, t.TempDir(), func(tx *journal.Tx) { current = format(tx) })
	for n := 1; n <= current; n++ {
		t.Run(fmt.Sprint("format ", n), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(10 * time.Minute) // it was written as a bubble's clock began
				o := newOffice(t, officeWork)
				test(t, o, o.Inherit(fixtureOf(n)))
			})
		})
	}
}

func TestAReleasedMigrationNeverChanges(t *testing.T) {
	schema := func(t *testing.T, dir string) (statements []string) {
		readJournal(t, dir, func(tx *journal.Tx) {
			statements = journal.Column[string](tx, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL")
		})
		return statements
	}
	eachFixture(t, func(t *testing.T, o *office, _ posts) {
		old, fresh := schema(t, filepath.Join(o.Dir, "state")), schema(t, t.TempDir())
		for _, statement := range slices.Concat(old, fresh) {
			if inOld, inFresh := slices.Contains(old, statement), slices.Contains(fresh, statement); inOld != inFresh {
				t.Errorf("in an existing journal: %v; in a new one: %v\n%s", inOld, inFresh, statement)
			}
		}
		if t.Failed() {
			t.Log("Put the change in a new migration. If this format is not released yet: go test ./internal/journal -run WriteFixture -write-fixture")
		}
	})
}

func TestEveryRowOfAFixtureIsRead(t *testing.T) {
	eachFixture(t, func(t *testing.T, o *office, _ posts) {
		readJournal(t, filepath.Join(o.Dir, "state"), func(tx *journal.Tx) {
			if verdict := journal.Get[string](tx, "PRAGMA integrity_check"); verdict != "ok" {
				t.Error(verdict)
			}
			read := map[string]int{"people": len(tx.People()), "reminders": len(scheduler.List(tx, journal.Owner)),
				"people WHERE handle != ''": len(team.Members(tx)),
				"outbox WHERE pending":      len(tx.Undelivered())}
			for _, person := range tx.People() {
				read["identities"] += len(tx.Identities(person.ID))
			}
			for _, id := range journal.Column[journal.InputID](tx, "SELECT id FROM inbox") {
				if tx.Input(id).Kind != "" {
					read["inbox"]++
				}
			}
			for _, id := range journal.Column[journal.ConversationID](tx, "SELECT id FROM conversations") {
				if tx.Conversation(id).ID == id {
					read["conversations"]++
				}
				read["entries"] += len(tx.Segment(id).Entries)
				if ticket := forum.Of(tx, id); ticket.Exists() && forum.Brief(tx, ticket.Number) != "" {
					read[fmt.Sprintf("tickets WHERE status = '%s'", ticket.Status)]++
					read["dependencies"] += len(forum.Dependencies(tx, ticket.Number))
					read["ticket_files"] += len(forum.Files(tx, ticket.Number))
				}
			}
			for rows, n := range read {
				if stored := journal.Get[int](tx, "SELECT count(*) FROM "+rows); n != stored || n == 0 {
					t.Errorf("%s: read %d of %d", rows, n, stored)
				}
			}
			if n := journal.Get[int](tx, "SELECT count(DISTINCT status) FROM tickets"); n != 6 {
				t.Errorf("it has tickets in %d statuses", n)
			}
			if len(tx.Spent(time.Unix(0, 0), time.Now())) == 0 {
				t.Error("no usage was read")
			}
		})
	})
}

func TestTheWorkInAFixtureIsFinished(t *testing.T) {
	eachFixture(t, func(t *testing.T, o *office, posts posts) {
		database, dns, restart, domain, picture := posts[2], posts[3], posts[4], posts[5], posts[7]
		o.Start()
		if told := database.Hear("Migrated").Text; !strings.Contains(told, "interrupted") {
			t.Errorf("the tool that was cut off gave %q", told)
		}
		dns.Tagged(chat.Done)
		restart.Command("approve 1")
		restart.Tagged(chat.Done)
		time.Sleep(20 * time.Hour)
		o.WaitIdle()

		for _, text := range []string{"Still here.", "The blog is live.", "Pointed.", "Restarted.", "Here is the picture.",
			"Water the plants", "The logs are clean.", "Stand up", "A quiet day."} {
			if n := o.Chat.Times(text); n != 1 {
				t.Errorf("%q was said %d times", text, n)
			}
		}
		if n := o.Chat.Times("Built.") + o.Chat.Times("I will.") + len(domain.Messages()); n != 0 {
			t.Errorf("%d old messages were sent again", n)
		}
		if !slices.ContainsFunc(picture.Messages(), func(m assistanttest.Message) bool { return m.File != nil && string(m.File.Data) == ":-)" }) {
			t.Error("the upload was lost")
		}
		if len(o.launched) != 1 || <-o.launched != "reboot" {
			t.Error("the approved call should have run, and no other")
		}
	})
}
