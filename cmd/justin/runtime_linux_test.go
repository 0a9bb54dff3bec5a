package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

// offline runs a test again in a network namespace that has only loopback, with
// nothing but PATH in its environment. It reports whether this is that run.
func offline(t *testing.T) bool {
	const variable = "JUSTIN_TEST_OFFLINE"
	t.Helper()
	if os.Getenv(variable) != "" {
		if printed, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
			t.Fatal(err, string(printed))
		}
		links, _ := net.Interfaces()
		if slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&net.FlagUp != 0 && l.Flags&net.FlagLoopback == 0 }) {
			t.Fatalf("the namespace has a way out: %v", links)
		}
		return true
	}
	t.Parallel()
	prereq.Programs(t, "ip", "claude-agent-acp", "codex-acp")
	prereq.Check(t, os.Geteuid() == 0, "only root can make a network namespace")
	self, _ := os.Executable()
	again := exec.Command(self, "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	again.Env = []string{variable + "=yes", "PATH=" + os.Getenv("PATH")}
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	printed, err := again.CombinedOutput()
	prereq.Check(t, again.Process != nil, err)
	if t.Logf("%s", printed); err != nil {
		t.Error(err)
	}
	return false
}

// codingAgent is what differs between the real agents.
type codingAgent struct {
	shell   func(command string) modeltest.Reply
	prefix  string          // of justin's tools
	spent   string          // finds the figure that it reports in `justin usage`
	refusal modeltest.Reply // how its provider says that the credit is used up
}

var codingAgents = map[string]codingAgent{
	"claude": {
		shell:  func(command string) modeltest.Reply { return modeltest.Use("Bash", modeltest.Args{"command": command}) },
		prefix: "mcp__justin__", spent: `\$([\d.]+)`, refusal: modeltest.Fail(http.StatusBadRequest, "Your credit balance is too low"),
	},
	"codex": {
		shell: func(command string) modeltest.Reply {
			return modeltest.Use("exec_command", modeltest.Args{"cmd": command, "yield_time_ms": 30000})
		},
		prefix: "mcp__justin.", spent: `([\d,]+) tokens`, refusal: modeltest.Reply{Status: http.StatusTooManyRequests, Code: "usage_limit_reached"},
	},
}

// eachAgent runs a test on a home where an agent runs every mindset, and justin has no model key.
func eachAgent(t *testing.T, test func(*testing.T, *program, codingAgent)) {
	t.Parallel()
	for name, agent := range codingAgents {
		t.Run(name, func(t *testing.T) {
			if !offline(t) {
				return
			}
			p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
			delete(p.env, "ANTHROPIC_API_KEY")
			url := p.hosts["api.anthropic.com"]
			p.write(".env", "UNGRANTED=not-for-any-agent\nANTHROPIC_BASE_URL="+url+"\nANTHROPIC_AUTH_TOKEN=made-up-token\n")
			p.write("justin.yaml", threeMindsets+fmt.Sprintf("  defaults:\n    runtime: %s\n    grants: {net: [%q], env: [ANTHROPIC_BASE_URL, ANTHROPIC_AUTH_TOKEN]}\n",
				name, strings.TrimPrefix(url, "http://")))
			for _, id := range []string{"main", "design-engineer", "sysadmin"} {
				p.write("state/homes/"+id+"/.codex/config.toml", fmt.Sprintf("model = \"scripted\"\nmodel_provider = \"fake\"\n"+
					"[model_providers.fake]\nname = \"fake\"\nbase_url = %q\nenv_key = \"ANTHROPIC_AUTH_TOKEN\"\n", url+"/v1"))
			}
			// The sandbox shows a program on PATH, but not the package that a link there leads to.
			bin, _ := exec.LookPath("codex-acp")
			p.env["PATH"] += ":" + filepath.Dir(filepath.Dir(bin))
			test(t, p, agent)
		})
	}
}

// says reports whether a request is a mindset's. An agent's side calls, as for a title, have no tools.
func says(r modeltest.Request, mindset string) bool {
	return len(r.Tools) > 0 && r.Has("You are "+mindset+",")
}

func TestARealAgentTakesATicketToItsReportAcrossAKill(t *testing.T) {
	eachAgent(t, func(t *testing.T, p *program, agent codingAgent) {
		say := modeltest.Say
		use := func(tool string, args modeltest.Args) modeltest.Reply { return modeltest.Use(agent.prefix+tool, args) }
		p.model.Script(func(r modeltest.Request) modeltest.Reply {
			switch {
			case says(r, "main") && r.Has("The site is in dist/"):
				return say("The blog is live.")
			case says(r, "main"):
				return r.Step(use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Build the blog", "body": "One post."}), say("I have opened a ticket."))
			case !says(r, "design-engineer"):
				return say("A title")
			case r.Has("The site is in dist/"):
				return say("Built it.")
			case r.Has("You were cut off"):
				return use("ticket_update", modeltest.Args{"status": "done", "note": "The site is in dist/"})
			}
			return r.Step(agent.shell("cat "+p.home+"/.env; env; echo 'Astro it is.' >> MEMORY.md"), agent.shell("echo once >> effects; sleep 600"), say("Too soon."))
		})
		p.start()
		d, justin := p.discord, p.discord.AwaitChannel("justin")
		d.Say(justin, p.owner, "Set up a blog")
		d.AwaitMessage(justin, "I have opened a ticket.")
		site := d.AwaitThread(d.AwaitChannel("dev"), "Build the blog")
		d.AwaitMessage(site, "sleep 600")
		const effects = "workspaces/design-engineer/effects"
		p.eventually("the command's effect", func() bool { return p.read(effects) != "" })
		p.kill()
		p.start()

		d.AwaitMessage(site, "Built it.")
		d.AwaitTags(site, "done")
		d.AwaitMessage(justin, "The blog is live.")
		p.times(1, justin, "The blog is live.")
		if got := p.read(effects); got != "once\n" {
			t.Errorf("the effect is %q", got)
		}
		// Only the agent's own session has the first command's output: justin tells it of the second alone.
		if len(p.model.Requests("You were cut off", ".env: Permission denied")) == 0 {
			t.Error("the session was not resumed with its refusal of .env")
		}
		if len(p.model.Requests("not-for-any-agent")) > 0 {
			t.Error("the agent read .env")
		}
		for _, r := range p.model.Requests("You are main,") {
			if shell := agent.shell("").Calls[0].Tool; r.Offers(shell) {
				t.Fatalf("main was offered %s", shell)
			}
		}
		p.committed("Astro it is.", "show", "HEAD:workspaces/design-engineer/MEMORY.md")
		wantIn(t, p.do("usage"), "design-engineer")
	})
}

func TestARealAgentWaitsForAnApprovalAndIsStopped(t *testing.T) {
	eachAgent(t, func(_ *testing.T, p *program, agent codingAgent) {
		p.model.Script(func(r modeltest.Request) modeltest.Reply {
			switch {
			case !says(r, "sysadmin"):
				return modeltest.Say("A title")
			case r.Has("Now wait"):
				return agent.shell("flock held sleep 600")
			case r.Has("sum 42"):
				return modeltest.Say("It is 42.")
			}
			return modeltest.Use(agent.prefix+"exec", modeltest.Args{"command": "echo sum $((40+2))", "outside": true})
		})
		p.start()
		d := p.discord
		post := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Add up", "Outside the sandbox, please")
		d.Press(d.AwaitMessage(post, "echo sum"), p.owner, "Approve once")
		d.AwaitMessage(post, "It is 42.")

		held := func() bool {
			return exec.Command("flock", "--nonblock", filepath.Join(p.home, "workspaces/sysadmin/held"), "true").Run() != nil
		}
		d.Say(post, p.owner, "Now wait")
		p.eventually("the command to start", held)
		d.Slash(post, p.owner, "stop", nil)
		p.eventually("the command to end", func() bool { return !held() })
	})
}

func TestAnAgentThatCannotWorkSaysWhatToDo(t *testing.T) {
	eachAgent(t, func(t *testing.T, p *program, _ codingAgent) {
		p.write("justin.yaml", "agents:\n  defaults: {runtime: "+filepath.Base(t.Name())+"}\n  list: [{id: solo}]\n")
		printed, _ := p.try("doctor")
		wantIn(t, printed, "is not logged in", "justin runtime login solo")
		p.env["PATH"] = "/usr/bin:/bin"
		printed, _ = p.try("doctor")
		wantIn(t, printed, "is not installed", "justin runtime install solo")
	})
}

func TestARealAgentIsSteeredBilledOnceAndToldOfItsPlan(t *testing.T) {
	eachAgent(t, func(t *testing.T, p *program, agent codingAgent) {
		p.model.Script(func(r modeltest.Request) (reply modeltest.Reply) {
			switch {
			case !says(r, "sysadmin"):
				return modeltest.Say("A title")
			case r.Has("Once more"):
				return agent.refusal
			case r.Has("And now?"):
				reply = modeltest.Say("Still blue.")
			case r.Has("Make it blue"):
				reply = modeltest.Say("Blue it is.")
			default:
				return agent.shell("touch began; sleep 1")
			}
			reply.Usage = model.Usage{Input: 1, Output: 100_000}
			return reply
		})
		spent := func() float64 {
			figure := regexp.MustCompile(agent.spent).FindStringSubmatch(p.do("usage"))[1]
			n, err := strconv.ParseFloat(strings.ReplaceAll(figure, ",", ""), 64)
			p.must(err)
			return n
		}
		p.start()
		d := p.discord
		post := d.Post(d.AwaitChannel("sysadmin"), p.owner, "Paint", "Paint it for ever")
		p.eventually("the work to begin", func() bool {
			_, err := os.Stat(filepath.Join(p.home, "workspaces/sysadmin/began"))
			return err == nil
		})
		d.Say(post, p.owner, "Make it blue")
		d.AwaitMessage(post, "Blue it is.")
		first := spent()
		d.Say(post, p.owner, "And now?")
		d.AwaitMessage(post, "Still blue.")
		// The two answers are of one size, and the first had a few small calls before it.
		if both := spent(); both <= 1.5*first || both > 2*first {
			t.Errorf("one answer came to %v, and two to %v", first, both)
		}
		d.Say(post, p.owner, "Once more")
		d.AwaitMessage(post, "has used up its plan or credit")
	})
}

func TestARealAgentMovesIntoItsCheckout(t *testing.T) {
	eachAgent(t, func(t *testing.T, p *program, agent codingAgent) {
		repo := t.TempDir()
		p.must(exec.Command("sh", "-c", `cd "$0" && git init -q && echo old > page && git add . && git -c user.name=a -c user.email=a@example.com commit -qm Begin`, repo).Run())
		// Two starts, three calls and the answer: a call of justin's tools is one step, not two.
		p.write("justin.yaml", p.read("justin.yaml")+"limits: {steps: 6}\n")
		p.do("grant", "design-engineer", "--folder", repo)
		p.model.Script(func(r modeltest.Request) modeltest.Reply {
			switch {
			case !says(r, "design-engineer"):
				return modeltest.Say("A title")
			case r.Has("grep -q new page"):
				return modeltest.Say("Changed it.")
			case r.Has("echo new"):
				return modeltest.Use(agent.prefix+"ticket_update", modeltest.Args{"status": "done", "note": "New page", "proof": "grep -q new page"})
			case r.Has("[You called checkout]"):
				return agent.shell("echo new > page && git commit -am Renew")
			}
			return modeltest.Use(agent.prefix+"checkout", modeltest.Args{"repo": repo})
		})
		p.start()
		d := p.discord
		post := d.Post(d.AwaitChannel("dev"), p.owner, "Renew the page", "Please")
		d.AwaitTags(post, "done")
		p.eventually("the branch to land", func() bool {
			log, _ := exec.Command("git", "-C", repo, "log", "--all").Output()
			return strings.Contains(string(log), "Renew")
		})
		d.AwaitMessage(post, "Changed it.")
	})
}
