package github

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"justin/internal/sandbox"
)

// RemoteURL is a repository's address for git. It holds no token.
func (c *Client) RemoteURL(repo Repo) string { return c.gitURL + repo.String() + ".git" }

// gitEnv is the environment that signs git in to GitHub and to nowhere else.
// It holds the token, so it is only for repositories that justin alone writes.
func (c *Client) gitEnv(dir string) []string {
	return append(sandbox.HostEnv(),
		"GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http."+c.gitURL+".extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+c.token)),
		"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
}

// mirror is justin's own bare copy of a repository, held by one caller at a time.
type mirror struct {
	dir, remote string
	env         []string
	release     func()
}

// openMirror returns a mirror that is up to date.
func (c *Client) openMirror(ctx context.Context, repo Repo) (*mirror, error) {
	dir := filepath.Join(c.mirrors, strings.ToLower(repo.String())+".git")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entry, _ := c.mirrorLocks.LoadOrStore(dir, new(sync.Mutex))
	lock := entry.(*sync.Mutex)
	lock.Lock()
	m := &mirror{dir: dir, remote: c.RemoteURL(repo), release: lock.Unlock, env: c.gitEnv(dir)}
	err := m.git(ctx, nil, nil, "init", "--quiet", "--bare", "--template=")
	if err == nil {
		err = m.git(ctx, nil, nil, "fetch", "--quiet", "--prune", m.remote, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	if err != nil {
		m.release()
		return nil, err
	}
	return m, nil
}

func (m *mirror) git(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var complaint strings.Builder
	tree, err := sandbox.Spawn(sandbox.Spec{
		// Housekeeping in the background would be killed when git exits.
		Argv: append([]string{"git", "-c", "gc.autoDetach=false"}, args...), Dir: m.dir, Env: m.env,
		Streams: sandbox.Streams{Stdin: stdin, Stdout: stdout, Stderr: &complaint},
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, tree.Stop)()
	switch code := tree.Wait().Code; {
	case code == 0:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("git %s failed: %.2000s", args[0], strings.TrimSpace(complaint.String()))
}
