package main

import (
	"fmt"
	"io"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"justin/internal/daemon"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

// introducing answers with the name of the mindset that was asked.
func introducing(r modeltest.Request) modeltest.Reply {
	_, rest, _ := strings.Cut(r.System[0], "You are ")
	name, _, _ := strings.Cut(rest, ",")
	return modeltest.Say("This is " + name + ".")
}

// reloaded waits until the daemon has taken up what change saves.
func (p *program) reloaded(change func()) {
	p.t.Helper()
	const done = "settings reloaded"
	before := strings.Count(p.log(), done)
	change()
	p.eventually("a reload", func() bool { return strings.Count(p.log(), done) > before })
}

func TestABindingToAnUnknownMindsetIsRefusedByCheckStartAndReload(t *testing.T) {
	t.Parallel()
	const broken = threeMindsets + "bindings:\n  - {agentId: sysadmim, match: {channel: discord, peer: {kind: channel, id: ops}}}\n"
	explained := []string{"justin.yaml:8", "bindings[0].agentId", `did you mean "sysadmin"`, "design-engineer"}
	p := newProgram(t, introducing)
	p.write("justin.yaml", broken)
	checked, _ := p.try("doctor")
	wantIn(t, checked, explained...)
	refused, code := p.try("run")
	if wantIn(t, refused, explained...); code != exitConfig || p.discord.Logins() != 0 {
		t.Fatalf("it exited with %d after %d logins", code, p.discord.Logins())
	}

	p.write("justin.yaml", threeMindsets)
	p.start()
	defer p.stop()
	d, dm := p.discord, p.discord.DM(p.owner, p.discord.Bot)
	p.write("justin.yaml", broken)
	wantIn(t, d.AwaitMessage(dm, "go on with the old ones").Text, explained...)
	p.write("justin.yaml", broken+"# saved again\n")
	d.AwaitMessage(d.Post(d.AwaitChannel("sysadmin"), p.owner, "Disk", "Who is there?"), "This is sysadmin.")

	p.reloaded(func() {
		p.write("justin.yaml", strings.Replace(broken, "sysadmim", "sysadmin", 1)+"logging: {format: json}\n")
	})
	ops := d.AwaitChannel("ops")
	d.Say(ops, p.owner, "And here?")
	d.AwaitMessage(ops, "This is sysadmin.")
	p.times(1, dm, "go on with the old ones")
	wantIn(t, p.log(), `"msg":"settings reloaded"`)
	if d.Logins() != 1 {
		t.Errorf("reloading made it log in again: %d logins", d.Logins())
	}
}

func TestASecondCopyExitsBeforeLoggingIn(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	p.start()
	defer p.stop()
	printed, code := p.try("run")
	if wantIn(t, printed, "another justin is running"); code != exitConfig || p.discord.Logins() != 1 {
		t.Errorf("it exited with %d, and there were %d logins", code, p.discord.Logins())
	}
}

func TestSettingsThatGoMissingNeverBecomeTheStarters(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	p.write("justin.yaml", threeMindsets)
	p.start()
	defer p.stop()
	file, dm := filepath.Join(p.home, "justin.yaml"), p.discord.DM(p.owner, p.discord.Bot)
	p.reloaded(func() { // as vim saves
		p.must(os.Rename(file, file+"~"))
		p.write("justin.yaml", "")
		p.write("justin.yaml", threeMindsets+"# edited\n")
	})
	p.times(0, dm, "old ones")
	p.must(os.Remove(file))
	p.discord.AwaitMessage(dm, "is missing")
	if channels := p.discord.Channels(); len(channels) != 3 || p.read("workspaces/pa/SOUL.md") != "" {
		t.Errorf("the starter's mindsets have come: there are %d channels", len(channels))
	}
}

func TestAKeyInEnvAppliesAtOnceAndLosingItIsRefused(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	delete(p.env, "ANTHROPIC_API_KEY")
	p.write(".env", "ANTHROPIC_API_KEY=an-old-key-0123456789\n")
	p.write("justin.yaml", threeMindsets)
	p.start()
	defer p.stop()
	p.reloaded(func() { p.write(".env", "ANTHROPIC_API_KEY="+modelKey+"\n") })
	p.write(".env", "# nothing\n")
	dm := p.discord.DM(p.owner, p.discord.Bot)
	p.discord.AwaitMessage(dm, "could not think")
	p.discord.Say(dm, p.owner, "Hello?")
	p.discord.AwaitMessage(dm, "This is main.")
	if !strings.Contains(fmt.Sprint(p.model.Requests()[0].Header), modelKey) {
		t.Error("the model was not called with the new key")
	}
}

func TestANewMindsetNeedsNoRestart(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	p.write("justin.yaml", "# My own words.\n"+threeMindsets)
	p.start()
	defer p.stop()
	d, justin := p.discord, p.discord.AwaitChannel("justin")

	d.Slash(justin, p.owner, "mindset add", map[string]string{"id": "Legal", "role": "Contracts and licences"}).Await("Added `legal`")
	p.do("mindset", "add", "travel", "--role", "Trains and hotels")
	for _, id := range []string{"legal", "travel"} {
		post := d.Post(d.AwaitChannel(id), p.owner, "Hello", "Who is there?")
		d.AwaitMessage(post, "This is "+id+".")
		d.AwaitTags(post, "review")
	}
	d.Say(justin, p.owner, "Who else is there?")
	d.AwaitMessage(justin, "This is main.")
	wantIn(t, p.model.Requests("Who else")[0].Prompt(), "legal: Contracts and licences", "travel: Trains and hotels")
	wantIn(t, p.read("justin.yaml"), "# My own words.")
	wantIn(t, p.do("mindset", "list"), "Trains and hotels", "travel-forum", "anthropic/")

	for _, id := range []string{"legal", "../up", "two words"} {
		if printed, code := p.try("mindset", "add", id, "--role", "Anything"); code == 0 {
			t.Errorf("the ID %q was taken: %s", id, printed)
		}
	}
	list := decoded[[]daemon.MindsetRow](p, "mindset", "list")
	if len(list) != 5 || slices.ContainsFunc(list, func(m daemon.MindsetRow) bool { return m.Role == "Anything" }) || p.read("up/SOUL.md") != "" {
		t.Errorf("a refused mindset left something behind: %+v", list)
	}
}

func TestSchedulesFollowTheSettings(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("The disk is full."), modeltest.Say("NO_REPLY")))
	news := p.discord.AddChannel("news")
	p.write("justin.yaml", threeMindsets)
	p.write("workspaces/sysadmin/HEARTBEAT.md", "- Look at the disk\n")
	p.start()
	defer p.stop()
	p.write("justin.yaml", threeMindsets+`
jobs: [{id: stand-up, every: 1s, action: post, text: Stand up., destination: "channel:news"}]`)
	p.discord.AwaitMessage(news, "Stand up.")
	p.write("justin.yaml", strings.Replace(threeMindsets, "{id: sysadmin,", "{id: sysadmin, heartbeat: {every: 1s, target: owner},", 1))
	p.discord.AwaitMessage(p.discord.DM(p.owner, p.discord.Bot), "The disk is full.")
	wantIn(t, p.model.Requests()[0].Prompt(), "You are sysadmin", "Look at the disk")
}

func TestWithOnlyTheBoardAJobPostsThere(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, modeltest.Sequence(modeltest.Say("Nothing but rain."), modeltest.Say("NO_REPLY")))
	p.env["ANTHROPIC_API_KEY"] = modelKey
	p.write("justin.yaml", "jobs: [{id: weather, mindset: sysadmin, every: 1s, text: Look outside.}]\n")
	p.launch()
	defer p.stop()
	link, _ := p.boardLink(1)
	browser := loopback.Client()
	browser.Jar, _ = cookiejar.New(nil) // it cannot fail
	p.eventually("the job's post", func() bool {
		response, err := browser.Get(link)
		p.must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		p.must(err)
		return strings.Contains(string(page), "Nothing but rain.")
	})
}
