package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"justin/internal/chat"
	"justin/internal/daemon"
	"justin/internal/model/modeltest"
	"justin/scheduler"
)

func TestTheOwnerSeesTheSameWithAndWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if is(r, "sysadmin") {
			return r.Step(modeltest.Use("remind", modeltest.Args{"text": "Look at the logs", "in": "80d", "work": true}), modeltest.Say("I will look again."))
		}
		return modeltest.Say("Hello.")
	})
	p.env["TZ"] = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) // it is noon there, so today does not end
	p.write("justin.yaml", threeMindsets)
	p.start()
	d := p.discord
	first := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Watch the disk", "It fills up.")
	d.AwaitMessage(first, "I will look again.")
	second := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Watch the load", "It is high.")
	d.AwaitMessage(second, "I will look again.")

	wantIn(t, p.do("reminders", "cancel", "2"), "Cancelled reminder 2")
	d.AwaitTags(second, "review")
	if status := decoded[daemon.StatusReport](p, "status"); !status.Running || status.PID != p.daemon.Process.Pid || status.Accounts[0].State != "online" {
		t.Errorf("the status is %+v", status)
	}
	address, token, _ := strings.Cut(decoded[daemon.StatusReport](p, "status").Board, "?token=")
	if wantIn(t, p.log(), "address="+address+"\n"); strings.Contains(p.log(), token) {
		t.Error("the board's link has no token, or the log holds it")
	}
	if link := decoded[daemon.TicketDetails](p, "tickets", "1").Link; !strings.HasSuffix(link, first) {
		t.Errorf("the link is %q", link)
	}
	for _, running := range []bool{true, false} {
		if !running {
			p.stop()
			wantIn(t, p.do("status"), "not running", "offline")
		}
		wantIn(t, p.do("status"), "1 in progress, 1 review", "4 calls")
		wantIn(t, p.do("tickets"), "Watch the disk (waits for", "review")
		wantIn(t, p.do("tickets", "#1"), "It fills up.", "I will look again.", "2 calls")
		wantIn(t, p.do("reminders"), "ticket 1", "work: Look at the logs")
		wantIn(t, p.do("usage"), "sysadmin", "anthropic/")
		wantIn(t, p.do("tickets", "--json", "-m", "main"), "[]")
		wantIn(t, p.begin("", "tickets", "9").exits(t, 1).stderr.String(), "there is no ticket 9")
	}
	p.do("reminders", "cancel", "1")
	if list := decoded[[]daemon.TicketRow](p, "tickets"); len(list) != 2 || list[0].Status != chat.Review {
		t.Errorf("the tickets are %+v", list)
	}
	p.start()
	d.AwaitTags(first, "review")
}

func TestStatusNamesAnAccountsProblem(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("Hello.")))
	other := p.discord.AddBot("other")
	p.discord.RefuseLogin(other, 4014)
	p.env["OTHER_TOKEN"] = other.Token
	p.write("justin.yaml", threeMindsets+`channels: {discord: {token: "${DISCORD_BOT_TOKEN}", accounts: {other: {token: "${OTHER_TOKEN}"}}}}`)
	p.start()
	// The daemon answers, so this shell needs none of its keys.
	delete(p.env, "OTHER_TOKEN")
	p.eventually("the refusal", func() bool { return strings.Contains(p.do("status"), "stopped") })
	wantIn(t, p.do("status"), "discord/other", "Message Content Intent", "online")
}

func TestStatusNamesTheMCPServersThatFailed(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("Hello.")))
	p.write("justin.yaml", `agents: {list: [{id: main, mcp: [mail, notes]}]}
mcp: {servers: {mail: {command: "false"}, notes: {command: no-such-program}}}`)
	p.start()
	wantIn(t, p.do("ask", "Hello"), "Hello.")
	wantIn(t, p.do("status"), "MCP server mail", "MCP server notes", "check mcp.servers.notes")
}

func TestTheOwnerSeesNothingOfAMembersPrivateThings(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(modeltest.Use("remind", modeltest.Args{"text": "See the dentist", "in": "2d"}), modeltest.Stall(""))
	})
	guest := p.discord.AddUser("guest")
	p.write("justin.yaml", threeMindsets+`channels: {discord: {allowFrom: ["`+guest.ID+`"]}}`)
	p.start()
	p.discord.Say(p.discord.DM(guest, p.discord.Bot), guest, "Remind me of the dentist")
	p.eventually("the reminder", func() bool { return len(p.model.Requests("dentist")) == 2 })

	wantIn(t, p.do("reminders"), "There are no reminders.")
	wantIn(t, p.do("status"), "in a private conversation")
	if printed, code := p.try("reminders", "cancel", "1"); code != 1 || strings.Contains(printed, "dentist") {
		t.Errorf("cancelling exited with %d: %s", code, printed)
	}
}

func TestAMistypedHomeIsNotMade(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	home := filepath.Join(t.TempDir(), "jsutin")
	for _, line := range []string{"status", "tickets", "reminders cancel 1", "usage", "route dev", "prompt", "doctor", "ask hello"} {
		if printed, code := p.try(append(strings.Fields(line), "--home", home)...); code != 1 || !strings.Contains(printed, home) {
			t.Errorf("%s exited with %d: %s", line, code, printed)
		}
	}
	if _, err := os.Stat(home); err == nil {
		t.Error("the home was made")
	}
}

func TestRouteAgreesWithWhatHappens(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("Hello.")))
	p.write("justin.yaml", threeMindsets+`channels: {discord: {allowFrom: ["700000000000000001"]}}`)
	byName := func() {
		t.Helper()
		wantIn(t, p.do("route", "#dev"), "design-engineer answers on discord/default: bound to the channel", "A new post there is a ticket")
		wantIn(t, p.do("route", "sysadmin-forum", "--sender", "700000000000000001"), "sysadmin answers")
		wantIn(t, p.do("route", "general"), "main answers", "mentions the bot")
		wantIn(t, p.do("route", "--dm"), "main answers", "no binding matches")
		wantIn(t, p.do("route", "justin", "--sender", "700000000000000002"), "Nobody answers", "allowFrom")
	}
	byName()
	wantIn(t, p.begin("", "route", "dev", "--account", "slack").exits(t, 1).stderr.String(), "choose one of discord/default")

	p.start()
	byName()
	forum := p.discord.AwaitChannel("sysadmin")
	post := p.discord.Post(forum, p.owner, "Hi", "Who is there?")
	p.discord.AwaitMessage(post, "Hello.")
	if len(p.model.Requests("You are sysadmin")) != 1 {
		t.Error("another mindset answered")
	}
	if got := decoded[daemon.RouteAnswer](p, "route", forum); got.Mindset != "sysadmin" || !got.Resolved {
		t.Errorf("by the forum's ID: %+v", got)
	}
	wantIn(t, p.do("route", post), "sysadmin answers", "its ticket 1")
}

func TestPromptIsWhatTheModelIsSent(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("Hello.")))
	p.write("justin.yaml", threeMindsets)
	p.write("workspaces/sysadmin/MEMORY.md", "- The key is "+modelKey+"\n")
	shown := decoded[daemon.PromptReport](p, "prompt", "sysadmin")
	p.start()
	p.do("ask", "-m", "sysadmin", "Hello")

	sent := p.model.Requests()[0]
	if !slices.Equal(shown.System, sent.System) || len(shown.Tools) != len(sent.Tools) {
		t.Fatalf("shown:\n%v\nsent:\n%s", shown, sent.Prompt())
	}
	for i, tool := range sent.Tools {
		if shown.Tools[i].Name != tool.Name || shown.Tools[i].Description != tool.Description || !json.Valid(shown.Tools[i].Schema) {
			t.Errorf("%+v is shown for %s", shown.Tools[i], tool.Name)
		}
	}
	sizes := p.do("prompt", "sysadmin", "--sizes")
	if wantIn(t, sizes, "MEMORY.md", "ticket_create", humanize.Comma(int64(shown.Bytes))); strings.Contains(sizes, "You are") {
		t.Errorf("--sizes shows the text:\n%s", sizes)
	}
}

func TestMindsetsAreCompleted(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("other/justin.yaml", "agents: {list: [{id: main}, {id: legal}]}")
	wantIn(t, p.do("__complete", "prompt", ""), "design-engineer")
	wantIn(t, p.do("__complete", "ask", "--home", filepath.Join(p.home, "other"), "--mindset", ""), "legal")
}

func TestRemindersShowWhatBecameOfAJobsSlots(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Fail(http.StatusBadRequest, "no")))
	p.write("justin.yaml", threeMindsets+"jobs: [{id: weather, mindset: main, every: 1s, text: Look outside.}]\n")
	p.start()
	p.discord.AwaitMessage(p.discord.AwaitChannel("justin"), "I could not finish")
	runs := decoded[[]daemon.ReminderRow](p, "reminders")[0].Runs
	if len(runs) == 0 || runs[len(runs)-1].Outcome != scheduler.Failed {
		t.Fatalf("the runs are %+v, want the first to have failed", runs)
	}
	wantIn(t, p.do("reminders"), "LAST", "  "+string(runs[0].Outcome))
}
