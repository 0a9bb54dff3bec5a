package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/chat/discord/discordtest"
	"justin/internal/model/modeltest"
)

// example returns the nth block in a language on a page of the manual, with the fake's IDs for its own.
func (p *program) example(page, language string, n int, ids ...string) string {
	text, err := os.ReadFile("../../docs/" + page)
	p.must(err)
	block, _, _ := strings.Cut(strings.Split(string(text), "```"+language+"\n")[n], "```")
	return strings.NewReplacer(append(ids, "100000000000000001", p.owner.ID, "200000000000000001", p.discord.Guild)...).Replace(block)
}

// twoBots is a server with a channel for each of two bots, and one for both.
type twoBots struct {
	*program
	blue, red          discordtest.User
	blues, reds, joint string
}

func newTwoBots(t *testing.T, script modeltest.Script) twoBots {
	p := newProgram(t, script)
	d := p.discord
	delete(p.env, "DISCORD_BOT_TOKEN")
	delete(p.env, "ANTHROPIC_API_KEY")
	p.hosts["generativelanguage.googleapis.com"], p.hosts["api.x.ai"] = p.hosts["api.openai.com"], p.hosts["api.openai.com"]
	return twoBots{p, d.Bot, d.AddBot("red"), d.AddChannel("blue"), d.AddChannel("red"), d.AddChannel("both")}
}

func (b twoBots) example(page, language string) string {
	return b.program.example(page, language, 1, "300000000000000001", b.blues, "300000000000000002", b.reds, "300000000000000003", b.joint)
}

func (b twoBots) secrets() string {
	return fmt.Sprintf("BLUE_TOKEN=%s\nRED_TOKEN=%s\nGEMINI_API_KEY=%[3]s\nXAI_API_KEY=%[3]s\n", b.blue.Token, b.red.Token, modelKey)
}

// configure writes the manual's example.
func (b twoBots) configure() {
	b.write(".env", b.secrets())
	b.write("justin.yaml", b.example("several-bots.md", "yaml")+"  inbound: {debounceMs: 0}\n")
}

func (b twoBots) startBoth() {
	b.start()
	b.eventually("both bots", func() bool { return strings.Count(b.log(), "msg=online account=discord/") >= 2 })
}

// from waits for a message, which must be a certain bot's.
func (p *program) from(bot discordtest.User, channel, text string) {
	p.t.Helper()
	if m := p.discord.AwaitMessage(channel, text); m.Author.ID != bot.ID {
		p.t.Fatalf("%q was said by %s, not %s", text, m.Author.Name, bot.Name)
	}
}

func TestTwoBotsInOneThreadAnswerOnlyThePersonAndStopAtOnce(t *testing.T) {
	t.Parallel()
	b := newTwoBots(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Think hard") {
			return modeltest.Stall("")
		}
		return introducing(r)
	})
	b.configure()
	b.startBoth()
	d := b.discord
	thread := d.StartThread(b.joint, d.Say(b.joint, d.AddUser("stranger"), "A topic"), b.owner, "Both of you")
	d.Say(thread, b.owner, "Who is there?")
	b.from(b.blue, thread, "This is main.")
	b.from(b.red, thread, "This is red.")

	d.Say(thread, b.owner, "Think hard")
	b.eventually("both to think", func() bool { return len(b.model.Requests("Think hard")) == 2 })
	d.Slash(thread, b.owner, "stop", nil).Await("Stopped.")
	d.Say(thread, b.owner, "Again, who is there?")
	d.Await("two more answers", func() bool { return len(d.Said(thread, "This is")) == 4 })
	b.stop()
	if calls := len(b.model.Requests()); calls != 6 || len(b.model.Requests("This is main.", "This is red.")) > 0 {
		t.Errorf("three messages led to %d calls, or one bot read the other", calls)
	}
}

func TestWorkHandedBetweenBotsGoesOutUnderTheRightOne(t *testing.T) {
	t.Parallel()
	use, say := modeltest.Use, modeltest.Say
	b := newTwoBots(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Asked("Remind me"):
			return r.Step(use("remind", modeltest.Args{"text": "Stretch", "in": "1s"}), say("I will."))
		case is(r, "red"):
			return r.Step(use("ticket_update", modeltest.Args{"status": "done"}), say("Roses are red."))
		case r.Asked("Roses are red."):
			return say("Here is your poem.")
		}
		return r.Step(use("ticket_create", modeltest.Args{"mindset": "Red", "title": "A poem", "body": "Four lines."}), say("That is one for Red."))
	})
	b.configure()
	b.write("workspaces/SOUL.md", "Blue's own temper.\n")
	b.startBoth()
	defer b.stop()
	d := b.discord

	for _, place := range []string{b.reds, d.DM(b.owner, b.red)} {
		d.Say(place, b.owner, "Remind me to stretch")
		b.from(b.red, place, "I will.")
		b.from(b.red, place, "Reminder: Stretch")
	}
	d.Say(b.blues, b.owner, "Write a poem")
	ticket := d.AwaitThread(b.reds, "A poem")
	b.from(b.red, b.reds, "Four lines.")
	b.from(b.red, ticket, "Roses are red.")
	b.from(b.blue, b.blues, "Here is your poem.")
	d.Await("the ticket to close", func() bool { return d.Channel(ticket).Archived })
	d.AwaitMessage(b.reds, "Ticket #1 · done")
	if len(b.model.Requests("You are red,", "own temper")) > 0 || len(b.model.Requests("You are main,", "own temper")) == 0 {
		t.Error("the shared personality is Blue's alone")
	}
}

func TestARefusedBotStopsTryingAndTakesNoOtherDown(t *testing.T) {
	t.Parallel()
	b := newTwoBots(t, introducing)
	d := b.discord
	d.RefuseLogin(b.red, 4014)
	b.configure()
	b.start()
	defer b.stop()
	b.eventually("the refusal", func() bool { return strings.Contains(b.log(), "account stopped") })
	d.Say(b.blues, b.owner, "Who is there?")
	b.from(b.blue, b.blues, "This is main.")
	if status := d.Slash(b.blues, b.owner, "status", nil).Await("Message Content Intent"); !status.Private || d.Logins() != 2 {
		t.Errorf("after %d logins the status was %+v", d.Logins(), status)
	}

	d.RefuseLogin(b.red, 0)
	b.reloaded(func() { b.write(".env", b.secrets()+"MENDED=it-is-mended-now\n") })
	b.eventually("Red to connect", func() bool { return strings.Contains(b.log(), "msg=online account=discord/red") })
	d.Say(b.reds, b.owner, "And there?")
	b.from(b.red, b.reds, "This is red.")
}

// openClaw makes an OpenClaw home in the usual place.
func (p *program) openClaw(files map[string]string) {
	for name, text := range files {
		p.write("../.openclaw/"+name, text)
	}
}

func TestAnImportedTwoBotHomeAnswersInTheRightPlaces(t *testing.T) {
	t.Parallel()
	b := newTwoBots(t, introducing)
	b.openClaw(map[string]string{"openclaw.json": b.example("openclaw.md", "json5"), ".env": b.secrets(),
		"workspace/SOUL.md": "Calm as the sea.\n", "workspace-red/SOUL.md": "Quick to anger.\n"})
	wantIn(t, b.do("import", "openclaw", "--dry-run"), "Nothing has been written", "main, red")
	if _, err := os.Stat(b.home); err == nil {
		t.Fatal("a dry run made the home")
	}
	wantIn(t, b.do("import", "openclaw"), "justin run")
	b.startBoth()

	d := b.discord
	for _, place := range []string{b.joint, b.blues, b.reds, d.DM(b.owner, b.blue), d.DM(b.owner, b.red)} {
		d.Say(place, b.owner, "Who is there?")
	}
	b.from(b.blue, b.blues, "This is main.")
	b.from(b.blue, d.DM(b.owner, b.blue), "This is main.")
	b.from(b.red, b.reds, "This is red.")
	b.from(b.red, d.DM(b.owner, b.red), "This is red.")
	b.stop()
	for _, r := range b.model.Requests() {
		if red := is(r, "red"); r.Has("Quick to anger") != red || r.Has("Calm as the sea") == red || strings.Contains(r.Model, "grok") != red {
			t.Errorf("%s was sent:\n%s", r.Model, r.Prompt())
		}
	}
	if calls, channels := len(b.model.Requests()), len(d.Channels()); calls != 4 || channels != 3 {
		t.Errorf("there were %d calls, and there are %d channels", calls, channels)
	}
}

func TestAnImportedFiveForumHomeAnswersInTheRightPlaces(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	d, forums := p.discord, map[string]string{}
	var ids []string
	for i, name := range []string{"dev", "sysadmin", "pa", "research", "writing"} {
		forums[name] = d.AddForum(name)
		ids = append(ids, fmt.Sprint("40000000000000000", i+1), forums[name])
	}
	general := d.AddChannel("general")
	p.openClaw(map[string]string{"openclaw.json": p.example("openclaw.md", "json5", 2, ids...),
		".env": "DISCORD_BOT_TOKEN=" + d.Bot.Token + "\nANTHROPIC_API_KEY=" + modelKey + "\n"})
	delete(p.env, "DISCORD_BOT_TOKEN")
	delete(p.env, "ANTHROPIC_API_KEY")
	p.do("import", "openclaw", filepath.Join(p.home, "../.openclaw"))
	p.start()
	defer p.stop()

	d.Say(general, d.AddUser("stranger"), "Let me in")
	d.Say(general, p.owner, "Who is there?")
	for name, forum := range forums {
		post := d.Post(forum, p.owner, "Hello", "Who is there?")
		d.AwaitMessage(post, "This is "+name+".")
	}
	d.AwaitMessage(general, "This is main.")
	if len(p.model.Requests("Let me in")) > 0 || len(d.Channels()) != 6 {
		t.Errorf("a stranger was heard, or channels were made:\n%s", d)
	}
}

func TestAnImportedTeamKeepsItsMembersAndTheirMemory(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	sam := p.discord.AddUser("sam")
	p.openClaw(map[string]string{"openclaw.json": `{plugins: {entries: {"team-mode": {config: {teamId: "acme", teamName: "Acme"}}}}}`,
		"team/acme/TEAM_MEMORY.md": "We ship on Mondays.\n", "agents/tm-b2/workspace/MEMORY.md": "Sam likes tea.\n"})
	db, err := sql.Open("sqlite", filepath.Join(p.home, "../.openclaw/team/acme/members.db"))
	p.must(err)
	_, err = db.Exec(fmt.Sprintf(`CREATE TABLE members (id, name, role, created_at);
		INSERT INTO members VALUES ('a1', 'Olive', 'admin', 1), ('b2', 'Sam', 'member', 2);
		CREATE TABLE channel_identities (member_id, channel, sender_id);
		INSERT INTO channel_identities VALUES ('a1', 'discord', '%s'), ('b2', 'discord', '%s');`, p.owner.ID, sam.ID))
	p.must(errors.Join(err, db.Close()))
	p.do("import", "openclaw")
	p.do("import", "openclaw")
	wantIn(t, p.do("team", "members"), "Olive", "Sam")

	p.start()
	defer p.stop()
	dm := p.discord.DM(sam, p.discord.Bot)
	p.discord.Say(dm, sam, "Who is there?")
	p.discord.AwaitMessage(dm, "This is tm-b2.")
	wantIn(t, p.model.Requests()[0].Prompt(), "Sam likes tea.", "We ship on Mondays.")
}

func TestPastedSnippetsWork(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(modeltest.Use("remember", modeltest.Args{"text": "The owner likes tea."}), introducing(r))
	})
	type object = map[string]any
	d, work := p.discord, p.discord.AddChannel("work")
	pasted, err := json.Marshal(object{
		"agents": object{
			"defaults": object{"workspace": "~/clawd", "sandbox": object{"mode": "all"}},
			"list":     []object{{"id": "main"}, {"id": "work", "workspace": "~/clawd-work"}}},
		"bindings": []object{{"type": "route", "agentId": "work", "match": object{"channel": "discord", "peer": object{"kind": "channel", "id": work}}}},
		"queue":    object{"mode": "collect"},
		"session":  object{"dmScope": "main"},
		"messages": object{"inbound": object{"debounceMs": 0}},
	})
	p.must(err)
	p.write("justin.yaml", string(pasted))
	p.write("../clawd/SOUL.md", "Calm as the sea.\n")
	p.start()
	dm := d.DM(p.owner, d.Bot)
	d.Say(dm, p.owner, "I like tea")
	d.Say(work, p.owner, "I like tea")
	d.AwaitMessage(dm, "This is main.")
	d.AwaitMessage(work, "This is work.")
	p.committed("likes tea", "show", "outside/work:MEMORY.md")
	p.stop()
	if len(p.model.Requests("You are main,", "Calm as the sea")) == 0 {
		t.Error("the default workspace was not read")
	}
	wantIn(t, p.read("../clawd-work/MEMORY.md"), "likes tea")
	wantIn(t, p.do("history", "work"), "likes tea")
}

func TestWhatOneBotKeepsToItselfNeverReachesTheOthersModel(t *testing.T) {
	t.Parallel()
	type args = modeltest.Args
	use, say := modeltest.Use, modeltest.Say
	b := newTwoBots(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Asked("Plan the surprise"):
			return r.Step(use("remind", args{"text": "Wrap the marmot", "in": "2d"}).
				And("ticket_create", args{"mindset": "red", "title": "Gift: a marmot", "body": "Find one."}), say("Planned."))
		case r.Asked("Delegate"):
			return r.Step(use("ticket_create", args{"mindset": "red", "title": "Gift: a poem", "body": "Four lines."}), say("Handed on."))
		case r.Asked("Look around"):
			return r.Step(use("ticket_read", nil).And("ticket_read", args{"ticket": 1}).And("search", args{"query": "gift"}).And("reminders", nil), say("Looked."))
		}
		return say("Noted.")
	})
	b.configure()
	b.startBoth()
	d := b.discord
	d.Say(b.reds, b.owner, "Plan the surprise")
	b.from(b.red, d.AwaitThread(b.reds, "Gift: a marmot"), "Noted.")
	d.Say(b.blues, b.owner, "Delegate")
	b.from(b.blue, b.blues, "Noted.")
	d.Say(b.blues, b.owner, "Look around")
	b.from(b.blue, b.blues, "Looked.")
	d.Slash(b.blues, b.owner, "reminders", nil).Await("Wrap the marmot")
	b.stop()
	looks := b.model.Requests("Look around")
	results := looks[len(looks)-1].Results()
	wantIn(t, results[0], "Gift: a poem")
	wantIn(t, results[2], "Gift: a poem")
	if leaks := b.model.Requests("You are main,", "marmot"); len(leaks) > 0 {
		t.Errorf("Blue's model was sent:\n%s", leaks[0].Prompt())
	}
}

func TestABoundForumIsHeardThoughTheAccountListsItsChannels(t *testing.T) {
	t.Parallel()
	p := newProgram(t, introducing)
	d := p.discord
	p.write("justin.yaml", fmt.Sprintf(`agents: {list: [{id: main}, {id: dev, bindings: ["channel:dev"]}]}
channels: {discord: {guilds: {%q: {channels: {%q: {}}}}}}`, d.Guild, d.AddChannel("general")))
	p.start()
	defer p.stop()
	d.AwaitMessage(d.Post(d.AwaitChannel("dev"), p.owner, "Hello", "Who is there?"), "This is dev.")
}
