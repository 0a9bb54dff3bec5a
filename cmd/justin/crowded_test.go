package main

import (
	"fmt"
	"strings"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

func TestMainAnswersWhileTicketsRunCommandsInEveryTurn(t *testing.T) {
	t.Parallel()
	needSandbox(t, "sleep")
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Input(), "Are you there?") {
			return modeltest.Say("Here.")
		}
		return r.Step(modeltest.Use("exec", modeltest.Args{"command": "sleep 100"}), modeltest.Say("Slept."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	d := p.discord
	forum, main := d.AwaitChannel("sysadmin"), d.AwaitChannel("justin")
	for i := range 16 {
		d.AwaitTags(d.Post(forum, p.owner, fmt.Sprint("Nap ", i), "Sleep"), "in progress")
	}
	last := d.Post(forum, p.owner, "One more", "Sleep")
	d.AwaitTags(last, "todo")
	d.Slash(last, p.owner, "status", nil).Await("waiting for another turn")
	d.Say(main, p.owner, "Are you there?")
	d.AwaitMessage(main, "Here.")
	d.Slash(main, p.owner, "status", nil).Await("16 in progress")
}
