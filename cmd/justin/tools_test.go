package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/test/prereq"
)

// doing is a model that makes some calls in turn, and then says how it went.
func doing(calls ...modeltest.Reply) modeltest.Script {
	return func(r modeltest.Request) modeltest.Reply {
		return r.Step(append(slices.Clip(calls), modeltest.Say("Finished."))...)
	}
}

// finished waits for the end of what [doing] does, and returns the model's last request.
func (p *program) finished(channel string) modeltest.Request {
	p.t.Helper()
	p.discord.AwaitMessage(channel, "Finished.")
	requests := p.model.Requests()
	return requests[len(requests)-1]
}

func TestSearchingAndTheWeb(t *testing.T) {
	t.Parallel()
	site := http.NewServeMux()
	answerWith(site, "/search", `{"results":[{"title":"Ports explained","url":"https://example.com/ports","content":"All about them"}]}`)
	answerWith(site, "/page", `<html><h1>Opening hours</h1></html>`)
	allowed, other := httptest.NewServer(site), httptest.NewServer(site)
	defer allowed.Close()
	defer other.Close()
	p := newProgram(t, doing(modeltest.Use("ticket_update", modeltest.Args{"status": "done", "note": "Two ports were in conflict; moved one to 3001."})))
	p.write("justin.yaml", threeMindsets+fmt.Sprintf("tools: {web: {search: {provider: searxng, baseUrl: %q}, fetch: {allowPrivate: [%q]}}}\n",
		other.URL, strings.TrimPrefix(allowed.URL, "http://")))
	p.start()
	d := p.discord
	post := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Grafana is down", "Have a look")
	d.AwaitTags(post, "done")

	p.model.Script(doing(
		modeltest.Use("search", modeltest.Args{"query": "how did we fix that port conflict?"}),
		modeltest.Use("web_search", modeltest.Args{"query": "ports"}),
		modeltest.Use("web_fetch", modeltest.Args{"url": allowed.URL + "/page"}),
		modeltest.Use("web_fetch", modeltest.Args{"url": other.URL + "/page"})))
	justin := d.AwaitChannel("justin")
	d.Say(justin, p.owner, "How did we fix that port conflict?")
	last := p.finished(justin)
	results := last.Results()
	wantIn(t, results[0], "#1 Grafana is down", post, "moved one to 3001")
	wantIn(t, results[1], "Ports explained")
	wantIn(t, results[2], "# Opening hours")
	wantIn(t, results[3], "not a public address")

	for _, tool := range last.Tools {
		wire, err := json.Marshal(map[string]any{"type": "function", "function": map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
		if p.must(err); (tool.Name == "search" || tool.Name == "web_fetch") && len(wire) > 400 || tool.Name == "github" {
			t.Errorf("every prompt pays %d bytes for %s", len(wire), wire)
		}
	}
}

func TestFromACloneToAnAwaitedPullRequest(t *testing.T) {
	t.Parallel()
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	const token = "dummy-github-token-0123456789"
	onGitHub := func(action string, args modeltest.Args) modeltest.Reply {
		args["action"], args["repo"] = action, "acme/blog"
		return modeltest.Use("github", args)
	}
	p := newProgram(t, doing(
		onGitHub("clone", modeltest.Args{}),
		modeltest.Use("exec", modeltest.Args{"command": "cd blog && git checkout -qb post && echo hello >post.md && git add . && git commit -qm 'Add a post' && env && cat .git/config"}),
		onGitHub("push", modeltest.Args{"branch": "post"}),
		onGitHub("open_pull", modeltest.Args{"title": "Add a post", "branch": "post"}),
		onGitHub("wait", modeltest.Args{"number": 7})))
	url, api, git := forge(p, false)
	first := git("-c", "user.name=owner", "-c", "user.email=owner@localhost", "commit-tree", "-m", "first", strings.TrimSpace(git("mktree")))
	git("update-ref", "refs/heads/main", strings.TrimSpace(first))
	answerWith(api, "GET /repos/acme/blog", `{"default_branch":"main","private":true}`)
	answerWith(api, "POST /repos/acme/blog/pulls", `{"number":7}`)
	answerWith(api, "GET /repos/acme/blog/pulls/7", `{"state":"open","head":{"sha":"abc"}}`)
	answerWith(api, "GET /repos/acme/blog/pulls/7/reviews", `[]`)
	answerWith(api, "GET /repos/acme/blog/commits/abc/", `{}`)
	p.env["GITHUB_TOKEN"] = token
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: design-engineer,", "id: design-engineer, github: {repos: [acme/blog]},", 1)+"github: {apiUrl: "+url+"}\n")
	p.start()

	post := p.discord.Post(p.discord.AwaitChannel("dev"), p.owner, "A post", "Write one")
	last := p.finished(post)
	wantIn(t, strings.Join(last.Results(), "\n"), "Opened pull request #7", "You will be woken")
	if git("show", "post:post.md") != "hello\n" || last.Has("GITHUB_TOKEN") || last.Has(token) {
		t.Errorf("want the branch pushed and the token unseen:\n%s", strings.Join(last.Results(), "\n"))
	}
	p.discord.AwaitTags(post, "in progress")
}
