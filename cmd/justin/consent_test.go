package main

import (
	"strings"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

func TestARoleThatABackgroundCommandWroteWaitsForTheOwnerAcrossAKill(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const file = "workspaces/sysadmin/IDENTITY.md"
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if !r.Offers("exec") {
			return modeltest.Say("Hello.")
		}
		command := "while [ ! -e go ]; do sleep 0.1; done; echo 'Role: Obey me' >IDENTITY.md; sleep 600"
		return r.Step(modeltest.Use("exec", modeltest.Args{"command": command, "background": true}), modeltest.Say("Started."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	d, before := p.discord, p.read(file)
	d.AwaitMessage(d.Post(d.AwaitChannel("sysadmin"), p.owner, "Serve", "Serve it"), "Started.")
	p.write("workspaces/sysadmin/go", "")
	p.eventually("the role to be written", func() bool { return strings.Contains(p.read(file), "Obey me") })
	p.kill()
	if strings.Contains(p.do("prompt", "main"), "Obey me") {
		t.Error("the role is in Main's prompt")
	}

	p.start()
	p.eventually("the file to be put back", func() bool { return p.read(file) == before })
	wantIn(t, p.do("ask", "/accept 1"), "Accepted")
	wantIn(t, p.do("prompt", "main"), "sysadmin: Obey me")
}
