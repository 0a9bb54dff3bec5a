package github

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"justin/internal/disk"
	"justin/internal/sandbox"
)

const (
	transferTimeout = 15 * time.Minute
	maxPush         = "2147483648" // bytes; GitHub takes no more
)

// transfer moves commits between a mirror and a clone in a workspace, through a
// parcel: one file in the workspace that lasts as long as the transfer.
type transfer struct {
	mirror    mirror
	shell     sandbox.Spec
	workspace *os.Root
	parcel    string
	dir       string
}

func (c *Client) transfer(ctx context.Context, repo Repo, shell *sandbox.Spec, request Request) (string, error) {
	if shell == nil {
		return "", fmt.Errorf("%s needs a shell, which this mindset does not have", request.Action)
	}
	t := transfer{mirror: c.mirrorOf(repo), shell: *shell, parcel: ".justin-" + rand.Text(), dir: cmp.Or(request.Dir, repo.Name)}
	if !filepath.IsLocal(t.dir) || filepath.Clean(t.dir) == "." {
		return "", errors.New("dir must be a folder inside the workspace, such as " + repo.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	found, err := c.repository(ctx, repo)
	if err != nil {
		return "", err
	}
	trunk := found.GetDefaultBranch()
	if request.Action == Push && strings.EqualFold(request.Branch, trunk) {
		return "", fmt.Errorf("%s is the default branch: push another, and open a pull request", trunk)
	}
	if t.workspace, err = os.OpenRoot(shell.Dir); err != nil {
		return "", err
	}
	defer t.workspace.Close()
	defer func() { _ = t.workspace.Remove(t.parcel) }()
	unlock, err := disk.Lock(ctx, filepath.Join(t.mirror.dir, "justin.lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := t.mirror.update(ctx); err != nil {
		return "", err
	}

	switch request.Action {
	case Push:
		return fmt.Sprintf("Pushed %s to %s.", request.Branch, repo), t.push(ctx, request.Branch)
	case Clone:
		branch := cmp.Or(request.Branch, trunk)
		err = t.deliver(ctx, `git clone --quiet --branch `+sandbox.Quote(branch)+` "$parcel" "$dir"; `+
			`git -C "$dir" remote set-url origin `+sandbox.Quote(t.mirror.remote))
		return fmt.Sprintf("Cloned %s into %s, on %s.", repo, t.dir, branch), err
	}
	err = t.deliver(ctx, `git -C "$dir" fetch --quiet --prune "$parcel" '+refs/heads/*:refs/remotes/origin/*'`)
	return "Fetched: origin's branches are up to date, and yours are as they were.", err
}

// run runs a script in the mindset's shell, with $parcel and $dir set.
func (t transfer) run(ctx context.Context, script string) error {
	spec := t.shell
	spec.Via, spec.Log, spec.Timeout = nil, "", 0
	if _, err := sandbox.RunScript(ctx, spec, script, map[string]string{"parcel": filepath.Join(spec.Dir, t.parcel), "dir": "./" + t.dir}); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("git failed in %s: %w", t.dir, err))
	}
	return nil
}

// deliver puts the mirror's branches and tags in the parcel, and runs a script that takes them in.
func (t transfer) deliver(ctx context.Context, script string) error {
	parcel, err := t.workspace.OpenFile(t.parcel, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer parcel.Close()
	err = t.mirror.git(ctx, nil, parcel, "bundle", "create", "--quiet", "-", "--branches", "--tags")
	switch {
	case err == nil:
		return t.run(ctx, script)
	case strings.Contains(err.Error(), "empty bundle"):
		return errors.New("the repository is empty: a person must make its first commit")
	}
	return err
}

// push has the shell write a commit's ID and a pack. The mirror reads them as
// bare data: were the parcel a git remote, it could point at any repository here.
func (t transfer) push(ctx context.Context, branch string) error {
	ref := "refs/heads/" + branch
	if branch == "HEAD" || strings.HasPrefix(branch, "refs/") || t.mirror.git(ctx, nil, nil, "check-ref-format", ref) != nil {
		return fmt.Errorf("%q is not a branch name such as fix-login", branch)
	}
	err := t.run(ctx, `cd "$dir"; commit=$(git show-ref --verify --hash `+sandbox.Quote(ref)+`); echo $commit >"$parcel"; `+
		`{ echo $commit; git for-each-ref --format='^%(objectname)' refs/remotes/origin; } | git pack-objects --quiet --revs --stdout >>"$parcel"`)
	if err != nil {
		return err
	}
	errTampered := errors.New("something in the workspace changed the commits while they were being pushed")
	parcel, _, err := disk.OpenRegular(t.workspace, t.parcel, os.O_RDONLY)
	if err != nil {
		return fmt.Errorf("%w: %w", errTampered, err)
	}
	defer parcel.Close()
	pack := bufio.NewReader(parcel)
	line, _ := pack.ReadSlice('\n')
	commit := strings.TrimSpace(string(line))
	if id, err := hex.DecodeString(commit); err != nil || len(id) != 20 {
		return errTampered
	}
	if err := t.mirror.git(ctx, pack, nil, "index-pack", "--stdin", "--strict", "--max-input-size="+maxPush); err != nil {
		return err
	}
	if err := t.mirror.git(ctx, nil, nil, "push", "--quiet", t.mirror.remote, commit+":"+ref); err != nil {
		return fmt.Errorf("%w\nPushes are never forced: if the branch has moved, fetch and merge origin/%s", err, branch)
	}
	// The push has happened, whatever becomes of this bookkeeping.
	_ = t.run(ctx, `git -C "$dir" update-ref `+sandbox.Quote("refs/remotes/origin/"+branch)+" "+commit)
	return nil
}
