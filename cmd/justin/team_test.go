package main

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"justin/internal/chat"
	"justin/internal/chat/slack/slacktest"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/test/prereq"
)

func (p *program) invite(flags ...string) string {
	p.t.Helper()
	return regexp.MustCompile(`\b[A-Z2-9]{6}\b`).FindString(p.do(append([]string{"team", "invite"}, flags...)...))
}

// teamwork uses the tool that a phrase asks for, and answers with the result.
func teamwork(r modeltest.Request) modeltest.Reply {
	if reply, ok := delegate(r); ok {
		return reply
	}
	if results := r.Results(); len(results) > 0 {
		return modeltest.Say("Result: " + results[0])
	}
	for phrase, call := range map[string][2]string{"Note: ": {"remember", "text"}, "Tell the team: ": {"team_remember", "text"}} {
		if text, asked := after(r, phrase); asked {
			return modeltest.Use(call[0], modeltest.Args{call[1]: text})
		}
	}
	if text, asked := after(r, "Search for "); asked {
		return modeltest.Use("search", modeltest.Args{"query": text})
	}
	if text, asked := after(r, "Remind me to "); asked {
		return modeltest.Use("remind", modeltest.Args{"text": text, "in": "1h"})
	}
	if r.Asked("Think slowly") {
		return modeltest.Stall("")
	}
	return modeltest.Say("Noted")
}

func TestTwoMembersOnDifferentServicesShareOneJustinAcrossAKill(t *testing.T) {
	t.Parallel()
	const ana, ben = "2001", "U0000002002"
	anas, bens := chat.Address{Chat: ana}, chat.Address{Chat: slacktest.DM(ben)}
	e := newEverywhere(t, threeMindsets, teamwork)
	e.write("workspaces/USER.md", "The owner's word is ocelot.\n")
	e.start()
	e.do("team", "init", "--team-name", "Acme", "--admin-name", "Olive")

	e.telegram.Say(anas, ana, "Hello?")
	arrivesAt(t, &e.telegram.Ledger, "I work for the team Acme", anas)
	e.telegram.Say(anas, ana, "/team join "+e.invite("--role", "admin"))
	e.telegram.AwaitSent(t, "Welcome to Acme")
	e.slack.Slash(bens.Chat, ben, "team join "+e.invite())
	e.slack.Answers.AwaitSent(t, "Welcome to Acme")
	if calls := len(e.model.Requests()); calls != 0 {
		t.Fatalf("joining cost %d model calls", calls)
	}

	e.telegram.Say(anas, ana, "Note: my word is marmot")
	e.slack.Say(bens, ben, "Note: my word is narwhal")
	e.telegram.AwaitSent(t, "MEMORY.md")
	e.slack.AwaitSent(t, "MEMORY.md")
	e.telegram.Say(anas, ana, "Tell the team: we ship on Fridays")
	e.slack.Say(bens, ben, "Tell the team: we never ship")
	e.telegram.AwaitSent(t, "Updated <code>team/acme/TEAM_MEMORY.md")
	e.slack.AwaitSent(t, "this is for admins")
	e.telegram.Say(anas, ana, "Remind me to feed the marmot")
	e.slack.Say(bens, ben, "Remind me to feed the narwhal")
	e.telegram.AwaitSent(t, "Result: reminder")
	e.slack.AwaitSent(t, "Result: reminder")
	e.crashUntilDue()
	arrivesAt(t, &e.telegram.Ledger, "Reminder: feed the marmot", anas)
	arrivesAt(t, &e.slack.Ledger, "Reminder: feed the narwhal", bens)

	e.slack.Say(bens, ben, "Have the blog built")
	post := e.discord.AwaitThread(e.discord.AwaitChannel("dev"), "Blog")
	e.discord.AwaitTags(post, "done")
	arrivesAt(t, &e.slack.Ledger, "Your blog is ready", bens)

	e.slack.Say(bens, ben, "Search for word feed ship")
	wantIn(t, e.slack.AwaitSent(t, "TEAM_MEMORY.md, line").Text, "my word is narwhal")
	e.discord.Say(post, e.owner, "Search for word feed ship")
	e.discord.AwaitMessage(post, "ocelot")

	for _, r := range e.model.Requests() {
		if r.Has("marmot") && !is(r, "tm-person") || r.Has("narwhal") && !is(r, "tm-person-2") || r.Has("ocelot") && !is(r, "design-engineer") {
			t.Fatalf("a private word is in another's request:\n%s", r.Prompt())
		}
		if r.Has("blog built") || is(r, "design-engineer") {
			wantIn(t, strings.Join(r.System, "\n"), "Person: we ship on Fridays")
		}
	}
	wantIn(t, strings.Join(e.model.Requests("Last reply: Built.")[0].System, "\n"), "my word is narwhal")

	private := filepath.Join(e.home, ".git", "private", "team", "acme", "members", "person.git")
	e.eventually("both memories to be committed", func() bool {
		own, _ := exec.Command("git", "--git-dir", private, "log", "--all", "-p").Output()
		return strings.Contains(string(own), "marmot") && strings.Contains(e.git("log", "--all", "-p"), "we ship on Fridays")
	})
	remote := filepath.Join(t.TempDir(), "backup.git")
	backedUp := bareRepository(e.program, remote)
	e.do("backup", remote)
	backup := backedUp("cat-file", "--batch-all-objects", "--batch")
	wantIn(t, backup, "we ship on Fridays", "Build the blog.")
	shared := backup + e.git("cat-file", "--batch-all-objects", "--batch") + e.discord.String() + e.log() + e.read("team/acme/TEAM_MEMORY.md")
	if leak := regexp.MustCompile("marmot|narwhal|never ship").FindString(shared); leak != "" {
		t.Errorf("%q is in the shared repository or its backup, on Discord or in the log", leak)
	}
}

func TestJoiningOpensTheForumsAndRemovalEndsEverythingAtOnce(t *testing.T) {
	t.Parallel()
	p := newProgram(t, teamwork)
	p.write("justin.yaml", threeMindsets)
	ana := p.discord.AddUser("Ana")
	p.start()
	forum, dm := p.discord.AwaitChannel("dev"), p.discord.DM(ana, p.discord.Bot)
	p.do("team", "init", "--team-name", "Acme", "--admin-name", "Olive")
	if p.discord.Sees(ana, forum) {
		t.Fatal("a stranger can see the forum")
	}
	if answer := p.discord.Slash(dm, ana, "team join", map[string]string{"code": p.invite()}).Await("Welcome"); !answer.Private {
		t.Error("the answer was public")
	}
	p.discord.Await("the forum to open", func() bool { return p.discord.Sees(ana, forum) })
	p.discord.Say(dm, ana, "Note: I like tea")
	p.discord.AwaitMessage(dm, "MEMORY.md")
	post := p.discord.Post(forum, ana, "Ponder", "Think slowly")
	p.eventually("her turn to start", func() bool { return len(p.model.Requests("Think slowly")) > 0 })

	p.do("team", "remove", "Ana")
	p.discord.Await("the forum to close", func() bool { return !p.discord.Sees(ana, forum) })
	p.discord.Say(post, p.owner, "Is anyone there?")
	p.discord.AwaitMessage(post, "Noted")
	p.discord.Say(dm, ana, "Hello?")
	p.discord.AwaitMessage(dm, "/team join")
	wantIn(t, p.read("team/acme/members/ana/MEMORY.md"), "I like tea")
}

func TestAMembersCommandsReachNobodyElsesFilesAndEndWithTheirMembership(t *testing.T) {
	t.Parallel()
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if command, asked := after(r, "Run "); asked && len(r.Results()) == 0 {
			return modeltest.Use("exec", modeltest.Args{"command": command, "background": strings.Contains(command, "sleep")})
		}
		return teamwork(r)
	})
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: main,", "id: main, tools: {profile: full},", 1))
	ana, ben := p.discord.AddUser("Ana"), p.discord.AddUser("Ben")
	anas, bens := p.discord.DM(ana, p.discord.Bot), p.discord.DM(ben, p.discord.Bot)
	p.do("team", "init", "--team-name", "Acme")
	p.start()
	p.discord.Say(anas, ana, "/team join "+p.invite())
	p.discord.Say(anas, ana, "Note: my word is marmot")
	p.discord.AwaitMessage(anas, "MEMORY.md")
	p.discord.Say(bens, ben, "/team join "+p.invite())

	look := "Run cat " + p.home + "/team/acme/members/ana/MEMORY.md"
	for _, place := range []string{bens, p.discord.AwaitChannel("justin")} {
		p.discord.Say(place, ben, look)
		p.discord.AwaitMessage(place, "Permission denied")
	}
	p.discord.Say(anas, ana, look)
	p.discord.AwaitMessage(anas, "my word is marmot")

	p.discord.Say(bens, ben, "Run flock lock sh -c 'echo held > state; sleep 600'")
	p.discord.AwaitMessage(bens, "Started background command")
	p.eventually("the command to hold its lock", func() bool { return p.read("team/acme/members/ben/state") != "" })
	p.do("team", "remove", "ben")
	lock := flock.New(filepath.Join(p.home, "team/acme/members/ben/lock"))
	defer lock.Close()
	p.eventually("the command to end", func() bool {
		free, _ := lock.TryLock()
		return free
	})
}

func TestTheTeamFromTheCommandLine(t *testing.T) {
	t.Parallel()
	p := newProgram(t, teamwork)
	p.write("justin.yaml", threeMindsets)
	refused := func(why string, args ...string) {
		t.Helper()
		printed, code := p.try(append([]string{"team"}, args...)...)
		if wantIn(t, printed, why); code == 0 {
			t.Fatalf("team %v succeeded", args)
		}
	}
	refused("justin team init", "invite")
	refused("--team-name", "init")
	refused("not a person's ID on telegram", "init", "--team-name", "Acme", "--channel", "telegram", "--sender-id", "@olive")

	interview := p.command("team", "init")
	interview.Stdin = strings.NewReader("Acme: ${R&D}\r\nOlive\r\nTelegram\r\ntg:1001\r\n")
	p.must(interview.Run())
	refused("exists already", "init", "--team-name", "Other")
	refused("stays an admin", "remove", "olive")
	refused("choose from olive", "role", "ana", "admin")
	refused("not a role", "invite", "--role", "owner")
	p.do("team", "identity", "add", "olive", "slack", "slack:U01")
	p.do("team", "identity", "add", "olive", "signal", "+15550101")
	p.do("team", "identity", "remove", "olive", "slack", "U01")
	wantIn(t, strings.Join(strings.Fields(p.do("team", "members", "--json")), ""), `{"id":"olive","name":"Olive","role":"admin","owner":true,"identities":["signal:+15550101","telegram:1001"]}`)
	code := p.invite()
	wantIn(t, p.do("team", "status"), "Team Acme: ${R&D}", "Open invitations: 1")
	wantIn(t, p.do("team", "apply-config"), "in order")
	p.must(filepath.WalkDir(p.home, func(file string, _ fs.DirEntry, err error) error {
		if strings.Contains(p.read(strings.TrimPrefix(file, p.home)), code) {
			t.Errorf("%s holds the code", file)
		}
		return err
	}))
}
