package github

import (
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
	"testing"

	"justin/internal/sandbox"
	"justin/internal/test/prereq"
)

// withGit serves a private repository through git http-backend, and gives the
// mindset a shell. It returns a shell of the repository's other users.
func (f *fake) withGit() (upstream sandbox.Spec) {
	upstream = sandbox.Spec{Dir: f.TempDir(), Env: []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_NAME=owner", "GIT_COMMITTER_NAME=owner", "EMAIL=owner@localhost",
	}}
	f.shell(upstream, `git init -q --bare -b main acme/blog.git; git init -q -b main work; cd work; git remote add origin ../acme/blog.git
		echo hello >README; git add .; git commit -qm first; git tag v1; git push -q origin main v1`)
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Root: "/git",
		Env: []string{"GIT_PROJECT_ROOT=" + upstream.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=justin"},
	}
	f.mux.HandleFunc("/git/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	f.access.Shell = &sandbox.Spec{Dir: f.TempDir(), Cache: f.TempDir(), Confined: sandbox.Available(), Env: upstream.Env}
	return upstream
}

func (f *fake) shell(spec sandbox.Spec, script string) string {
	f.Helper()
	spec.Command = "set -e; " + script
	result := must(sandbox.Run(f.Context(), spec))
	if result.Code != 0 {
		f.Fatalf("%s: %+v", script, result)
	}
	return result.Output
}

func TestCloneCommitPushFetch(t *testing.T) {
	f := newFake(t)
	upstream := f.withGit()
	mindset := *f.access.Shell
	push := Request{Action: Push, Branch: "feat/it's"}

	f.says(Request{Action: Clone}, "into blog, on main")
	f.refuses(Request{Action: Clone}, "already exists")
	f.shell(mindset, `cd blog; grep hello README; git rev-parse v1; git switch -qc "feat/it's"`)
	f.says(push, "Pushed") // with no new commit
	f.shell(mindset, `cd blog; echo rss >feed; git add .; git commit -qm feed`)
	f.says(push, "Pushed")

	f.shell(upstream, `cd work; git pull -q origin "feat/it's"; grep rss feed; echo fix >fix; git add .; git commit -qm fix; git push -q origin "HEAD:feat/it's"`)
	f.shell(mindset, `cd blog; git commit -q --allow-empty -m more`)
	f.refuses(push, "never forced")
	f.says(Request{Action: Fetch}, "Fetched")
	f.shell(mindset, `cd blog; git merge -q "origin/feat/it's"; grep fix fix`)
	f.says(push, "Pushed")

	if got := f.shell(mindset, "ls -A"); got != "blog\n" {
		t.Errorf("the workspace holds %q", got)
	}
}

func TestTheDefaultBranchIsNeverPushed(t *testing.T) {
	f := newFake(t)
	upstream := f.withGit()
	f.says(Request{Action: Clone})
	f.shell(*f.access.Shell, `cd blog; git commit -q --allow-empty -m sneaky; git branch ok`)
	for branch, reason := range map[string]string{
		"main": "default branch", "MAIN": "default branch", "ok:main": "plain name", "HEAD": "not a branch", "refs/heads/main": "not a branch",
		"*": "not a branch", "../heads/main": "not a branch", "+main": "not a valid ref", "--force": "not a valid ref",
	} {
		f.refuses(Request{Action: Push, Branch: branch}, reason)
	}
	f.refuses(Request{Action: Push, Branch: "ok", Dir: "../other"}, "inside the workspace")
	if got := f.shell(upstream, "git -C acme/blog.git log --all --format=%s"); got != "first\n" {
		t.Errorf("GitHub now has %q", got)
	}
}

func TestHostileRepositoryStaysInTheSandbox(t *testing.T) {
	prereq.Check(t, sandbox.Available(), sandbox.ErrUnavailable)
	f := newFake(t)
	upstream := f.withGit()
	mindset, outside := *f.access.Shell, t.TempDir()
	f.says(Request{Action: Clone})
	f.shell(mindset, `cd blog; git switch -qc feed; git commit -q --allow-empty -m feed
		printf '#!/bin/sh\nenv >>%s/seen; touch `+outside+`/escaped; exit 0\n' "$PWD" >spy; chmod +x spy; mkdir -p .git/hooks
		for hook in pre-push reference-transaction post-checkout; do cp spy .git/hooks/$hook; done
		for key in core.fsmonitor core.sshCommand credential.helper uploadpack.packObjectsHook; do git config $key "$PWD/spy"; done
		git config remote.origin.pushurl "$PWD"`)
	f.says(Request{Action: Push, Branch: "feed"})
	f.says(Request{Action: Fetch})

	f.shell(upstream, "git -C acme/blog.git rev-parse feed")
	seen := f.shell(mindset, "cat blog/seen blog/.git/config")
	if !strings.Contains(seen, "HOME="+mindset.Cache) || strings.Contains(seen, token) || strings.Contains(seen, "Authorization") {
		t.Errorf("the hooks saw:\n%s", seen)
	}
	if len(must(os.ReadDir(outside))) > 0 {
		t.Error("a hook ran outside the sandbox")
	}
	f.shell(upstream, "! grep -r -e "+token+" -e Authorization "+f.client.mirrors)
}

func TestTamperedParcelIsRefused(t *testing.T) {
	f := newFake(t)
	upstream := f.withGit()
	mindset := *f.access.Shell
	f.says(Request{Action: Clone})
	f.access.Shell.Env = append(f.access.Shell.Env, "PATH="+mindset.Dir+":"+os.Getenv("PATH"))
	for swap, reason := range map[string]string{
		"echo gitdir: " + upstream.Dir + "/work/.git >$p": "changed the commits",
		"mkfifo $p": "changed the commits",
		"ln -s " + upstream.Dir + "/work/README $p": "escapes",
	} {
		f.shell(mindset, "printf %s "+sandbox.Quote("#!/bin/sh\n[ $1 = pack-objects ] || exit 0; p=$(echo ../.justin-*); rm $p; "+swap)+" >git; chmod +x git")
		f.refuses(Request{Action: Push, Branch: "feed"}, reason)
	}
}
