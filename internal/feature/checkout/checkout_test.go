package checkout

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/approvals"
	"justin/internal/feature/github"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/paths"
	"justin/internal/sandbox"
	"justin/internal/stamp"
	"justin/internal/test/cputime"
	"justin/internal/test/loopback"
	"justin/internal/test/prereq"
	"justin/internal/tools"
	"justin/mindsets"
	"justin/workspaces"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

type args = modeltest.Args

// world has an owner's repository with work in progress, which Design Engineer has been granted.
type world struct {
	*assistanttest.World
	t        testing.TB
	service  *Service
	repo     string
	readOnly bool
	mode     shell.Mode
	hub      *github.Client
	sent     int
}

// obey makes the call that the last line of its input spells out, and repeats the result.
func obey(r modeltest.Request) modeltest.Reply {
	var order struct {
		N    int
		Tool string
		Args args
	}
	input := r.Input()
	switch results := r.Results(); {
	case json.Unmarshal([]byte(input[strings.LastIndex(input, "\n")+1:]), &order) != nil:
		return modeltest.Say("Ready")
	case len(results) > 0:
		return modeltest.Say(fmt.Sprintf("Result %d: %.1500s", order.N, results[0]))
	}
	return modeltest.Use(order.Tool, order.Args)
}

func newWorld(t testing.TB) *world {
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	w := &world{World: assistanttest.New(t, obey), t: t, repo: filepath.Join(paths.Real(t.TempDir()), "the blog")}
	w.Patience = 5 * time.Minute
	if err := os.Mkdir(w.repo, 0o700); err != nil {
		t.Fatal(err)
	}
	w.owner(`git init -q -b main; echo 'Indent with tabs.' >AGENTS.md; echo hello >index.html; git add .; git commit -qm first
		git tag old $(git commit-tree -m 'on no branch' HEAD^{tree}); echo staged >draft; git add draft; echo unsaved >>index.html`)
	settings := func(m mindsets.Mindset) shell.Settings {
		return shell.Settings{Mode: w.mode, CanConfine: sandbox.Available, Hidden: []string{w.Dir}, Cache: filepath.Join(w.Dir, "state", string(m.ID))}
	}
	w.Adjust = func(s *assistant.Settings) {
		s.Folders["design-engineer"] = []workspaces.Grant{{Path: w.repo, Writable: !w.readOnly}}
	}
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		sh := shell.New(a.Journal, a.Secrets, settings)
		w.service = &Service{Journal: a.Journal, Secrets: a.Secrets, Settings: a.Settings, Exec: sh.Strict, Remote: func(journal.MindsetID) bool { return false },
			Sandbox: func(scope *tools.Scope) *sandbox.Spec {
				spec, _ := settings(scope.Mindset).Confined(scope)
				return &spec
			},
			GitHub: func(journal.MindsetID) (*github.Client, github.Grants) {
				if w.hub == nil {
					return nil, nil
				}
				return w.hub, github.Grants{"acme/blog"}
			}}
		return []assistant.Feature{approvals.Feature(), sh.Feature(), w.service.Feature(),
			github.NewService(a.Journal, w.service.GitHub, w.service.Sandbox).Feature()}
	}
	return w
}

// owner runs a script in the owner's repository.
func (w *world) owner(script string) string {
	w.t.Helper()
	result, err := sandbox.Run(w.t.Context(), sandbox.Spec{Dir: w.repo, Command: "set -e; " + script,
		Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_NAME=owner", "GIT_COMMITTER_NAME=owner", "EMAIL=owner@localhost"}})
	if err != nil || result.Code != 0 {
		w.t.Fatalf("%s: %v %s", script, err, result.Output)
	}
	return result.Output
}

func (w *world) post(title string) assistanttest.Room {
	post := w.Chat.Forum("dev").Post(title, "Stand by")
	post.Hear("Ready")
	return post
}

func (w *world) order(post assistanttest.Room, tool string, a args) {
	w.sent++
	text, _ := json.Marshal(args{"N": w.sent, "Tool": tool, "Args": a})
	post.Say(string(text))
}

// use has the model make a call, whose result must hold each of the parts.
func (w *world) use(post assistanttest.Room, tool string, a args, parts ...string) {
	w.t.Helper()
	w.order(post, tool, a)
	w.Has(post.Hear(fmt.Sprintf("Result %d:", w.sent)).Text, parts...)
}

func (w *world) commit(post assistanttest.Room, file string) {
	w.t.Helper()
	w.use(post, "exec", args{"command": "echo new >" + file + " && git add . && git commit -qm add && echo committed"}, "committed")
}

func (w *world) work(n forum.Number) (work forum.Work) {
	w.Do(func(tx *journal.Tx) { work = forum.Get(tx, n).Work(tx) })
	return work
}

func TestTwoTicketsChangeOneRepositoryAndAThirdBuildsOnOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const state = "cksum .git/index .git/HEAD index.html draft; git rev-parse HEAD; ls"
	before := w.owner(state)
	use := modeltest.Use
	w.Script(func(r modeltest.Request) modeltest.Reply {
		ticket := func(title string, after ...int) args {
			return args{"mindset": "design-engineer", "title": title, "body": "Add " + title, "after": after}
		}
		page, other := "feed", "about"
		switch {
		case r.Instructed(assistanttest.Main) && r.Asked("Report on"):
			return modeltest.Say("All done")
		case r.Instructed(assistanttest.Main):
			return r.Step(use("ticket_create", ticket("feed")).And("ticket_create", ticket("about")).And("ticket_create", ticket("links", 1)), modeltest.Say("Opened"))
		case r.Asked("Add links"):
			return r.Step(use("checkout", args{"repo": w.repo, "from": "ticket-1-feed"}), use("ticket_update", args{"status": "done", "proof": "head feed"}), modeltest.Say("Finished"))
		case r.Asked("Add about"):
			page, other = other, page
		}
		return r.Step(
			use("checkout", args{"repo": w.repo}),
			use("write", args{"path": page, "content": "the " + page + " page\n"}),
			// Each waits here for the other, so that both have uncommitted work at once.
			use("exec", args{"command": fmt.Sprintf(`until [ -e ../*-%s/%[1]s ]; do sleep 0.1; done; git add -A; git commit -qm %s
				printf '\211PNG\r\n\032\n' >../../%[2]s.png`, other, page)}),
			use("attach", args{"path": "../../" + page + ".png"}),
			use("ticket_update", args{"status": "done", "proof": "cat " + page + " && test ! -e " + other}),
			modeltest.Say("Finished"))
	})
	w.Start()
	w.Main.Say("Improve the blog")
	w.Main.Hear("All done")

	report := w.Model.Requests("Report on")[0].Input()
	for i, page := range []string{"feed", "about"} {
		branch := fmt.Sprintf("ticket-%d-%s", i+1, page)
		if changed := w.owner("git diff --name-only main " + branch); changed != page+"\n" {
			t.Errorf("%s changes %q", branch, changed)
		}
		evidence := []string{"Branch " + branch + " is in " + w.repo, page + " | 1 +", "passed:\n$ cat " + page, "the " + page + " page"}
		w.Has(report, append(evidence, "files/"+page+".png")...)
		w.Has(w.Ticket(int64(i+1)).Hear("Proof, run by justin").Text, evidence...)
		w.Do(func(tx *journal.Tx) { w.Has(tx.Mark(forum.Diffs, fmt.Sprint(i+1)), "+the "+page+" page") })
	}
	w.Has(w.Model.Requests("for you: links")[0].Input(), "Branch ticket-1-feed is in")
	w.Has(report, "$ head feed\nthe feed page")
	first := w.Model.Requests("for you: feed")
	w.Has(first[0].Input(), "other running tickets #2]")
	w.Has(first[1].Results()[0], "Its AGENTS.md:", "Indent with tabs.")
	if after := w.owner(state); after != before {
		t.Errorf("the owner's checkout went from\n%s\nto\n%s", before, after)
	}
	for _, note := range w.Settings().Roster.Mindsets {
		for _, document := range note.Workspace.Markdown() {
			w.Lacks(document.Name, tools.CheckoutsDir)
		}
	}
}

func TestDoneIsRefusedUntilTheWorkIsCommittedAndProved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Start()
	w.use(w.Main, "checkout", args{"repo": w.repo}, "no tool")
	post := w.post("Fix: the “feed”!")
	w.use(post, "checkout", args{"repo": t.TempDir()}, "outside your workspace", w.repo, "request_access")
	w.use(post, "checkout", args{"repo": w.repo, "from": "nope"}, "no such branch", "main")
	w.use(post, "checkout", args{"repo": w.repo}, "ticket-1-fix-the-feed")
	w.use(post, "write", args{"path": "feed", "content": "new\n"})
	w.Restart()
	w.use(post, "checkout", args{"repo": w.repo}, "as you left it")
	w.use(post, "ticket_update", args{"status": "done", "proof": "true"}, "not set", "?? feed")
	w.commit(post, "feed")
	w.use(post, "ticket_update", args{"proof": "true"}, "goes with done or review")
	w.use(post, "ticket_update", args{"status": "Done", "proof": "echo $((6*7)) broken; exit 3"}, "proof failed", "42 broken", "[exit 3]")
	w.use(post, "ticket_update", args{"status": "done"}, "last proof failed")
	post.Tagged(chat.Review)
	w.Lacks(w.owner("git branch"), "ticket")

	w.use(post, "ticket_update", args{"status": "done", "proof": "test -e feed"}, "will be done")
	post.Tagged(chat.Done)
	w.use(post, "exec", args{"command": "git commit -q --amend -m reworded"})
	w.use(post, "ticket_update", args{"status": "done"}, "will be done")
	w.Has(w.owner("git log -1 ticket-1-fix-the-feed"), "reworded")
	if proof := w.work(1).Proof; proof != "" {
		t.Errorf("the proof of an earlier commit is still shown: %+v", proof)
	}

	w.owner("git branch -f ticket-1-fix-the-feed $(git commit-tree -m mine -p ticket-1-fix-the-feed ticket-1-fix-the-feed^{tree})")
	w.commit(post, "more")
	w.use(post, "exec", args{"command": "git fetch -q"})
	w.use(post, "ticket_update", args{"status": "done"}, "has not landed")
	w.Has(w.owner("git log -1 ticket-1-fix-the-feed"), "mine")
}

func TestClosingGoesOnAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Start()
	post := w.post("Feed")
	w.use(post, "checkout", args{"repo": w.repo})
	w.commit(post, "feed")
	dir := w.work(1).Dir
	w.order(post, "ticket_update", args{"status": "done", "proof": "echo ran >>.git/runs; sleep 600"})
	w.owner("until [ -s " + sandbox.Quote(dir+"/.git/runs") + " ]; do sleep 0.1; done")
	w.Restart()
	w.Has(post.Hear(fmt.Sprintf("Result %d:", w.sent)).Text, "interrupted")
	post.Tagged(chat.Review)
	w.Lacks(w.owner("git branch"), "ticket")

	// A crash during the push can leave the branch in the repository, unknown to the copy.
	w.owner("git fetch -q " + sandbox.Quote(dir) + " ticket-1-feed:ticket-1-feed")
	w.use(post, "ticket_update", args{"status": "done", "proof": "test $(cat .git/runs) = ran"}, "will be done", "is in "+w.repo)
	post.Tagged(chat.Done)
}

func TestAReadOnlyRepositoryGetsNoBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.readOnly = true
	w.Start()
	post := w.post("Feed")
	w.use(post, "checkout", args{"repo": w.repo}, "read-only")
	w.commit(post, "feed")
	w.use(post, "ticket_update", args{"status": "done"}, "will be done", "is only in", "feed | 1 +")
	w.Lacks(w.owner("git branch"), "ticket")
}

func TestAProofAsksAsACommandDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mode = shell.Ask
	w.Start()
	post := w.post("Feed")
	w.order(post, "ticket_update", args{"status": "done", "proof": "touch proved"})
	w.Has(post.Hear("Approval 1").Text, "touch proved")
	proved := filepath.Join(w.Dir, "workspaces/design-engineer/proved")
	if stamp.Of(proved).Exists() {
		t.Fatal("the proof ran unasked")
	}
	post.Say("/approve 1")
	post.Tagged(chat.Done)
	if !stamp.Of(proved).Exists() {
		t.Fatal("the proof did not run")
	}
}

func TestOnlyACopyWhoseWorkIsElsewhereIsCleared(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Start()
	post := w.post("Feed")
	w.use(post, "checkout", args{"repo": w.repo})
	w.commit(post, "feed")
	w.use(post, "ticket_update", args{"status": "done"}, "will be done")
	post.Tagged(chat.Done)
	dir := w.work(1).Dir
	kept := func(closedBefore time.Time) bool {
		if err := w.service.sweep(t.Context(), closedBefore); err != nil {
			t.Fatal(err)
		}
		return stamp.Of(dir).Exists()
	}
	if !kept(time.Now().Add(-forum.Recent)) {
		t.Fatal("it was cleared at once")
	}
	later, there := time.Now().Add(time.Hour), "cd "+sandbox.Quote(dir)+"; "
	for do, undo := range map[string]string{
		there + "touch idea":                                               there + "rm idea",
		there + "echo x >>feed; git stash -q":                              there + "git stash drop",
		there + "git commit -q --allow-empty -m x":                         there + "git reset -q HEAD~",
		"git update-ref refs/x ticket-1-feed; git branch -D ticket-1-feed": "git branch ticket-1-feed refs/x",
	} {
		if w.owner(do); !kept(later) {
			t.Fatalf("it was cleared after %s", do)
		}
		w.owner(undo)
	}
	if kept(later) {
		t.Fatal("it was kept")
	}
	w.use(post, "checkout", args{"repo": w.repo})
	w.use(post, "read", args{"path": "feed"}, "new")
}

func TestABranchLandsOnGitHub(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	root := t.TempDir()
	w.owner("git clone -q --bare . " + sandbox.Quote(root+"/acme/blog.git"))
	git, _ := exec.LookPath("git")
	mux := http.NewServeMux()
	mux.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git",
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=justin"}})
	mux.HandleFunc("/repos/acme/blog", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"default_branch":"main"}`) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	w.hub, _ = github.New(github.Options{HTTP: loopback.Client(), Mirrors: t.TempDir(), APIURL: server.URL, GitURL: server.URL + "/git"})
	w.Start()
	post := w.post("Feed")
	w.use(post, "checkout", args{"repo": "Acme/blog"}, "Indent with tabs.")
	w.commit(post, "feed")
	w.use(post, "github", args{"action": "push", "repo": "acme/blog", "branch": "ticket-1-feed", "dir": ".checkouts/ticket-1-feed"}, "Pushed")
	w.commit(post, "about")
	w.use(post, "ticket_update", args{"status": "done"}, "is in acme/blog", "2 files changed")
	w.Has(w.owner("git -C "+sandbox.Quote(root+"/acme/blog.git")+" ls-tree ticket-1-feed"), "feed", "about")
	post.Tagged(chat.Done)
	if err := w.service.sweep(t.Context(), time.Now().Add(time.Hour)); err != nil || w.work(1).Dir != "" {
		t.Errorf("the copy was kept: %v", err)
	}
}

// BenchmarkCheckout times tickets from their posts to their checkouts.
func BenchmarkCheckout(b *testing.B) {
	for _, size := range []struct{ files, tickets int }{{1000, 1}, {10_000, 1}, {10_000, 10}} {
		b.Run(fmt.Sprintf("%d files/%d at once", size.files, size.tickets), func(b *testing.B) {
			w := newWorld(b)
			w.owner(`for d in $(seq ` + fmt.Sprint(size.files/100) + `); do mkdir $d; seq ${d}000000 ${d}024999 | split -l 250 - $d/; done
				git add .; git -c gc.auto=0 commit -qm many; git gc -q`)
			w.Script(func(r modeltest.Request) modeltest.Reply {
				return r.Step(modeltest.Use("checkout", args{"repo": w.repo}), modeltest.Say("Ready "+strings.Join(r.Results(), "")))
			})
			w.Start()
			defer cputime.Measure(b)()
			for b.Loop() {
				var posts []assistanttest.Room
				for range size.tickets {
					posts = append(posts, w.Chat.Forum("dev").Post("Change", "Begin"))
				}
				for _, post := range posts {
					w.Has(post.Hear("Ready").Text, "It starts at")
				}
			}
		})
	}
}
