package shell_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/approvals"
	"justin/internal/feature/commands"
	"justin/internal/feature/shell"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/test/prereq"
	"justin/internal/tools/catalog"
	"justin/mindsets"
	"justin/workspaces"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

type args = modeltest.Args

// world has a model that makes the call which the newest message spells out, and repeats the result.
type world struct {
	*assistanttest.World
	t    testing.TB
	post assistanttest.Room
	sent int
}

func obey(r modeltest.Request) modeltest.Reply {
	var order struct {
		N          int
		Tool, Args string
	}
	_, text, _ := strings.Cut(r.Input(), "\n")
	switch results := r.Results(); {
	case json.Unmarshal([]byte(text), &order) != nil:
		return modeltest.Say("Heard: " + text)
	case len(results) > 0:
		return modeltest.Say(fmt.Sprintf("Result %d: %.1500s", order.N, results[0]))
	}
	return modeltest.Reply{Calls: []model.Call{{Tool: order.Tool, Args: order.Args}}}
}

func start(t *testing.T, settings shell.Settings) *world {
	t.Parallel()
	prereq.Check(t, settings.CanConfine == nil || sandbox.Available(), sandbox.ErrUnavailable)
	w := &world{World: assistanttest.New(t, obey), t: t}
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		sh := shell.New(a.Journal, a.Secrets, func(m mindsets.Mindset) shell.Settings {
			s := settings
			s.Hidden, s.Cache = []string{w.Dir}, filepath.Join(w.Dir, "state", string(m.ID))
			return s
		})
		return []assistant.Feature{approvals.Feature(), commands.New(a, a.Tracker, a.Scheduler, a.Intake, nil), sh.Feature(), sh.Supervisor(a.Scheduler, a.Scope).Feature()}
	}
	w.WriteFile("private.txt", "for the owner")
	w.Start()
	w.open("sysadmin")
	return w
}

func (w *world) open(forum string) {
	w.post = w.Chat.Forum(forum).Post("Job", "Stand by")
	w.post.Hear("Heard: Stand by")
}

// order has the model make a call, and does not wait.
func (w *world) order(tool string, a args) {
	w.sent++
	arguments, _ := json.Marshal(a)
	text, _ := json.Marshal(args{"N": w.sent, "Tool": tool, "Args": string(arguments)})
	w.post.Say(string(text))
}

// result waits for the last call's result, which must hold each of the parts.
func (w *world) result(parts ...string) string {
	w.t.Helper()
	text := w.post.Hear(fmt.Sprintf("Result %d:", w.sent)).Text
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("%q is missing from %q", part, text)
		}
	}
	return text
}

func (w *world) exec(a args, parts ...string) string {
	w.t.Helper()
	w.order("exec", a)
	return w.result(parts...)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

const readPrivate = "cat ../../private.txt"

func TestASandboxedMindsetGetsOutsideOnlyByApproval(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	w.exec(args{"command": readPrivate}, "Permission denied", "[exit 1]", "$TMPDIR", "request_access (kind read or write)")
	w.order("exec", args{"command": readPrivate, "outside": true})
	w.post.Hear("outside the sandbox").Press("Approve once")
	w.result("for the owner")
	w.exec(args{"command": readPrivate}, "Permission denied")
}

func TestWhichModesAsk(t *testing.T) {
	via := []string{"env", "WHERE=there"}
	for name, c := range map[string]struct {
		settings      shell.Settings
		outside, asks bool
		where         string
	}{
		"the default without a sandbox": {shell.Settings{}, false, true, "here"},
		"sandbox without a sandbox":     {shell.Settings{Mode: shell.Sandbox}, false, true, "here"},
		"ask":                           {shell.Settings{Mode: shell.Ask, CanConfine: sandbox.Available}, false, true, "here"},
		"host":                          {shell.Settings{Mode: shell.Host}, true, false, "here"},
		"via":                           {shell.Settings{CanConfine: sandbox.Available, Via: via}, false, false, "there"},
		"via without a sandbox":         {shell.Settings{Via: via}, false, true, "there"},
		"via as the sandbox":            {shell.Settings{Mode: shell.Sandbox, Via: via}, false, false, "there"},
		"via and ask":                   {shell.Settings{Mode: shell.Ask, Via: via}, false, true, "there"},
		"outside of via":                {shell.Settings{Mode: shell.Host, Via: via}, true, true, "here"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, c.settings)
			w.order("exec", args{"command": "echo ran ${WHERE:-here}", "outside": c.outside})
			if c.asks {
				w.post.Hear("Approval 1.").Press("Approve once")
			}
			w.result("ran " + c.where)
		})
	}
}

func TestTheModelIsToldThatWhatItLeftRunningHasEnded(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	w.exec(args{"command": "nohup sleep 600 >/dev/null 2>&1 & echo started"}, "started", "has been ended", "in the foreground")
	if result := w.exec(args{"command": "true & wait; echo fine | cat"}, "fine"); strings.Contains(result, "ended") {
		t.Error(result)
	}
}

func TestTheOwnersTimeoutIsTheMost(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host, Timeout: 50 * time.Millisecond})
	w.exec(args{"command": "sleep 600", "timeout": 900}, "stopped after 50ms")
}

func TestBadArgumentsAreRefusedBeforeAnyoneIsAsked(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Ask})
	w.exec(args{}, "exactly one of")
	w.exec(args{"command": "true", "stop": 1}, "exactly one of")
	w.exec(args{"command": "true", "timeout": -1}, "number of seconds")
	w.exec(args{"check": 7}, "no background command 7")
}

func TestLongOutputIsKeptInAFewFilesThatReadReaches(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	w.exec(args{"command": "mkdir .logs; touch -d 2001-01-01 .logs/old000{10..40}.log; seq 20000"})
	_, rest, _ := strings.Cut(w.Asked("the whole output is in ").Results()[0], "the whole output is in ")
	log, _, _ := strings.Cut(rest, "]")
	w.order("read", args{"path": log, "offset": 10000})
	w.result("10000\n10001")
	w.exec(args{"command": "echo kept $(ls .logs | wc -l)"}, "kept 20")
}

func TestSharedSkillsAreReadOnlyAlsoBehindTheOwnersLink(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	elsewhere := t.TempDir()
	w.must(os.WriteFile(filepath.Join(elsewhere, "SKILL.md"), []byte("---\ndescription: Linked\n---\nLinked body"), 0o600))
	w.WriteFile("skills/plain/SKILL.md", "---\ndescription: Plain\n---\nPlain body")
	w.must(os.Symlink(elsewhere, filepath.Join(w.Dir, "skills/linked")))
	w.exec(args{"command": "cd ../../skills; cat plain/SKILL.md linked/SKILL.md; touch plain/new"}, "Plain body", "Linked body", "Permission denied")
}

func TestAHandedFolderEndsWhenALinkTakesItsPlace(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	granted, other := t.TempDir(), t.TempDir()
	w.must(os.WriteFile(filepath.Join(other, "page"), []byte("never handed over"), 0o600))
	w.Adjust = func(s *assistant.Settings) {
		s.Folders["design-engineer"] = []workspaces.Grant{{Path: granted, Writable: true}}
	}
	w.Reconfigure()
	site := filepath.Join(granted, "site")
	w.open("dev")
	w.exec(args{"command": fmt.Sprintf("mkdir %s; echo welcome >%[1]s/page; echo whole >notes", site)}, "[exit 0]")
	w.order("ticket_create", args{"mindset": "sysadmin", "title": "Deploy", "body": "Stand by", "files": []string{site, "."}})
	w.result("ticket 3")
	w.WaitIdle()

	w.post = w.Ticket(3)
	w.exec(args{"command": "cat ../design-engineer/notes " + site + "/page; rm " + site + "/page"}, "whole", "welcome", "Permission denied")
	w.must(os.RemoveAll(site))
	w.must(os.Symlink(other, site))
	w.exec(args{"command": "cat " + site + "/page"}, "Permission denied")
}

func TestTheToolIsTerse(t *testing.T) {
	w := start(t, shell.Settings{})
	for _, tool := range w.Asked("Stand by").Tools {
		if tool.Name != catalog.Exec.Name {
			continue
		}
		const envelope = len(`{"type":"function","function":{"name":"exec","description":"","parameters":}}`)
		if size := envelope + len(tool.Description) + len(tool.Schema); size > 750 {
			t.Errorf("%d bytes: %s", size, tool.Description)
		}
		return
	}
	t.Error("exec is not offered")
}

func TestATurnWithNoCommandDoesNotWaitForTheSelfTest(t *testing.T) {
	var selfTests atomic.Int32
	w := start(t, shell.Settings{CanConfine: func() bool { return selfTests.Add(1) > 0 }})
	if n := selfTests.Load(); n != 0 {
		t.Fatalf("%d self-tests before any command", n)
	}
	w.exec(args{"command": "echo ran"}, "ran")
	if n := selfTests.Load(); n != 1 {
		t.Fatalf("%d self-tests for one command", n)
	}
}
