package workspaces_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"justin/workspaces"
)

// vault is a world with a bare repository to back it up to.
type vault struct {
	*world
	remote  string
	backup  workspaces.Backup
	reports chan string
}

func newVault(t *testing.T) *vault {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	v := &vault{world: newWorld(t), remote: filepath.Join(t.TempDir(), "backup.git"), reports: make(chan string, 10)}
	v.git("init", "--quiet", "--bare", "--initial-branch=main", v.remote)
	v.backup = workspaces.Backup{
		Snapshot: func(mask func(string) string) ([]byte, error) {
			return []byte(`{"tickets":["` + mask(secret) + `"]}`), nil
		},
		Report: func(problem string) { v.reports <- problem },
	}
	return v
}

func (v *vault) connect() {
	v.Helper()
	v.must(v.home.SetRemote(v.Context(), v.remote, v.backup))
}

func (v *vault) sync() {
	v.Helper()
	v.must(v.home.Sync(v.Context(), v.backup))
}

func (v *vault) pushed(name string) string {
	v.Helper()
	return v.git("--git-dir", v.remote, "show", "main:"+name)
}

// editThere commits files at the remote; empty content deletes one.
func (v *vault) editThere(files map[string]string) {
	clone := v.TempDir()
	v.git("clone", "--quiet", v.remote, clone)
	for name, content := range files {
		if v.write(filepath.Join(clone, name), content); content == "" {
			v.must(os.Remove(filepath.Join(clone, name)))
		}
	}
	v.git("-C", clone, "add", "--all")
	v.git("-C", clone, "commit", "--message=Edit on the web")
	v.git("-C", clone, "push", "--quiet", "origin", "HEAD:main")
}

func (v *vault) reported() string {
	var all strings.Builder
	for len(v.reports) > 0 {
		all.WriteString(<-v.reports + "\n")
	}
	return all.String()
}

func TestRestoreOntoANewMachine(t *testing.T) {
	v := newVault(t)
	v.write("justin.yaml", "agents: {}\n")
	v.write("skills/a/run.sh", "#!/bin/sh\n")
	v.must(os.Chmod(v.path("skills/a/run.sh"), 0o755))
	v.write("team/acme/templates/SOUL.md", "template\n")
	v.must(v.home.RememberIn("team/acme/TEAM_MEMORY.md", "shared fact", "", byDev))
	v.remember(v.dev, "dev's fact")
	v.remember(v.workspace("red", t.TempDir()), "red's fact")
	v.remember(v.workspace("tm-ada", "team/acme/members/ada"), "PRIVATE")
	v.connect()
	v.lacks(v.everything(v.remote), "PRIVATE", secret)
	v.lacks(v.git("--git-dir", v.remote, "log", "-p", "main"), `"tickets"`)

	dir := filepath.Join(t.TempDir(), "new")
	var snapshot []byte
	take := func(data []byte) error { snapshot = data; return nil }
	_, err := workspaces.Restore(t.Context(), v.remote+"-typo", "", dir, v.backup, take)
	v.refused(err, "does not appear to be a git repository")
	restored, err := workspaces.Restore(t.Context(), v.remote, "", dir, v.backup, take)
	v.must(err)
	v.equal(string(snapshot), `{"tickets":["[secret]"]}`)
	v.equal(v.read(restored.Outside["red"]+"/MEMORY.md"), "- red's fact\n")

	moved := openWorld(t, dir)
	moved.flush()
	v.equal(moved.read(memory)+moved.read("team/acme/TEAM_MEMORY.md")+moved.read("justin.yaml"), "- dev's fact\n- shared fact\nagents: {}\n")
	v.equal(moved.git("status", "--porcelain", "--untracked-files=no"), "")
	v.equal(moved.git("rev-parse", "HEAD"), v.git("rev-parse", "HEAD"))
	moved.remember(moved.dev, "after the move")
	v.must(moved.home.Sync(t.Context(), v.backup))
	v.holds(v.pushed(memory), "after the move")

	v.refused(workspaces.CheckVacant(t.Context(), dir), "already in use")
}

func TestAnotherHomeCannotTakeOverABackup(t *testing.T) {
	v := newVault(t)
	v.connect()
	fresh := t.TempDir()
	v.write(fresh+"/workspaces/SOUL.md", "another\n")
	other := openWorld(t, fresh)
	v.refused(other.home.SetRemote(t.Context(), v.remote, v.backup), "backup of another home")
	v.equal(other.home.Remote(), "")
}

func TestEditsMadeInTheBackupComeBack(t *testing.T) {
	v := newVault(t)
	v.editThere(map[string]string{"README.md": "made with the repository\n"})
	v.write(".env", "KEY=mine\n")
	v.connect()
	v.editThere(map[string]string{memory: "- from the web\n", "workspaces/dev/SOUL.md": "", ".env": "KEY=theirs\n", "state/x": "x"})
	v.sync()
	v.equal(prompt(v.dev.PromptFiles()[1:]), "<MEMORY.md>- from the web")
	v.equal(v.read(".env")+v.pushed("README.md"), "KEY=mine\nmade with the repository\n")
	v.equal(v.history("dev")[0].Subject+v.reported(), "Edit on the web")

	v.remember(v.dev, "new")
	v.refused(v.home.Sync(t.Context(), v.backup), "history holds .env")
}

func TestAConflictLosesNeitherSide(t *testing.T) {
	v := newVault(t)
	v.write("workspaces/dev/AGENTS.md", "1\n2\n3\n4\n5\n")
	v.connect()
	v.editThere(map[string]string{
		memory: "- theirs\n", "workspaces/SOUL.md": "their soul\n", "workspaces/dev/IDENTITY.md": "",
		"workspaces/dev/AGENTS.md": "one\n2\n3\n4\n5\n",
	})
	v.remember(v.dev, "ours")
	v.write("workspaces/SOUL.md", "our soul\n")
	v.write("workspaces/dev/IDENTITY.md", "our identity\n")
	v.write("workspaces/dev/AGENTS.md", "1\r\n2\r\n3\r\n4\r\nfive\r\n")
	v.sync()

	copies, _ := filepath.Glob(v.path("workspaces/SOUL.conflict-*.md"))
	v.equal(fmt.Sprint(len(copies)), "1")
	for name, want := range map[string]string{
		memory: "- ours\n- theirs\n", "workspaces/SOUL.md": "our soul\n", "workspaces/" + filepath.Base(copies[0]): "their soul\n",
		"workspaces/dev/IDENTITY.md": "our identity\n", "workspaces/dev/AGENTS.md": "one\r\n2\r\n3\r\n4\r\nfive\r\n",
	} {
		v.equal(v.read(name), want)
		v.equal(v.pushed(name), want)
	}
	reports := v.reported()
	v.holds(reports, "MEMORY.md was changed both", filepath.Base(copies[0]), "One side deleted it")
	v.lacks(reports, "AGENTS.md")
	v.sync()
	v.equal(v.reported()+v.git("status", "--porcelain"), "")
}

func TestBackUpPushesFetchesAndOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVault(t)
		v.connect()
		v.background(func(ctx context.Context) { v.home.BackUp(ctx, v.backup) })
		v.remember(v.dev, "first")
		time.Sleep(time.Minute)
		v.holds(v.pushed(memory), "first")

		v.editThere(map[string]string{"workspaces/USER.md": "from the web\n"})
		time.Sleep(10 * time.Minute)
		v.equal(v.read("workspaces/USER.md"), "")
		time.Sleep(6 * time.Minute)
		v.equal(v.read("workspaces/USER.md"), "from the web\n")

		v.must(os.Rename(v.remote, v.remote+".away"))
		v.remember(v.dev, "second")
		time.Sleep(2 * time.Hour)
		v.equal(fmt.Sprint(strings.Count(v.reported(), "is failing")), "1")
		v.must(os.Rename(v.remote+".away", v.remote))
		time.Sleep(16 * time.Minute)
		v.holds(v.pushed(memory), "second")
	})
}

func TestOnlyAPrivateWebRemoteIsUsed(t *testing.T) {
	v := newVault(t)
	program, err := exec.LookPath("git")
	v.must(err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(v.remote), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=owner",
	}}
	var anonymous atomic.Int32 // the status that a stranger gets
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, known := r.BasicAuth()
		if user == "x-access-token" {
			t.Error("the GitHub token went to another host")
		}
		if status := int(anonymous.Load()); !known && status != http.StatusOK {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(status)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	v.git("config", "credential.helper", "!f() { echo username=owner; echo password=dummy; }; f")
	v.backup.GitHubToken = func() string { return "dummy-token" }
	connect := func() error { return v.home.SetRemote(t.Context(), server.URL+"/backup.git", v.backup) }

	anonymous.Store(http.StatusOK)
	v.refused(connect(), "anyone can read")
	anonymous.Store(http.StatusServiceUnavailable)
	v.refused(connect(), "check that the remote is private")
	v.equal(v.everything(v.remote)+v.home.Remote(), "")

	anonymous.Store(http.StatusUnauthorized)
	v.must(connect())
	v.holds(v.pushed("workspaces/SOUL.md"), "Justin")

	anonymous.Store(http.StatusOK)
	v.remember(v.dev, "after it went public")
	if err := v.home.Sync(t.Context(), v.backup); !errors.Is(err, workspaces.ErrPublic) {
		t.Fatal(err)
	}
	v.equal(v.pushed(memory), "")
}
