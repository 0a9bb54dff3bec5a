package github

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"justin/internal/sandbox"
)

// RemoteURL is a repository's address for git. It holds no token.
func (c *Client) RemoteURL(repo Repo) string { return c.gitURL + repo.String() + ".git" }

// mirror is justin's own bare copy of a repository.
type mirror struct {
	dir, remote string
	env         []string // it holds the token, so it is only for a repository that justin alone writes
}

// mirrorOf signs git in to GitHub, and to nowhere else.
func (c *Client) mirrorOf(repo Repo) mirror {
	dir := filepath.Join(c.mirrors, strings.ToLower(repo.String())+".git")
	return mirror{dir, c.RemoteURL(repo), append(sandbox.HostEnv(),
		"GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http."+c.gitURL+".extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+c.token)),
		"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")}
}

// update makes the mirror if need be, and brings it up to date. The caller holds its lock.
func (m mirror) update(ctx context.Context) error {
	if err := m.git(ctx, nil, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	return m.git(ctx, nil, nil, "fetch", "--quiet", "--prune", m.remote, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
}

func (m mirror) git(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	tree, err := sandbox.Spawn(ctx, sandbox.Spec{
		// Housekeeping in the background would be killed when git exits.
		Argv: append([]string{"git", "-c", "gc.autoDetach=false"}, args...), Dir: m.dir, Env: m.env,
		Streams: sandbox.Streams{Stdin: stdin, Stdout: stdout},
	})
	if err != nil {
		return err
	}
	if err := tree.Wait().Err(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("git %s failed: %.2000s", args[0], err.Error()))
	}
	return nil
}
