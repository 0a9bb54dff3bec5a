package backup_test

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
	"justin/workspaces/backup"
	"justin/workspaces/internal/hometest"
)

// vault is a world with a bare repository to back it up to.
type vault struct {
	*hometest.World
	remote  string
	backup  backup.Backup
	reports chan string
}

func newVault(t *testing.T) *vault {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	v := &vault{World: hometest.New(t), remote: filepath.Join(t.TempDir(), "backup.git"), reports: make(chan string, 10)}
	v.Git("init", "--quiet", "--bare", "--initial-branch=main", v.remote)
	v.backup = backup.Backup{
		History: v.Home.Store, Redact: hometest.Redact, GitHubToken: func() string { return "" },
		Compare: func(_, _ []byte) backup.Succession { return backup.Succession{} },
		Snapshot: func() ([]byte, error) {
			return []byte(`{"tickets":["` + hometest.Redact(hometest.Secret) + `"]}`), nil
		},
		Report: func(problem string) { v.reports <- problem },
	}
	return v
}

// of returns the same backup for another home.
func (v *vault) of(home *workspaces.Home) backup.Backup {
	b := v.backup
	b.History = home.Store
	return b
}

// into is of for a new home, which has no files.
func (v *vault) into(dir string) backup.Backup {
	home, err := workspaces.Open(dir, hometest.Redact)
	v.Must(err)
	return v.of(home)
}

func (v *vault) push(snapshot string, succession backup.Succession) {
	v.backup.Snapshot = func() ([]byte, error) { return []byte(snapshot), nil }
	v.backup.Compare = func(_, _ []byte) backup.Succession { return succession }
	v.connect()
}

func (v *vault) connect() {
	v.Helper()
	v.Must(v.backup.SetRemote(v.Context(), v.remote))
}

func (v *vault) sync() {
	v.Helper()
	v.Must(v.backup.Sync(v.Context()))
}

func (v *vault) pushed(name string) string {
	v.Helper()
	return v.Git("--git-dir", v.remote, "show", "main:"+name)
}

// editThere commits files at the remote; empty content deletes one.
func (v *vault) editThere(files map[string]string) {
	clone := v.TempDir()
	v.Git("clone", "--quiet", v.remote, clone)
	for name, content := range files {
		if v.Write(filepath.Join(clone, name), content); content == "" {
			v.Must(os.Remove(filepath.Join(clone, name)))
		}
	}
	v.Git("-C", clone, "add", "--all")
	v.Git("-C", clone, "commit", "--message=Edit on the web")
	v.Git("-C", clone, "push", "--quiet", "origin", "HEAD:main")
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
	v.Write("justin.yaml", "agents: {}\n")
	v.Write("skills/a/run.sh", "#!/bin/sh\n")
	v.Must(os.Chmod(v.Path("skills/a/run.sh"), 0o755))
	v.Write("team/acme/templates/SOUL.md", "template\n")
	v.Must(v.RememberIn("team/acme/TEAM_MEMORY.md", "shared fact"))
	v.Remember(v.Dev, "dev's fact")
	v.Remember(v.Workspace("red", t.TempDir()), "red's fact")
	v.Remember(v.Workspace("tm-ada", "team/acme/members/ada"), "PRIVATE")
	v.connect()
	v.Lacks(v.Everything(v.remote), "PRIVATE", hometest.Secret)
	v.Lacks(v.Git("--git-dir", v.remote, "log", "-p", "main"), `"tickets"`)

	dir := filepath.Join(t.TempDir(), "new")
	var snapshot []byte
	take := func(data []byte) error { snapshot = data; return nil }
	_, err := v.into(dir).Restore(t.Context(), v.remote+"-typo", "", take)
	v.Refused(err, "does not appear to be a git repository")
	restored, err := v.into(dir).Restore(t.Context(), v.remote, "", take)
	v.Must(err)
	v.Equal(string(snapshot), `{"tickets":["[secret]"]}`)
	v.Equal(v.Read(restored.Outside["red"]+"/MEMORY.md"), "- red's fact\n")

	moved := hometest.Open(t, dir)
	moved.Flush()
	v.Equal(moved.Read(hometest.Memory)+moved.Read("team/acme/TEAM_MEMORY.md")+moved.Read("justin.yaml"), "- dev's fact\n- shared fact\nagents: {}\n")
	v.Equal(moved.Git("status", "--porcelain", "--untracked-files=no"), "")
	v.Equal(moved.Git("rev-parse", "HEAD"), v.Git("rev-parse", "HEAD"))
	moved.Remember(moved.Dev, "after the move")
	v.Must(v.of(moved.Home).Sync(t.Context()))
	v.Holds(v.pushed(hometest.Memory), "after the move")

	v.Refused(moved.Home.CheckVacant(t.Context()), "already in use")
}

func TestAnotherHomeCannotTakeOverABackup(t *testing.T) {
	v := newVault(t)
	v.connect()
	fresh := t.TempDir()
	v.Write(fresh+"/workspaces/SOUL.md", "another\n")
	other := hometest.Open(t, fresh)
	v.Refused(v.of(other.Home).SetRemote(t.Context(), v.remote), "backup of another home")
	v.Equal(v.of(other.Home).Remote(), "")
}

func TestEditsMadeInTheBackupComeBack(t *testing.T) {
	v := newVault(t)
	v.editThere(map[string]string{"README.md": "made with the repository\n"})
	v.Write(".env", "KEY=mine\n")
	v.connect()
	v.editThere(map[string]string{hometest.Memory: "- from the web\n", "workspaces/dev/SOUL.md": "", ".env": "KEY=theirs\n", "state/x": "x"})
	v.sync()
	v.Equal(hometest.Prompt(v.Dev.PromptFiles()[1:]), "<MEMORY.md>- from the web")
	v.Equal(v.Read(".env")+v.pushed("README.md"), "KEY=mine\nmade with the repository\n")
	v.Equal(v.History("dev")[0].Subject+v.reported(), "Edit on the web")

	v.Remember(v.Dev, "new")
	v.Refused(v.backup.Sync(t.Context()), "history holds .env")
}

func TestAConflictLosesNeitherSide(t *testing.T) {
	v := newVault(t)
	v.Write("workspaces/dev/AGENTS.md", "1\n2\n3\n4\n5\n")
	v.connect()
	v.editThere(map[string]string{
		hometest.Memory: "- theirs\n", "workspaces/SOUL.md": "their soul\n", "workspaces/dev/IDENTITY.md": "",
		"workspaces/dev/AGENTS.md": "one\n2\n3\n4\n5\n",
	})
	v.Remember(v.Dev, "ours")
	v.Write("workspaces/SOUL.md", "our soul\n")
	v.Write("workspaces/dev/IDENTITY.md", "our identity\n")
	v.Write("workspaces/dev/AGENTS.md", "1\r\n2\r\n3\r\n4\r\nfive\r\n")
	v.sync()

	copies, _ := filepath.Glob(v.Path("workspaces/SOUL.conflict-*.md"))
	v.Equal(fmt.Sprint(len(copies)), "1")
	for name, want := range map[string]string{
		hometest.Memory: "- ours\n- theirs\n", "workspaces/SOUL.md": "our soul\n", "workspaces/" + filepath.Base(copies[0]): "their soul\n",
		"workspaces/dev/IDENTITY.md": "our identity\n", "workspaces/dev/AGENTS.md": "one\r\n2\r\n3\r\n4\r\nfive\r\n",
	} {
		v.Equal(v.Read(name), want)
		v.Equal(v.pushed(name), want)
	}
	reports := v.reported()
	v.Holds(reports, "MEMORY.md was changed both", filepath.Base(copies[0]), "One side deleted it")
	v.Lacks(reports, "AGENTS.md")
	v.sync()
	v.Equal(v.reported()+v.Git("status", "--porcelain"), "")
}

func TestBackUpPushesFetchesAndOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVault(t)
		v.connect()
		v.Background(func(ctx context.Context) { v.backup.Run(ctx, nil) })
		v.Remember(v.Dev, "first")
		time.Sleep(time.Minute)
		v.Holds(v.pushed(hometest.Memory), "first")

		v.editThere(map[string]string{"workspaces/USER.md": "from the web\n"})
		time.Sleep(10 * time.Minute)
		v.Equal(v.Read("workspaces/USER.md"), "")
		time.Sleep(6 * time.Minute)
		v.Equal(v.Read("workspaces/USER.md"), "from the web\n")

		v.Must(os.Rename(v.remote, v.remote+".away"))
		v.Remember(v.Dev, "second")
		time.Sleep(2 * time.Hour)
		v.Equal(fmt.Sprint(strings.Count(v.reported(), "is failing")), "1")
		v.Must(os.Rename(v.remote+".away", v.remote))
		time.Sleep(16 * time.Minute)
		v.Holds(v.pushed(hometest.Memory), "second")
	})
}

func TestOnlyAPrivateWebRemoteIsUsed(t *testing.T) {
	v := newVault(t)
	program, err := exec.LookPath("git")
	v.Must(err)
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
	v.Git("config", "credential.helper", "!f() { echo username=owner; echo password=dummy; }; f")
	v.backup.GitHubToken = func() string { return "dummy-token" }
	connect := func() error { return v.backup.SetRemote(t.Context(), server.URL+"/backup.git") }

	anonymous.Store(http.StatusOK)
	v.Refused(connect(), "anyone can read")
	anonymous.Store(http.StatusServiceUnavailable)
	v.Refused(connect(), "check that the remote is private")
	v.Equal(v.Everything(v.remote)+v.backup.Remote(), "")

	anonymous.Store(http.StatusUnauthorized)
	v.Must(connect())
	v.Holds(v.pushed("workspaces/SOUL.md"), "Justin")

	anonymous.Store(http.StatusOK)
	v.Remember(v.Dev, "after it went public")
	if err := v.backup.Sync(t.Context()); !errors.Is(err, backup.ErrPublic) {
		t.Fatal(err)
	}
	v.Equal(v.pushed(hometest.Memory), "")
}
