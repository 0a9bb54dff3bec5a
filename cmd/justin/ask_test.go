package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/daemon"
	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

// invocation is a command whose input and two outputs are kept apart.
type invocation struct {
	*exec.Cmd
	stdout, stderr output
}

func (p *program) begin(input string, args ...string) *invocation {
	p.t.Helper()
	i := &invocation{Cmd: p.command(args...)}
	i.Stdin, i.Stdout, i.Stderr = strings.NewReader(input), &i.stdout, &i.stderr
	p.must(i.Start())
	p.t.Cleanup(func() { _ = i.Process.Kill() })
	return i
}

func (i *invocation) exits(t testing.TB, code int) *invocation {
	t.Helper()
	_ = i.Wait()
	if got := i.ProcessState.ExitCode(); got != code {
		t.Fatalf("%v exited with %d, not %d:\n%s%s", i.Args[1:], got, code, &i.stdout, &i.stderr)
	}
	return i
}

func decoded[T any](p *program, args ...string) (value T) {
	p.t.Helper()
	p.must(json.Unmarshal([]byte(p.begin("", append(args, "--json")...).exits(p.t, 0).stdout.String()), &value))
	return value
}

func TestAskWaitsForTheReport(t *testing.T) {
	t.Parallel()
	p := newProgram(t, blog)
	// Deeper than a socket's address can be.
	p.home = filepath.Join(filepath.Dir(p.home), strings.Repeat("deep", 30))
	p.env["JUSTIN_HOME"] = p.home
	p.start()

	asked := p.begin("", "ask", "Set up a blog", "at blog.example.com").exits(t, 0)
	if got := asked.stdout.String(); got != "The blog is live.\n" {
		t.Errorf("the answer is %q", got)
	}
	wantIn(t, asked.stderr.String(), "I have opened two tickets.", "ticket 1 (design-engineer) Build the blog: done", "ticket 2 (sysadmin) DNS and hosting: done")
	p.discord.AwaitTags(p.discord.AwaitThread(p.discord.AwaitChannel("sysadmin"), "DNS and hosting"), "done")
	p.times(0, p.discord.AwaitChannel("justin"), "The blog is live.")
}

func TestAskTakesAPipeAndAMindsetAndContinuesAThread(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Review this") {
			first := modeltest.Use("ticket_read", modeltest.Args{})
			first.Text = "It looks \x1b[2Jsound."
			return r.Step(first, modeltest.Say("Ship it."))
		}
		return modeltest.Say("Yes.")
	})
	p.start()

	asked := p.begin("\xff\xfe+\x00x\x00\r\x00\n\x00-\x00", "ask", "-m", "Sysadmin", "--thread", "patch", "Review this").exits(t, 0)
	if got := asked.stdout.String(); got != "It looks [2Jsound.\n\nShip it.\n" {
		t.Errorf("the answer is %q", got)
	}
	p.begin("Sure?", "ask", "-m", "sysadmin", "--thread", "patch").exits(t, 0)
	p.begin("Anything else?", "ask", "-m", "sysadmin").exits(t, 0)
	if n := len(p.model.Requests("You are sysadmin", "Review this\n\n+x\n-", "Sure?")); n != 1 {
		t.Errorf("%d requests continued the thread", n)
	}
	if len(p.model.Requests("Review this", "Anything else?")) > 0 {
		t.Error("a new request saw an earlier one")
	}

	wantIn(t, p.begin("", "ask", "-m", "nobody", "Hello").exits(t, 1).stderr.String(), `no mindset "nobody"`, "sysadmin")
	wantIn(t, p.begin(" \n", "ask").exits(t, 1).stderr.String(), "nothing to ask")
	wantIn(t, p.begin(strings.Repeat("x", 1<<20+1), "ask").exits(t, 1).stderr.String(), "1 MiB")
	p.kill()
	wantIn(t, p.begin("", "ask", "Hello").exits(t, 1).stderr.String(), "justin run")
}

func TestAskSaysByItsStatusHowTheWorkEnded(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Asked("Break"):
			return modeltest.Fail(http.StatusBadRequest, "no such thing")
		case r.Asked("Report on"):
			return modeltest.Say("It needs you.")
		case is(r, "main"):
			_, status, _ := strings.Cut(r.Input(), "End as ")
			return r.Step(modeltest.Use("ticket_create", modeltest.Args{"mindset": "pa", "title": "Try", "body": "End as " + status}), modeltest.Say("Opened."))
		case r.Asked("End as blocked"):
			return r.Step(modeltest.Use("ticket_update", modeltest.Args{"status": "blocked", "note": "No login"}), modeltest.Say("Stuck."))
		}
		return modeltest.Say("Have a look.")
	})
	p.start()

	blocked := p.begin("", "ask", "--json", "End as blocked").exits(t, exitBlocked)
	wantIn(t, blocked.stdout.String(), `"result": "blocked"`, `"answer": "It needs you."`, `"note": "No login"`)
	wantIn(t, blocked.stderr.String(), "justin ask --thread ")
	p.begin("", "ask", "End as review").exits(t, exitWaiting)
	wantIn(t, p.begin("", "ask", "Break").exits(t, 1).stdout.String(), "I could not finish")
}

func TestAnInterruptedAskIsAnsweredInChat(t *testing.T) {
	t.Parallel()
	hold := make(chan struct{})
	p := newProgram(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Here it is at last.", Hold: hold}
	})
	p.start()

	asked := p.begin("", "ask", "--thread", "slow", "Take your time")
	p.eventually("the turn to start", func() bool { return len(p.model.Requests("Take your time")) > 0 })
	wantIn(t, p.do("status"), "main in the terminal")
	wantIn(t, p.begin("", "ask", "--thread", "slow", "Me too").exits(t, 1).stderr.String(), "another `justin ask`")
	p.must(asked.Process.Signal(os.Interrupt))
	wantIn(t, asked.exits(t, exitInterrupted).stderr.String(), "the work goes on")

	p.do("status") // by its answer, the daemon has seen the other hang up
	close(hold)
	passed := p.discord.AwaitMessage(p.discord.DM(p.owner, p.discord.Bot), "Here it is at last.").Text
	wantIn(t, passed, "justin ask --thread slow --mindset main")
	if dead := decoded[daemon.StatusReport](p, "status").Dead; dead > 0 || strings.Contains(passed, "could not") {
		t.Errorf("it is taken for a failure (%d dead): %s", dead, passed)
	}
}

func TestTheTerminalIsPrivateEnoughForMemory(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.start()
	p.write("workspaces/pa/MEMORY.md", "- Prefers trains.\n")
	wantIn(t, p.begin("", "ask", "/memory pa").exits(t, 0).stdout.String(), "Prefers trains.")
}

func TestAnApprovalIsGivenFromTheTerminal(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 {
			return modeltest.Say("It said: " + results[0])
		}
		return modeltest.Use("exec", modeltest.Args{"command": "true " + strings.Repeat("pad ", 1000) + "; expr 6 + 36"})
	})
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, tools: {exec: {mode: ask}},", 1))
	p.start()

	asked := p.begin("", "ask", "-m", "sysadmin", "-t", "sum", "Add them").exits(t, exitWaiting).stdout.String()
	const approve = "ask --thread sum --mindset sysadmin /approve 1 once"
	wantIn(t, asked, "expr 6 + 36", "justin "+approve)
	wantIn(t, p.do("status"), "waiting for an approval")
	wantIn(t, p.begin("", strings.Fields(approve)...).exits(t, 0).stdout.String(), "It said: 42")
}

func TestASandboxedCommandCannotReachTheDaemon(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	p := newProgram(t, nil)
	connect := `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("` + filepath.Join(p.home, "state", "control.sock") + `")'`
	p.model.Script(func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 {
			return modeltest.Say(results[0])
		}
		return modeltest.Use("exec", modeltest.Args{"command": connect})
	})
	p.start()
	printed, code := p.try("ask", "-m", "sysadmin", "Connect")
	if code == exitWaiting {
		prereq.Check(t, false, "there is no sandbox here, so the command waits for an approval")
	}
	wantIn(t, printed, "PermissionError")
}
