package main

import (
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestOneTapMakesAProposedMindset(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Asked("We need a lawyer"):
			return r.Step(modeltest.Use("propose", modeltest.Args{"path": "mindsets/legal", "content": "Reads contracts\n"}), modeltest.Say("It is there."))
		case is(r, "legal"):
			return modeltest.Say("Read.")
		}
		return modeltest.Say("Noted.")
	})
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "We need a lawyer")
	question := p.discord.AwaitMessage(justin, "Reads contracts")
	if strings.Contains(p.read("justin.yaml"), "legal") {
		t.Fatal("it was added before the owner agreed")
	}
	p.discord.Press(question, p.owner, "Approve once")
	p.discord.AwaitMessage(justin, "It is there.")
	p.discord.AwaitMessage(p.discord.Post(p.discord.AwaitChannel("legal"), p.owner, "Lease", "Look at it"), "Read.")
	wantIn(t, p.read("workspaces/legal/IDENTITY.md"), "Reads contracts")
}
