package main

import (
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestAskingAgainInsteadOfApprovingGetsAReply(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Never mind") {
			return modeltest.Say("Dropped.")
		}
		return modeltest.Use("exec", modeltest.Args{"command": "expr 6 + 36"})
	})
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, tools: {exec: {mode: ask}},", 1))
	p.start()
	p.begin("", "ask", "-m", "sysadmin", "-t", "k", "Add them").exits(t, exitWaiting)
	wantIn(t, p.begin("", "ask", "-m", "sysadmin", "-t", "k", "Never mind").exits(t, 0).stdout.String(), "Dropped.")
}

func TestTheTurnAfterAGrantHasItAndMainKnowsUnlessTheAgentIsSeparate(t *testing.T) {
	t.Parallel()
	notes, diary := folderWith(t, "the plan"), folderWith(t, "")
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(readCall(notes+"/note"), modeltest.Say(strings.Join(r.Results(), "")))
	})
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: design-engineer,", "id: design-engineer, separate: true, grants: {folders: ["+diary+"]},", 1))
	p.start()
	p.do("grant", "sysadmin", "--read-only", notes)
	wantIn(t, p.do("ask", "-m", "sysadmin", "Read it"), "the plan")

	wantIn(t, p.do("prompt", "design-engineer"), "Granted: "+diary)
	prompt := p.do("prompt", "main")
	wantIn(t, prompt, "- sysadmin holds "+notes+" (read-only)")
	if strings.Contains(prompt, diary) || strings.Contains(p.do("prompt", "design-engineer"), notes) {
		t.Error("a grant is shown across a separate agent's boundary")
	}
}
