package journal_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

var writeFixture = flag.Bool("write-fixture", false, "write the current format's journal to testdata")

// fixtureHome stands in a fixture for the folder in which it was made.
const fixtureHome = "/srv/justin"

// office is the world in which a fixture is made, and in which its work is finished.
type office struct {
	*assistanttest.World
	launched chan string
}

func newOffice(t *testing.T, script modeltest.Script) *office {
	o := &office{World: assistanttest.New(t, script), launched: make(chan string, 10)}
	type args struct {
		What string `json:"what"`
	}
	launch := tools.External(catalog.Tool{Name: "launch", Capability: "tickets"}, "", func(ctx context.Context, _ turn.Call, a args) (turn.Result, error) {
		if o.launched <- a.What; a.What == "migration" {
			<-ctx.Done()
		}
		return tools.Text("launched "+a.What, ctx.Err())
	})
	gated := launch
	gated.Name = "launch_if_approved"
	gated.Gate = approvals.Gate(o.Secrets, func(*journal.Tx, turn.Call) (*approvals.Question, error) {
		return &approvals.Question{Action: "launch", Format: "sh", Detail: "reboot"}, nil
	})
	o.Features = func(*assistant.Assistant) []assistant.Feature {
		return []assistant.Feature{approvals.Feature(), {Tools: func(context.Context, *tools.Scope) []turn.Tool { return []turn.Tool{launch, gated} }}}
	}
	return o
}

func officeWork(r modeltest.Request) modeltest.Reply {
	type args = modeltest.Args
	use, say := modeltest.Use, modeltest.Say
	status := func(status string) modeltest.Reply {
		return use("ticket_update", args{"status": status, "note": "It is " + status + "."})
	}
	switch {
	case r.Asked("Report on"):
		return say("The blog is live.")
	case r.Asked("Set up a blog"):
		return r.Step(
			use("ticket_create", args{"mindset": "design-engineer", "title": "Site", "body": "Build the site."}),
			use("ticket_create", args{"mindset": "sysadmin", "title": "Database", "body": "Migrate the data.", "after": []int{1}}),
			use("ticket_create", args{"mindset": "sysadmin", "title": "DNS", "body": "Point the name.", "after": []int{1, 2}}),
			say("On it."))
	case r.Asked("Point the name"):
		return r.Step(status("done"), say("Pointed."))
	case r.Asked("Migrate the data"):
		return r.Step(use("launch", args{"what": "migration"}), status("done"), say("Migrated: "+strings.Join(r.Results(), " ")))
	case r.Asked("Build the site"):
		return r.Step(use("write", args{"path": "dist/index.html", "content": "<h1>Hi</h1>"}),
			use("ticket_update", args{"status": "done", "files": []string{"dist"}}), say("Built."))
	case r.Asked("Restart the host"):
		return r.Step(use("launch_if_approved", args{"what": "reboot"}), status("done"), say("Restarted."))
	case r.Asked("Renew the domain"):
		return r.Step(status("blocked"), say("I have no login."))
	case r.Asked("Remind me"):
		return r.Step(use("remind", args{"text": "Water the plants", "in": "3h"}).
			And("remind", args{"text": "Check the logs", "in": "4h", "work": true}).
			And("remind", args{"text": "Stand up", "cron": "0 9 * * *", "tz": "Europe/Berlin"}).
			And("remind", args{"text": "Sum up the day", "cron": "0 18 * * *", "work": true}), say("I will."))
	case r.Asked("Check the logs"):
		return say("The logs are clean.")
	case r.Asked("Sum up the day"):
		return say("A quiet day.")
	case r.Asked("Send the picture"):
		return r.Step(use("attach", args{"path": "picture.txt"}), say("Here is the picture."))
	case r.Asked("Are you there"):
		return say("Still here.")
	}
	return say("Noted.")
}

// TestWriteFixture runs an assistant, and kills it with work of every sort in flight.
func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("it runs only with -write-fixture")
	}
	synctest.Test(t, func(t *testing.T) {
		o := newOffice(t, officeWork)
		o.WriteFile("workspaces/design-engineer/picture.txt", ":-)")
		o.Start()
		o.Do(func(tx *journal.Tx) {
			who := journal.Identity{Service: "telegram", User: "1001"}
			member := tx.SavePerson(journal.Person{Name: "Member", Handle: "member", Role: journal.RoleMember})
			tx.Link(who, member)
			tx.Vouch(who, member)
		})
		o.Main.Say("Remind me")
		o.Main.Hear("I will.")
		o.Main.Say("Set up a blog")
		<-o.launched
		synctest.Wait()

		dev, sysadmin := o.Chat.Forum("dev"), o.Chat.Forum("sysadmin")
		sysadmin.Post("Restart", "Restart the host").Tagged(chat.Review)
		sysadmin.Post("Domain", "Renew the domain").Tagged(chat.Blocked)
		dropped := dev.Post("Logo", "Draw a logo")
		dropped.Tagged(chat.Review)
		dropped.Retag(chat.Cancelled)
		picture := dev.Post("Picture", "Wait a moment")
		picture.Tagged(chat.Review)
		synctest.Wait()

		o.Chat.Fail(func(assistanttest.Request) assistanttest.Fault { return assistanttest.Dropped() })
		picture.Say("Send the picture")
		synctest.Wait()
		o.Script(modeltest.Sequence(modeltest.Stall("")))
		o.Main.Say("Are you there?")
		synctest.Wait()
		o.Kill()
		saveFixture(t, o.Dir)
	})
}

// saveFixture writes a home's journal as one small file that does not name the home.
func saveFixture(t *testing.T, home string) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	state := filepath.Join(home, "state")
	var file string
	readJournal(t, state, func(tx *journal.Tx) { file = fixtureOf(format(tx)) })
	j, err := journal.Open(state)
	check(err)
	check(j.Update(func(tx *journal.Tx) {
		for _, table := range journal.Column[string](tx, "SELECT name FROM pragma_table_list WHERE strict") {
			for _, column := range journal.Column[string](tx, "SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'", table) {
				tx.Exec(fmt.Sprintf("UPDATE %s SET %[2]s = replace(%[2]s, ?1, ?2) WHERE instr(%[2]s, ?1)", table, column), home, fixtureHome)
			}
		}
	}))
	check(j.Close())

	db, err := sql.Open("sqlite", filepath.Join(state, "journal.db"))
	check(err)
	small := filepath.Join(state, "small.db")
	_, err = db.ExecContext(t.Context(), "PRAGMA page_size = 1024; VACUUM INTO ?", small)
	check(err)
	check(db.Close())
	data, err := os.ReadFile(small)
	check(err)
	if strings.Contains(string(data), t.Name()) {
		t.Fatal("the journal still names its temporary folder")
	}
	check(os.WriteFile(file, data, 0o600))
}
