package main

import (
	"testing"

	"justin/internal/model/modeltest"
)

func TestTheMachineIsGrantedByATapOrByTheCommand(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	look := shellCall("ls /var/log >/dev/null && echo listed")
	p := newProgram(t, doing(look, modeltest.Use("request_access", modeltest.Args{"kind": "machine"}), look))
	post := p.ticketFor(threeMindsets)
	p.discord.Press(p.discord.AwaitMessage(post, "see this machine's processes"), p.owner, "Grant")
	results := p.finished(post).Results()
	wantIn(t, results[0], "request_access (kind machine)")
	wantIn(t, results[2], "listed")
	p.do("grant", "design-engineer", "--machine")
	wantIn(t, p.do("prompt", "design-engineer"), "Granted: a view of this machine")
}

func TestStatusListsWatchesAndKeptCommands(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProgram(t, doing(modeltest.Use("exec", modeltest.Args{"command": "sleep 600", "keep": true})))
	post := p.ticketFor(threeMindsets + `
jobs:
  - {id: site, every: 5m, mindset: sysadmin, text: Mend it, command: 'state=up; echo "${state}"'}
`)
	p.finished(post)
	wantIn(t, p.do("status"), "reminder 2 (kept command), for sysadmin: sleep 600", `state=up; echo "${state}"`, "every 5 minutes", "job site")
	p.do("reminders", "cancel", "2")
}
