package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

func TestTwoTicketsLandProvedBranchesInAGrantedRepository(t *testing.T) {
	t.Parallel()
	if !isolateChromium(t) {
		return
	}
	repo, pages := t.TempDir(), http.NewServeMux()
	site := httptest.NewServer(pages)
	defer site.Close()
	branches, screenshot := map[string]string{"feed": "ticket-1-feed", "about": "ticket-2-about"}, regexp.MustCompile(`/\S+\.jpg`)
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
			shellCall("echo '<h1>"+page+"</h1>' >"+page+".html; git add .; git commit -qm "+page),
			use("browser", modeltest.Args{"action": "open", "text": site.URL + "/" + branches[page] + "/" + page + ".html"}),
			use("browser", modeltest.Args{"action": "screenshot"}),
			use("attach", modeltest.Args{"path": screenshot.FindString(strings.Join(r.Results(), "\n"))}),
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
	p.do("grant", "design-engineer", "--net", strings.TrimPrefix(site.URL, "http://"))
	pages.Handle("/", http.FileServer(http.Dir(filepath.Join(p.home, "workspaces/design-engineer/.checkouts"))))
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Add two pages")
	p.discord.AwaitMessage(justin, "Both are ready.")

	report := p.model.Requests("Report on")[0].Input()
	for page, branch := range branches {
		if files := git("ls-tree", "--name-only", branch); files != page+".html\n" {
			t.Errorf("%s has %q", branch, files)
		}
		wantIn(t, report, "Branch "+branch+" is in", "passed:\n$ cat *.html\n<h1>"+page+"</h1>")
		wantIn(t, p.model.Requests("Add "+page+".", "will be done")[0].Results()[2], "heading", page)
	}
	if shots := screenshot.FindAllString(report, -1); len(shots) != 2 || shots[0] == shots[1] {
		t.Errorf("the report has the screenshots %q", shots)
	}
	p.stop()
	if versioned := p.git("log", "--all", "--format=%h", "--", "*.html"); versioned != "" {
		t.Errorf("a checkout is versioned with the notes, in %s", versioned)
	}
}
