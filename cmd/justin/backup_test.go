package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"justin/internal/chat/discord/discordtest"
	"justin/internal/daemon"
	"justin/internal/model/modeltest"
)

// bareRepository makes an empty repository, and returns what git prints there.
func bareRepository(p *program, dir string) func(args ...string) string {
	p.must(exec.Command("git", "init", "-q", "--bare", "-b", "main", dir).Run())
	return (&program{home: dir}).git
}

// forge is a GitHub with the repository acme/blog, which anyone can clone if it is public.
func forge(p *program, public bool) (url string, api *http.ServeMux, git func(args ...string) string) {
	root := p.t.TempDir()
	git = bareRepository(p, filepath.Join(root, "acme", "blog.git"))
	path, err := exec.LookPath("git")
	p.must(err)
	backend := &cgi.Handler{Path: path, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=justin"}}
	api = http.NewServeMux()
	api.HandleFunc("/acme/", func(w http.ResponseWriter, r *http.Request) {
		if !public && r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	server := httptest.NewServer(api)
	p.t.Cleanup(server.Close)
	return server.URL, api, git
}

func answerWith(api *http.ServeMux, route, body string) {
	api.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

func movingHouse(r modeltest.Request) modeltest.Reply {
	use, say := modeltest.Use, modeltest.Say
	open := func(mindset, title string, after ...int) modeltest.Reply {
		return use("ticket_create", modeltest.Args{"mindset": mindset, "title": title, "body": "The brief of " + title, "after": after})
	}
	done := use("ticket_update", modeltest.Args{"status": "done"})
	switch {
	case r.Asked("Set up a blog"):
		return r.Step(open("design-engineer", "Build"), open("sysadmin", "Host", 1), say("Opened."))
	case r.Asked("One more"):
		return r.Step(open("sysadmin", "Later"), say("Opened another."))
	case r.Asked("Served from the attic"):
		return say("The blog is live.")
	case is(r, "main"):
		return say("It needs you.")
	case r.Asked("Green"):
		return r.Step(done, say("Built in green."))
	case is(r, "design-engineer"):
		return r.Step(use("remember", modeltest.Args{"text": "Blogs are static."}), say("Which colour?"))
	case r.Asked("The brief of Host"):
		return r.Step(done, say("Served from the attic."))
	case r.Asked("Remind me"):
		return r.Step(use("remind", modeltest.Args{"text": "Renew the certificate", "in": "1h"}), done, say("I will."))
	}
	return r.Step(done, say("Closed."))
}

func TestMovingToANewMachine(t *testing.T) {
	t.Parallel()
	p := newProgram(t, movingHouse)
	remote := filepath.Join(t.TempDir(), "backup.git")
	backedUp := bareRepository(p, remote)
	p.write("justin.yaml", threeMindsets)
	p.start()
	wantIn(t, p.do("backup", remote), "Backed up to "+remote)
	d, justin := p.discord, p.discord.AwaitChannel("justin")
	dev, sysadmin := d.AwaitChannel("dev"), d.AwaitChannel("sysadmin")

	d.Say(justin, p.owner, "Set up a blog")
	build, host := d.AwaitThread(dev, "Build"), d.AwaitThread(sysadmin, "Host")
	d.AwaitTags(build, "review")
	d.AwaitMessage(justin, "It needs you.")
	p.eventually("the daemon to push by itself", func() bool {
		return strings.Contains(backedUp("show", "justin-snapshot:snapshot.json"), "Which colour?") &&
			strings.Contains(backedUp("show", "main:workspaces/design-engineer/MEMORY.md"), "Blogs are static.")
	})
	dns := d.Post(sysadmin, p.owner, "DNS", "Remind me")
	d.AwaitTags(dns, "done")
	d.AwaitTags(d.Post(sysadmin, p.owner, "Forgotten", "Nothing to do"), "done")
	p.stop()
	p.do("backup")
	if snapshot := backedUp("show", "justin-snapshot:snapshot.json"); strings.Contains(snapshot, "Forgotten") {
		t.Errorf("a closed ticket that nothing needs is in the snapshot:\n%s", snapshot)
	}

	due := decoded[[]daemon.ReminderRow](p, "reminders")[0].Next
	p.must(os.RemoveAll(p.home))
	d.Update(justin, func(c *discordtest.Channel) { c.Name = "chief" })
	wantIn(t, p.do("restore", remote), "Tickets: 3.", "Reminders: 1.")
	if printed, code := p.try("restore", remote); code == 0 {
		t.Errorf("a home in use was restored into:\n%s", printed)
	}
	if restored := decoded[[]daemon.ReminderRow](p, "reminders")[0].Next; !restored.Equal(due) {
		t.Errorf("the reminder was due at %v, and is now due at %v", due, restored)
	}
	p.makeRemindersDue()
	asked := len(p.model.Requests())
	p.start()
	if reminder := d.AwaitMessage(dns, "Renew the certificate"); !slices.Equal(reminder.Pings, []string{p.owner.ID}) {
		t.Errorf("the reminder notified %v", reminder.Pings)
	}
	if again := len(p.model.Requests()) - asked; again != 0 {
		t.Errorf("the restore caused %d model calls", again)
	}

	d.Say(build, p.owner, "Green")
	d.AwaitMessage(justin, "The blog is live.")
	d.AwaitTags(host, "done")
	wantIn(t, p.model.Requests("Green")[0].Prompt(), "ticket 1", "The brief of Build", "Which colour?", "Blogs are static.")
	wantIn(t, p.model.Requests("You are sysadmin", "The brief of Host")[0].Prompt(), "Built in green.")
	d.Say(justin, p.owner, "One more")
	d.AwaitMessage(d.AwaitThread(sysadmin, "Later"), "Ticket 5")
	if posts := len(d.Threads(dev)) + len(d.Threads(sysadmin)); posts != 5 {
		t.Errorf("there are %d posts for 5 tickets:\n%s", posts, d)
	}
	p.times(1, build, "Which colour?")
	p.times(1, dns, "Renew the certificate")
	p.times(1, justin, "Hello, I'm justin")
}

func TestBackupCreatesAPrivateRepository(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	printed, _ := p.try("backup")
	wantIn(t, printed, "there is no justin.yaml")
	p.write("justin.yaml", threeMindsets)
	printed, _ = p.try("backup")
	wantIn(t, printed, "GITHUB_TOKEN", "justin backup URL")

	url, api, git := forge(p, false)
	answerWith(api, "POST /user/repos", `{"full_name":"acme/blog","private":true}`)
	p.env["GITHUB_TOKEN"] = "dummy-github-token-0123456789"
	p.write("justin.yaml", threeMindsets+"github: {apiUrl: "+url+"}\n")
	p.write("../.gitconfig", "[http]\nextraHeader = Authorization: the owner's own login\n")
	wantIn(t, p.do("backup", "--create", "blog"), "Created the private repository acme/blog", "Backed up")
	wantIn(t, git("ls-tree", "-r", "main"), "workspaces/main/SOUL.md", "justin.yaml")
	wantIn(t, p.do("backup", "--off"), "off")
}

func TestDoctorTriesTheBackup(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	p.write("justin.yaml", threeMindsets)
	remote := filepath.Join(t.TempDir(), "backup.git")
	bareRepository(p, remote)
	p.do("backup", remote)
	printed, _ := p.try("doctor")
	if wantIn(t, printed, "backup to "+remote); strings.Contains(printed, "mend the remote") {
		t.Errorf("a sound remote is faulted:\n%s", printed)
	}
	p.must(os.RemoveAll(remote))
	printed, _ = p.try("doctor")
	wantIn(t, printed, "does not appear to be a git repository", "mend the remote")
}

func TestBackupRefusesAPublicRepository(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("justin.yaml", threeMindsets)
	url, _, git := forge(p, true)
	printed, code := p.try("backup", url+"/acme/blog.git")
	if wantIn(t, printed, "anyone can read"); code == 0 || git("for-each-ref") != "" {
		t.Errorf("it exited with %d, and pushed %q", code, git("for-each-ref"))
	}
}

func TestGitDoesNotOutliveAKillWhileARemoteKeepsItWaiting(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("justin.yaml", threeMindsets)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	defer silent.Close()
	backup := p.command("backup", "http://"+silent.Addr().String()+"/home.git")
	p.must(backup.Start())
	fromGit, err := silent.Accept()
	p.must(err)
	defer fromGit.Close()
	p.must(backup.Process.Kill())
	_ = backup.Wait() // it was killed
	p.must(fromGit.SetDeadline(time.Now().Add(patience)))
	if _, err := io.ReadAll(fromGit); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("git still holds its connection")
	}
}

func TestHistoryAndUndoWhileRunning(t *testing.T) {
	t.Parallel()
	p := newProgram(t, doing(modeltest.Use("remember", modeltest.Args{"text": "The moon is cheese."})))
	p.write("justin.yaml", threeMindsets)
	p.start()
	p.finished(p.discord.Post(p.discord.AwaitChannel("sysadmin"), p.owner, "Astronomy", "Learn this"))
	var latest string
	p.eventually("the commit", func() bool {
		latest = p.do("history", "sysadmin", "-n", "1")
		return strings.Contains(latest, "+- The moon is cheese.")
	})
	wantIn(t, latest, "Sysadmin: Ticket 1: Astronomy")
	wantIn(t, p.do("undo", strings.Fields(latest)[0]), "workspaces/sysadmin/MEMORY.md")
	if memory := p.read("workspaces/sysadmin/MEMORY.md"); strings.Contains(memory, "cheese") {
		t.Errorf("it is still known: %q", memory)
	}
	wantIn(t, p.do("history", "--json"), `"subject": "Undo: Ticket 1: Astronomy"`)
	printed, _ := p.try("history", "nobody")
	wantIn(t, printed, `no mindset "nobody"`)
}
