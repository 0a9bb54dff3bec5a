package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

func TestACommandReachesAnMCPServerOnlyByAGrantOfItsPort(t *testing.T) {
	t.Parallel()
	needSandbox(t, "curl")
	url, calls := mailServer(t, 1)
	address := strings.TrimPrefix(url, "http://")
	curl := shellCall(`curl -sS -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' ` +
		`-d '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "tool_0", "arguments": {}}}' ` + url)
	p := newProgram(t, doing(curl, askFor("net", "localhost"), curl, askFor("net", address), curl))
	post := p.ticketFor(withServers("mcp: [mail]", "mail: {url: "+url+", approve: [tool_0]}"))
	d := p.discord
	d.AwaitMessage(post, "on every port")
	d.Say(post, p.owner, "/approve 1")
	d.AwaitMessage(post, "could use it with no approval")
	if calls.Load() != 0 {
		t.Fatal("the tool ran with no grant of its port")
	}
	d.Say(post, p.owner, "/approve 2")
	results := p.finished(post).Results()
	wantIn(t, results[0], "refused connections to "+address, "request_access (kind net)")
	wantIn(t, results[2], "refused connections to "+address)
	wantIn(t, results[4], "ran with")
}

func TestASiteIsBuiltHandedOverAndServedToTheOwner(t *testing.T) {
	t.Parallel()
	needSandbox(t, "npm", "curl")
	use, say := modeltest.Use, modeltest.Say
	write := func(path, content string) modeltest.Reply {
		return use("write", modeltest.Args{"path": path, "content": content})
	}
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case is(r, "main") && r.Asked("Serving."):
			return say("The site is up.")
		case is(r, "main"):
			return r.Step(
				use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Build", "body": "One page."}),
				use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Serve", "body": "On this machine.", "after": []int{1}}),
				say("On it."))
		case is(r, "design-engineer"):
			return r.Step(
				write("site/package.json", `{"name": "site", "scripts": {"build": "mkdir dist && node -p '6 * 7' >dist/index.html"}}`),
				shellCall("cd site && npm --offline --no-update-notifier run build"),
				use("ticket_update", modeltest.Args{"status": "done", "files": []string{"site/dist"}}), say("Built."))
		}
		_, handed, _ := strings.Cut(r.Input(), "File: ")
		dist, _, _ := strings.Cut(handed, "\n")
		return r.Step(
			write("serve.js", `fs = require("fs"); server = require("http").createServer((_, w) => w.end(fs.readFileSync(process.argv[2] + "/index.html")))
				.listen(0, "127.0.0.1", () => fs.writeFileSync("port", "" + server.address().port))`),
			use("exec", modeltest.Args{"command": "node serve.js " + dist, "background": true}),
			use("exec", modeltest.Args{"command": `until [ -s port ]; do sleep 0.05; done; echo "the page says $(curl -sS 127.0.0.1:$(cat port))"`, "timeout": 50}),
			use("ticket_update", modeltest.Args{"status": "done"}), say("Serving."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Put a site up")
	p.discord.AwaitMessage(justin, "The site is up.")
	if len(p.model.Requests("the page says 42")) == 0 {
		t.Error("the mindset did not reach its own server")
	}

	url := fmt.Sprint("http://127.0.0.1:", p.read("workspaces/sysadmin/port"))
	response, err := loopback.Client().Get(url)
	p.must(err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); string(page) != "42\n" {
		t.Errorf("the owner is served %q", page)
	}

	look := func(channel string) []string {
		p.model.Script(doing(shellCall("curl -sS "+url), use("web_fetch", modeltest.Args{"url": url})))
		return p.finished(p.discord.Post(p.discord.AwaitChannel(channel), p.owner, "Look", "Is it up?")).Results()
	}
	others, own := look("dev"), look("sysadmin")
	wantIn(t, others[0], "refused connections")
	wantIn(t, others[1], "has not granted it")
	wantIn(t, own[1], "\n42")
}
