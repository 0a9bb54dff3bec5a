// Package git keeps history with the git program's plumbing.
//
// Content is handed to git as bytes: git never looks at a working tree, so it
// runs no hook, filter or file monitor, follows no link and walks no folder.
// Only commands that reach a remote read the user's git configuration.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"justin/internal/disk"
	"justin/internal/stamp"
)

// Hash names a commit or a blob. The zero value names nothing.
type Hash string

// Repo is one line of history in a repository.
type Repo struct {
	Dir string // the git directory
	// Branch is empty for the branch that a person has checked out, whose
	// index is kept in step.
	Branch string
}

// ErrMissing means that the git program is not installed.
var ErrMissing = errors.New("git is not installed: files are saved, but have no history, undo or backup until you install it and restart justin")

// Exists reports whether the repository has all that git needs. "git init"
// makes these one by one, so it may be under way or have been cut short.
func (r Repo) Exists() bool { return r.has("HEAD") && r.has("refs") && r.has("objects") }

func (r Repo) has(name string) bool { return stamp.Of(filepath.Join(r.Dir, name)).Exists() }

// Init creates or finishes the repository if need be, and has git ignore the patterns.
func (r Repo) Init(ctx context.Context, ignore string) error {
	if !r.Exists() {
		if err := os.MkdirAll(r.Dir, 0o700); err != nil {
			return err
		}
		where := "--bare"
		if r.Branch == "" {
			where = filepath.Dir(r.Dir)
		}
		if _, err := r.exec(ctx, isolated(), nil, "init", "--quiet", "--template=", "--initial-branch=main", where); err != nil {
			return err
		}
	}
	exclude := filepath.Join(r.Dir, "info", "exclude")
	old, _ := os.ReadFile(exclude)
	if strings.Contains(string(old), ignore) {
		return nil
	}
	return disk.Save(exclude, string(old)+"\n"+ignore)
}

// isolated is an environment that holds nothing of the user's.
func isolated(extra ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	}, extra...)
}

// run points git at the repository, and away from the real working tree.
func (r Repo) run(ctx context.Context, stdin []byte, args ...string) (string, error) {
	return r.exec(ctx, isolated("GIT_DIR="+r.Dir, "GIT_WORK_TREE="+r.Dir), stdin, args...)
}

// exec runs a local command, which is brief and best left to finish if justin dies.
func (r Repo) exec(ctx context.Context, env []string, stdin []byte, args ...string) (string, error) {
	cmd := r.command(ctx, []string{"git"}, env, args)
	cmd.Stdin = bytes.NewReader(stdin)
	return output(cmd, args[0])
}

// tether runs git until it exits or standard input closes, and then ends its helpers too.
const tether = `exec 3<&0; { read -r _ <&3; kill 0; } >/dev/null 2>&1 & git "$@" </dev/null 3<&-; code=$?; kill -9 $!; wait $! 2>/dev/null; exit $code`

// execTethered runs a command that dies with justin, as a remote may keep it waiting for ever.
func (r Repo) execTethered(ctx context.Context, env []string, args ...string) error {
	far, near, err := os.Pipe()
	if err != nil {
		return err
	}
	defer far.Close()
	defer near.Close()
	cmd := r.command(ctx, []string{"/bin/sh", "-c", tether, "git"}, env, args)
	// A connection that ssh keeps for later may hold the output open. Only here can its end be done without.
	cmd.Stdin, cmd.WaitDelay = far, 500*time.Millisecond
	if _, err = output(cmd, args[0]); errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func (r Repo) command(ctx context.Context, program, env, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program[0], slices.Concat(program[1:], []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
		"-c", "gc.autoDetach=false", "-c", "maintenance.auto=false", "-c", "core.fsync=committed",
	}, args)...)
	cmd.Dir, cmd.Env = r.Dir, env
	// With no terminal ssh cannot prompt and Ctrl-C cannot cut a commit short.
	// On SIGTERM git removes its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

func output(cmd *exec.Cmd, name string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return "", ErrMissing
	case err != nil:
		return stdout.String(), fmt.Errorf("git %s: %s (%w)", name, strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

// ask runs a command that prints one value, or exits with 1 if there is none.
func (r Repo) ask(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, nil, args...)
	if exitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

// Resolve returns the commit that a revision names, if there is one.
func (r Repo) Resolve(ctx context.Context, revision string) (Hash, error) {
	hash, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	return Hash(hash), err
}

// Tip returns the newest commit, if there is one.
func (r Repo) Tip(ctx context.Context) (Hash, error) {
	if !r.Exists() {
		return "", nil
	}
	return r.Resolve(ctx, r.head())
}

func (r Repo) head() string {
	if r.Branch == "" {
		return "HEAD"
	}
	return "refs/heads/" + r.Branch
}
