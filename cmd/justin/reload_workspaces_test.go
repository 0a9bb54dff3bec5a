package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
	"justin/mindsets"
)

func remembering(r modeltest.Request) modeltest.Reply {
	return r.Step(modeltest.Use("remember", modeltest.Args{"text": "The disk is new."}), modeltest.Say("Noted."))
}

func TestARefusedReloadMovesNoWorkspace(t *testing.T) {
	t.Parallel()
	p := newProgram(t, remembering)
	p.write("justin.yaml", threeMindsets)
	p.start()
	moved := strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, workspace: workspaces/moved,", 1)
	// The team refuses this ID, after the workspaces have been prepared.
	p.write("justin.yaml", moved+"    - {id: "+string(mindsets.MemberAgent("ana"))+"}\nteam: {teamId: acme, teamName: Acme}\n")
	wantIn(t, p.discord.AwaitMessage(p.discord.DM(p.owner, p.discord.Bot), "go on with the old ones").Text, "needs another ID")

	p.do("ask", "-m", "sysadmin", "Note it")
	p.committed("The disk is new.", "show", "HEAD:workspaces/sysadmin/MEMORY.md")
	if _, err := os.Stat(filepath.Join(p.home, "workspaces/moved")); err == nil {
		t.Error("the refused workspace was made")
	}
}

func TestANewMindsetMayHaveARemovedOnesFolder(t *testing.T) {
	t.Parallel()
	p := newProgram(t, remembering)
	p.write("justin.yaml", threeMindsets)
	p.start()
	p.reloaded(func() {
		p.write("justin.yaml", strings.Replace(threeMindsets, "id: design-engineer,", "id: web, workspace: workspaces/design-engineer/web,", 1))
	})
	p.do("ask", "-m", "web", "Note it")
	p.committed("The disk is new.", "show", "HEAD:workspaces/design-engineer/web/MEMORY.md")
}
