package main

import (
	"os/exec"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

func TestTwoTicketsLandProvedBranchesInAGrantedRepository(t *testing.T) {
	t.Parallel()
	needSandbox(t, "git")
	repo := t.TempDir()
	use, say := modeltest.Use, modeltest.Say
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		page := "feed"
		switch {
		case is(r, "main") && r.Asked("Report on"):
			return say("Both are ready.")
		case is(r, "main"):
			return r.Step(
				use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Feed", "body": "Add feed."}).
					And("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "About", "body": "Add about."}),
				say("On it."))
		case r.Asked("Add about."):
			page = "about"
		}
		return r.Step(
			use("checkout", modeltest.Args{"repo": repo}),
			shellCall("echo '<h1>"+page+"</h1>' >"+page+".html; git add .; git commit -qm "+page+`; printf '\211PNG\r\n\032\n' >../../`+page+".png"),
			use("attach", modeltest.Args{"path": "../../" + page + ".png"}),
			use("ticket_update", modeltest.Args{"status": "done", "proof": "cat *.html"}),
			say("Added."))
	})
	git := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", repo, "-c", "user.name=owner", "-c", "user.email=owner@localhost"}, args...)...).Output()
		p.must(err)
		return string(output)
	}
	git("init", "-b", "main")
	git("commit", "--allow-empty", "--no-gpg-sign", "-m", "first")
	p.write(config.File, threeMindsets)
	p.start()
	p.do("grant", "design-engineer", "--folder", repo)
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Add two pages")
	p.discord.AwaitMessage(justin, "Both are ready.")

	report := p.model.Requests("Report on")[0].Input()
	for branch, page := range map[string]string{"ticket-1-feed": "feed", "ticket-2-about": "about"} {
		if files := git("ls-tree", "--name-only", branch); files != page+".html\n" {
			t.Errorf("%s has %q", branch, files)
		}
		wantIn(t, report, "Branch "+branch+" is in", "passed:\n$ cat *.html\n<h1>"+page+"</h1>", "files/"+page+".png")
	}
	p.stop()
	if versioned := p.git("log", "--all", "--format=%h", "--", "*.html"); versioned != "" {
		t.Errorf("a checkout is versioned with the notes, in %s", versioned)
	}
}
