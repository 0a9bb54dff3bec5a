package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model/modeltest"
)

// chats is how many the turns on a service are spread over, since justin sends
// no more than five messages at once to each.
const chats = 5

// An entrance is a way in which people reach justin.
type entrance struct {
	name string
	turn func()
}

func (p *bench) entrances(e everywhere) []entrance {
	channel := p.discord.AwaitChannel("justin")
	on := func(service *chattest.Ledger, format string, say func(in chat.ChatID, text string)) func() {
		return func() {
			question, answer := p.question()
			say(chat.ChatID(fmt.Sprintf(format, p.asked%chats)), question)
			service.AwaitSent(p.t, answer)
		}
	}
	return []entrance{
		{"discord", func() { p.onDiscord(channel) }},
		{"board", p.openBoard().ask},
		{"ask", p.onCommandLine},
		{"telegram", on(&e.telegram.Ledger, "-100%d", func(in chat.ChatID, text string) { e.telegram.Say(chat.Address{Chat: in}, onTelegram, text) })},
		{"slack", on(&e.slack.Ledger, "C000000000%d", func(in chat.ChatID, text string) {
			e.slack.Say(chat.Address{Chat: in, Thread: "1600000000.000001"}, onSlack, text)
		})},
		{"signal", on(&e.signal.Ledger, "%daB+cD/eFgH+IjKl/MnOpQrStUvWxYz0123456789a8=", func(in chat.ChatID, text string) { e.signal.Say(in, onSignal, text) })},
		{"teams", on(&e.teams.Ledger, "19:channel%d@thread.tacv2", func(in chat.ChatID, text string) {
			e.teams.Say(chat.Address{Chat: in, Thread: "1600000000000"}, onTeams, text)
		})},
	}
}

// BenchmarkPost is a new post in a forum, from its first message to its tag.
func BenchmarkPost(b *testing.B) {
	p := newBench(b, newProgram(b, nil))
	p.start()
	forum := p.discord.AwaitChannel("dev")
	post := func() {
		question, answer := p.question()
		thread := p.discord.Post(forum, p.owner, question, question)
		p.discord.AwaitMessage(thread, answer)
		p.discord.AwaitTags(thread, "review")
		time.Sleep(100 * time.Millisecond) // waking from idle is part of the cost
	}
	post()
	p.measure(b, post)
}

// BenchmarkThread is a turn in a long conversation, by each way in.
func BenchmarkThread(b *testing.B) {
	for _, messages := range []int{200, 2000} {
		b.Run(fmt.Sprint("messages=", messages), func(b *testing.B) {
			e := newEverywhere(b, benchSettings, nil)
			p := newBench(b, e.program)
			e.start()
			entrances := p.entrances(e)
			for _, in := range entrances {
				for range chats {
					in.turn()
				}
			}
			e.stop()
			p.change(func(tx *journal.Tx) {
				for _, id := range journal.Column[journal.ConversationID](tx, "SELECT DISTINCT conversation FROM entries") {
					journaltest.AddMessages(tx, tx.Conversation(id), messages)
				}
			})
			e.start()
			for _, in := range p.entrances(e) {
				b.Run(in.name, func(b *testing.B) { p.measure(b, in.turn) })
			}
		})
	}
}

// BenchmarkHome is a turn on Discord beside more and more of what a home holds.
func BenchmarkHome(b *testing.B) {
	for _, grown := range []struct {
		name  string
		usual int
		add   func(p *bench, i int)
	}{
		{"skills", 10, func(p *bench, i int) {
			p.write(fmt.Sprintf("skills/job%d/SKILL.md", i), "---\ndescription: Does one job, when it is asked for by name.\n---\n"+strings.Repeat("A step.\n", 500))
		}},
		{"mindsets", 5, func(p *bench, i int) {
			if i >= 3 {
				p.write("justin.yaml", p.read("justin.yaml")+fmt.Sprintf("    - {id: helper%d}\n", i))
			}
		}},
		{"notes", 365, func(p *bench, i int) { p.write(fmt.Sprintf("workspaces/main/memory/%d.md", i), "- A note.\n") }},
	} {
		for _, n := range []int{grown.usual, 10 * grown.usual} {
			b.Run(fmt.Sprint(grown.name, "=", n), func(b *testing.B) {
				p := newBench(b, newProgram(b, nil))
				for i := range n {
					grown.add(p, i)
				}
				p.measureTurns("justin")
			})
		}
	}
}

// measureTurns starts the program, and measures turns in a Discord channel.
func (p *bench) measureTurns(name string) {
	p.start()
	channel := p.discord.AwaitChannel(name)
	p.onDiscord(channel)
	p.eventually("the first commit", func() bool { return p.git("rev-parse", "--verify", "-q", "HEAD") != "" })
	p.measure(p.b, func() { p.onDiscord(channel) })
}

// BenchmarkCommand is a turn that runs one command in the default sandbox.
func BenchmarkCommand(b *testing.B) {
	p := newScriptedBench(b, newProgram(b, nil), func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 && !strings.Contains(results[0], "42") {
			b.Error(results[0])
		}
		return r.Step(modeltest.Use("exec", modeltest.Args{"command": "echo $((6 * 7))"}), answer(r))
	})
	p.write("justin.yaml", benchSettings+`    - {id: hand, bindings: ["channel:shell"]}`)
	p.measureTurns("shell")
}

// BenchmarkLongReply is a reply of markdown, from the model's stream to `justin ask`.
func BenchmarkLongReply(b *testing.B) {
	const unit = "## Step\n\nSome **bold** words and a [link](https://example.com).\n\n```go\nx := 1\n```\n\n"
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			reply := strings.Repeat(unit, size/len(unit)) + "The end."
			p := newBench(b, newProgram(b, nil), modeltest.Say(reply))
			p.start()
			p.measure(b, func() {
				if printed := p.run("ask", "Write it all out"); len(printed) < len(reply) {
					b.Fatalf("%d bytes of %d were printed", len(printed), len(reply))
				}
			})
		})
	}
}
