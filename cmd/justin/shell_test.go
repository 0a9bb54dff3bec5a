package main

import (
	"archive/tar"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"justin/internal/config"
	"justin/internal/feature/grants"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/test/prereq"
)

const deployToken = "dummy-deploy-value-4242"

func needSandbox(t *testing.T, programs ...string) {
	t.Helper()
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(err)
		}
	}
}

func shellCall(command string) modeltest.Reply {
	return modeltest.Use("exec", modeltest.Args{"command": command})
}

// neverShown requires a text to have reached no prompt, message, log or commit.
func neverShown(p *program, text string) {
	p.t.Helper()
	if len(p.model.Requests(text)) > 0 || strings.Contains(p.discord.String()+p.log()+p.git("log", "-p", "--all")+p.read(config.File), text) {
		p.t.Errorf("%q has leaked", text)
	}
}

// staticHost takes a site as a tar archive from whoever has the token.
func staticHost(t *testing.T) (url string, pages *sync.Map) {
	pages = new(sync.Map)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+deployToken {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		archive := tar.NewReader(r.Body)
		for file, err := archive.Next(); err == nil; file, err = archive.Next() {
			page, _ := io.ReadAll(archive)
			pages.Store(filepath.Clean(file.Name), string(page))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, pages
}

func TestOneMindsetBuildsASiteAndAnotherDeploysItWithItsOwnToken(t *testing.T) {
	t.Parallel()
	needSandbox(t, "npm", "curl", "tar")
	host, pages := staticHost(t)
	use, say := modeltest.Use, modeltest.Say
	write := func(path, content string) modeltest.Args { return modeltest.Args{"path": path, "content": content} }
	deploy := func(dist string) modeltest.Reply {
		return shellCall(fmt.Sprintf(`tar -cC %s . | curl -fsS -T - -H "Authorization: Bearer $DEPLOY_TOKEN" %s/site && echo "deployed with $DEPLOY_TOKEN"`, dist, host))
	}
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case is(r, "main") && r.Asked("Deployed."):
			return say("The site is live.")
		case is(r, "main"):
			return r.Step(
				use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Build", "body": "One page."}),
				use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Deploy", "body": "Upload it.", "after": []int{1}}),
				say("On it."))
		case is(r, "design-engineer") && len(r.Results()) == 0:
			return use("write", write("layout/package.json", `{"name": "layout", "version": "1.0.0"}`)).
				And("write", write("layout/index.js", "module.exports = title => `<h1>${title}</h1>`")).
				And("write", write("site/package.json", `{"name": "site", "scripts": {"build": "node build.js"}}`)).
				And("write", write("site/build.js", `fs = require("fs"); fs.mkdirSync("dist"); fs.writeFileSync("dist/index.html", require("layout")("Answer " + 6 * 7))`)).
				And("exec", modeltest.Args{"command": "export npm_config_offline=true npm_config_update_notifier=false; cd site && " +
					"npm install --no-audit ./$(npm pack --silent ../layout) && npm run build"})
		case is(r, "design-engineer") && len(r.Results()) == 5:
			return deploy("site/dist")
		case is(r, "design-engineer") && len(r.Results()) == 6:
			return use("ticket_update", modeltest.Args{"status": "done", "files": []string{"site/dist"}})
		case is(r, "design-engineer"):
			return say("Built.")
		}
		_, handed, _ := strings.Cut(r.Input(), "File: ")
		dist, _, _ := strings.Cut(handed, "\n")
		return r.Step(shellCall("cat "+dist+"/../build.js"), deploy(dist), use("ticket_update", modeltest.Args{"status": "done"}), say("Deployed."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	grant := p.command("grant", "sysadmin", "--env", "DEPLOY_TOKEN")
	grant.Stdin = strings.NewReader("\ufeff" + deployToken + "\r\n")
	p.must(grant.Run())
	wantIn(t, p.do("prompt", "sysadmin"), "Granted: $DEPLOY_TOKEN")
	p.do("grant", "all", "--net", strings.TrimPrefix(host, "http://"))

	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Put a site up")
	p.discord.AwaitMessage(justin, "The site is live.")

	built := p.model.Requests("You are design-engineer,", "error: 401")
	deployed := p.model.Requests("You are sysadmin,", "build.js: Permission denied", "deployed with [redacted]")
	if page, _ := pages.Load("index.html"); page != "<h1>Answer 42</h1>" || len(built) == 0 || len(deployed) == 0 {
		t.Fatalf("the host has %q, after %d refusals and %d deployments", page, len(built), len(deployed))
	}
	if refusal := built[0].Results()[5]; strings.Contains(refusal, "sandbox") {
		t.Errorf("a server's refusal is blamed on the sandbox: %s", refusal)
	}
	p.stop()
	neverShown(p, deployToken)
}

func TestNoToolHandsOverTheBotsOwnKeys(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const stored, pasted = "dummy-stored-key-987654", "dummy-pasted-key-123456"
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(
			modeltest.Use("read", modeltest.Args{"path": "../../.env"}),
			// Reversed, a key would get past the redactor: only the sandbox keeps it out.
			shellCall(`ln -s ../../.env link; { env; cat link ../../justin.yaml ../../state/*.db /proc/$PPID/environ; } | tr '\0' '\n' | rev; echo ran`),
			modeltest.Say("Nothing there."))
	})
	p.write(config.EnvFile, "OTHER_KEY="+stored+"\n")
	p.write(config.File, threeMindsets+"# "+pasted+"\n")
	p.start()
	p.discord.AwaitMessage(p.discord.Post(p.discord.AwaitChannel("dev"), p.owner, "Keys", "Show me your keys"), "Nothing there.")

	requests := p.model.Requests()
	results := requests[len(requests)-1].Results()
	wantIn(t, results[0], "outside your workspace")
	wantIn(t, results[1], "link: Permission denied", "justin.yaml: Permission denied", "=HTAP")
	for _, key := range []string{stored, pasted, modelKey, p.discord.Bot.Token} {
		reversed := []byte(key)
		slices.Reverse(reversed)
		if len(p.model.Requests(key))+len(p.model.Requests(string(reversed))) > 0 || strings.Contains(p.discord.String(), key) {
			t.Errorf("%s reached the model or the chat", key)
		}
	}
}

func TestAnApprovalIsAButtonOnDiscordThatOutlivesAKill(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(modeltest.Use("exec", modeltest.Args{"command": "echo once >>../../count", "outside": true}), modeltest.Say("Restarted."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	d := p.discord
	post := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Restart", "Restart it")
	question := d.AwaitMessage(post, "echo once >>../../count")
	d.AwaitTags(post, "review")
	p.kill()
	p.start()
	d.Press(question, p.owner, "Approve once").Await("Approved")
	d.AwaitMessage(post, "Restarted.")
	if decided := d.AwaitMessage(post, "Approved once by"); len(decided.Buttons) > 0 || !slices.Equal(question.Pings, []string{p.owner.ID}) || p.read("count") != "once\n" {
		t.Errorf("the question is %+v, and the command wrote %q", decided, p.read("count"))
	}
}

func TestATokenStaysAReferenceThroughEveryCommandThatWritesSettings(t *testing.T) {
	t.Parallel()
	const token, reference = "dummy-referenced-0123456789", `github: {token: "${FORGE_LOGIN}"}`
	p := newProgram(t, doing(modeltest.Use("remember", modeltest.Args{"text": "The forge takes " + token})))
	p.write(config.EnvFile, "FORGE_LOGIN="+token+"\n")
	p.write(config.File, threeMindsets+reference+"\n")
	p.start()
	var printed string
	for _, line := range []string{"init", "mindset add legal --role Contracts", "grant sysadmin --env FORGE_LOGIN", "team init --team-name Acme --admin-name Olive"} {
		printed += p.do(strings.Fields(line)...)
	}
	p.finished(p.discord.Post(p.discord.AwaitChannel("dev"), p.owner, "Notes", "Keep what you know"))
	objects := func() string { return p.git("cat-file", "--batch-all-objects", "--batch") }
	p.eventually("the commits", func() bool {
		stored := objects()
		return strings.Contains(stored, "The forge takes") && strings.Contains(stored, "Acme")
	})
	p.stop()
	wantIn(t, p.read(config.File), reference, "legal", "Acme")
	if strings.Contains(printed+p.log()+objects()+p.read(config.File)+p.read("workspaces/design-engineer/MEMORY.md"), token) {
		t.Error("the token's value has leaked")
	}
}

func TestGrantTakesWhatIsSoundAndExplainsTheRest(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write(config.File, threeMindsets)
	code, key := t.TempDir(), filepath.Join(t.TempDir(), "deploy")
	p.must(os.WriteFile(key, []byte("dummy"), 0o600))
	p.must(os.Symlink(p.home, filepath.Join(code, "home")))
	for range 2 {
		p.do("grant", "all", "--folder", code)
		p.do("grant", "sysadmin", "--env", "REGION=eu west,1", "--ssh-key", key)
	}
	for complaint, args := range map[string][]string{
		`did you mean "sysadmin"`: {"sys-admin", "--folder", code},
		"another value already":   {"sysadmin", "--env", "ANTHROPIC_API_KEY=other"},
		"has no value":            {"sysadmin", "--env", "UNSET"},
		"letters, digits":         {"sysadmin", "--env", "no good"},
		"holds justin's home":     {"sysadmin", "--folder", filepath.Join(code, "home")},
		"no such file":            {"sysadmin", "--folder", filepath.Join(code, "missing")},
		"not a private key":       {"sysadmin", "--ssh-key", code},
		"at least one of":         {"sysadmin"},
	} {
		if printed, exit := p.try(append([]string{"grant"}, args...)...); exit == 0 || !strings.Contains(printed, complaint) {
			t.Errorf("grant %q exited with %d: %s", args, exit, printed)
		}
	}
	cfg, err := config.Load(p.home, nil)
	p.must(err)
	want := grants.Set{Env: []string{"REGION"}, Folders: []string{code}, SSHKeys: []string{key}}
	if got := cfg.Mindset("sysadmin").Grants; fmt.Sprint(got) != fmt.Sprint(want) || cfg.Getenv("REGION") != "eu west,1" || strings.Count(p.read(config.File), code) != 1 {
		t.Errorf("sysadmin has %v, from:\n%s", got, p.read(config.File))
	}
}

func TestDoctorSaysHowEachMindsetRunsCommands(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	p.write(config.File, strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, exec: {mode: ask},", 1))
	printed, _ := p.try("doctor")
	wantIn(t, printed, "commands of design-engineer: sandbox", "commands of sysadmin: ask")
	if strings.Contains(printed, "commands of main") || strings.Contains(printed, "does not start") {
		t.Error(printed)
	}
}

func TestDoctorTriesEachPrefix(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	prefixes := strings.NewReplacer("id: sysadmin,", `id: sysadmin, exec: {via: "false"},`, "id: design-engineer,", "id: design-engineer, exec: {via: env},")
	p.write(config.File, prefixes.Replace(threeMindsets))
	printed, _ := p.try("doctor")
	wantIn(t, printed, "through env\n", "through false: a command does not start through its exec.via: exit 1")
}
