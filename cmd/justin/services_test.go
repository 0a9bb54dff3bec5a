package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/msteams/msteamstest"
	"justin/internal/chat/signal/signaltest"
	"justin/internal/chat/slack/slacktest"
	"justin/internal/chat/telegram/telegramtest"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// One person on each service, whom the settings list.
const (
	onTelegram chat.UserID = "1001"
	onSlack    chat.UserID = "U0000001001"
	onTeams    chat.UserID = "00000000-0000-4000-8000-000000001001"
)

var onSignal = signaltest.Person{Number: "+15550101", UUID: "00000000-0000-4000-8000-000000000101"}

// everywhere is the program on Discord and the four other services.
type everywhere struct {
	*program
	telegram *telegramtest.Server
	slack    *slacktest.Server
	signal   *signaltest.Server
	teams    *msteamstest.Server
}

func newEverywhere(t testing.TB, settings string, script modeltest.Script) everywhere {
	t.Helper()
	e := everywhere{telegram: telegramtest.New(t), slack: slacktest.New(t), signal: signaltest.New(t), teams: msteamstest.New(t)}
	e.program = newProgram(t, script)
	port := e.reservePort()
	e.teams.SetEndpoint("http://127.0.0.1:" + port + "/api/messages")
	e.env["TELEGRAM_BOT_TOKEN"], e.env["MSTEAMS_APP_PASSWORD"] = telegramtest.Token, msteamstest.AppPassword
	e.env["SLACK_BOT_TOKEN"], e.env["SLACK_APP_TOKEN"] = slacktest.BotToken, slacktest.AppToken
	e.write("justin.yaml", settings+"channels:\n"+
		fmt.Sprintf("  telegram: {apiUrl: %q, allowFrom: [%q], requireMention: false}\n", e.telegram.URL, onTelegram)+
		fmt.Sprintf("  slack: {apiUrl: %q, allowFrom: [%q], requireMention: false}\n", e.slack.URL, onSlack)+
		fmt.Sprintf("  signal: {httpUrl: %q, allowFrom: [%q], requireMention: false, account: %q}\n", e.signal.URL, onSignal.Number, signaltest.Number)+
		fmt.Sprintf("  msteams: {apiUrl: %q, allowFrom: [%q], requireMention: false, appId: %q, tenantId: %q, webhook: {port: %s}}\n",
			e.teams.URL, onTeams, msteamstest.AppID, msteamstest.TenantID, port))
	return e
}

// start waits for all five accounts.
func (e everywhere) start() {
	e.t.Helper()
	before := len(e.log())
	e.program.start()
	for _, service := range []string{"telegram", "slack", "signal", "msteams"} {
		e.eventually(service+" to be online", func() bool { return strings.Contains(e.log()[before:], "msg=online account="+service) })
	}
}

// crashUntilDue kills the program once it is idle, and starts it again when every reminder is due.
func (e everywhere) crashUntilDue() {
	e.t.Helper()
	j, err := journal.Open(filepath.Join(e.home, "state"))
	e.must(err)
	// Three of the services cannot be asked whether a send arrived, so one that was cut off may repeat.
	e.eventually("the program to be idle", func() bool {
		busy, err := journal.View(j, func(tx *journal.Tx) int { return len(tx.Undelivered()) + len(tx.Unfinished()) })
		return err == nil && busy == 0
	})
	e.kill()
	e.must(j.Close())
	e.makeRemindersDue()
	e.start()
}

// makeRemindersDue stands in for the time that passes while the program is down.
func (p *program) makeRemindersDue() {
	p.t.Helper()
	j, err := journal.Open(filepath.Join(p.home, "state"))
	p.must(err)
	p.must(j.Update(func(tx *journal.Tx) {
		tx.Exec("UPDATE reminders SET due = ?1, wake = ?1", journal.Time(new(time.Now())))
	}))
	p.must(j.Close())
}

// arrivesAt waits for a text on a service, and requires it to be at one address and nowhere else.
func arrivesAt(t *testing.T, service *chattest.Ledger, text string, at chat.Address) {
	t.Helper()
	service.AwaitSent(t, text)
	found := slices.DeleteFunc(service.Sent(), func(m chattest.Sent) bool { return !strings.Contains(m.Text, text) })
	if len(found) != 1 || found[0].To.Chat != at.Chat || found[0].To.Thread != at.Thread {
		t.Fatalf("%q should be once at %v, and is in %+v", text, at, found)
	}
}

// after returns what follows a phrase on its line of a request's input.
func after(r modeltest.Request, phrase string) (string, bool) {
	_, rest, found := strings.Cut(r.Input(), phrase)
	line, _, _ := strings.Cut(rest, "\n")
	return line, found
}

func TestAReminderReturnsToItsOwnThreadOnEveryService(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t, threeMindsets, func(r modeltest.Request) modeltest.Reply {
		if what, asked := after(r, "Remind me to "); asked {
			return r.Step(modeltest.Use("remind", modeltest.Args{"text": what, "in": "1h"}), modeltest.Say("I will."))
		}
		return modeltest.Say("Noted.")
	})
	topic, post := chat.Address{Chat: "-1001", Thread: "42"}, chat.Address{Chat: msteamstest.Channel, Thread: "1600000000000"}
	group := chat.Address{Chat: "aB+cD/eFgH+IjKl/MnOpQrStUvWxYz0123456789ab8="}
	threadA, threadB := chat.Address{Chat: slacktest.Channel}, chat.Address{Chat: slacktest.Channel}
	threadA.Thread, threadB.Thread = chat.ThreadID(e.slack.Say(threadA, onSlack, "A")), chat.ThreadID(e.slack.Say(threadB, onSlack, "B"))
	e.start()

	e.telegram.Say(topic, onTelegram, "Remind me to water")
	e.slack.Say(threadA, onSlack, "Remind me to prune")
	e.signal.Say(group.Chat, onSignal, "Remind me to sow")
	e.teams.Say(post, onTeams, "Remind me to harvest")
	for _, service := range []*chattest.Ledger{&e.telegram.Ledger, &e.slack.Ledger, &e.signal.Ledger, &e.teams.Ledger} {
		service.AwaitSent(t, "I will")
	}
	e.slack.Say(threadB, onSlack, "Something else")
	arrivesAt(t, &e.slack.Ledger, "Noted", threadB)
	e.crashUntilDue()

	arrivesAt(t, &e.telegram.Ledger, "Reminder: water", topic)
	arrivesAt(t, &e.slack.Ledger, "Reminder: prune", threadA)
	arrivesAt(t, &e.signal.Ledger, "Reminder: sow", group)
	arrivesAt(t, &e.teams.Ledger, "Reminder: harvest", post)
	e.slack.Say(threadA, onSlack, "What was that?")
	e.eventually("the next turn to see the reminder", func() bool { return len(e.model.Requests("What was that?", "was posted here: prune")) > 0 })
}

func TestAWholeServiceCanGoToOneAgent(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t, `messages: {inbound: {debounceMs: 0}}
agents: {list: [{id: main}, {id: personal}, {id: work}]}
bindings:
  - {agentId: personal, match: {channel: signal}}
  - {agentId: work, match: {channel: msteams}}
`, func(r modeltest.Request) modeltest.Reply {
		for _, mindset := range []string{"personal", "work"} {
			if is(r, mindset) {
				return modeltest.Say("This is " + mindset)
			}
		}
		return modeltest.Say("This is main")
	})
	e.start()
	e.signal.Say("", signaltest.Person{Number: "+15550199"}, "I am on no list")
	e.signal.Say("", onSignal, "Who is this?")
	e.teams.Say(chat.Address{Chat: msteamstest.DM(onTeams)}, onTeams, "Who is this?")
	e.telegram.Say(chat.Address{Chat: chat.ChatID(onTelegram)}, onTelegram, "Who is this?")

	arrivesAt(t, &e.signal.Ledger, "This is personal", chat.Address{Chat: chat.ChatID(onSignal.Number)})
	arrivesAt(t, &e.teams.Ledger, "This is work", chat.Address{Chat: msteamstest.DM(onTeams)})
	arrivesAt(t, &e.telegram.Ledger, "This is main", chat.Address{Chat: chat.ChatID(onTelegram)})
	if len(e.model.Requests("on no list")) > 0 {
		t.Error("a stranger was heard")
	}
}

// delegate has a request that says "Have the blog built" become a ticket, which is done and reported.
func delegate(r modeltest.Request) (modeltest.Reply, bool) {
	switch {
	case is(r, "design-engineer") && r.Asked("opened this ticket"):
		return r.Step(modeltest.Use("ticket_update", modeltest.Args{"status": "done"}), modeltest.Say("Built.")), true
	case r.Asked("Last reply: Built."):
		return modeltest.Say("Your blog is ready"), true
	}
	open := modeltest.Use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Blog", "body": "Build the blog."})
	return r.Step(open, modeltest.Say("On it")), r.Asked("Have the blog built")
}

func TestARequestOnTelegramIsWorkedOnDiscordAndReportedWhereItWasAsked(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t, threeMindsets, func(r modeltest.Request) modeltest.Reply {
		reply, _ := delegate(r)
		return reply
	})
	e.start()
	topic := chat.Address{Chat: "-1001", Thread: "42"}
	e.telegram.Say(topic, onTelegram, "Have the blog built")

	post := e.discord.AwaitThread(e.discord.AwaitChannel("dev"), "Blog")
	e.discord.AwaitMessage(post, "Built.")
	e.discord.AwaitTags(post, "done")
	arrivesAt(t, &e.telegram.Ledger, "Your blog is ready", topic)
	e.times(0, e.discord.AwaitChannel("justin"), "Your blog is ready")
}
