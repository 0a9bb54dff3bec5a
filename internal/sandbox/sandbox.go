// Package sandbox runs commands so that none outlives its welcome and, when
// confined, none reaches past what it was granted.
//
// Every command runs under a supervisor: this same binary, started again. The
// supervisor ends the command's whole process tree when the command exits, when
// it is stopped, and when justin dies, however it dies. It also applies the
// confinement (Landlock, a seccomp filter, no capabilities and, where the
// kernel allows, private namespaces) while staying outside it, and carries out the
// calls that Landlock cannot judge. On macOS the confinement is Seatbelt's.
// A command that cannot be confined is not run, and callers rely on the
// confinement only after [SelfTest].
//
// A program that uses this package must call [Main] before anything else.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/sandbox/network"
	"justin/internal/sandbox/quota"
)

// ErrUnavailable means that this machine cannot confine a command.
var ErrUnavailable = errors.New("commands cannot be confined on this machine")

// Quota is the most that one command may take.
type Quota = quota.Limits

// Spec describes a command. Its paths are absolute.
type Spec struct {
	// Command is for a shell. If Argv is set, that program runs instead, and Via is ignored.
	Command string
	Argv    []string
	Streams
	// Dir is where the command starts. It is always writable.
	Dir string
	// Env holds NAME=value pairs, added to the allow-listed environment.
	Env []string
	// Via is a prefix such as "ssh build-box", to which "sh" is added. The command
	// travels on standard input. Env and the confinement apply to the prefix. It starts
	// in the root folder, since docker compose or Vagrant would obey a file planted in Dir.
	Via []string
	// Timeout, if not zero, stops the command.
	Timeout time.Duration
	// Quota ends the command if it takes too much.
	Quota Quota
	// Log names a file that does not exist yet. Output too long to be returned
	// whole is written there, up to [LogLimit].
	Log string
	// Leftovers ends the output of a command that exits while processes of its own still run.
	Leftovers string

	// Confined turns on the sandbox, which the remaining fields describe.
	Confined bool
	// Cache is the command's HOME, and holds its TMPDIR. It is made if missing.
	Cache string
	// ReadOnly and Writable are granted files and folders, by their real paths. A
	// symbolic link in one voids it, since some command may have planted the link.
	ReadOnly, Writable []string
	// Hidden stays out of reach even inside a granted or system folder.
	Hidden []string
	// SSHKeys are private key files that ssh, scp, sftp, git and rsync will offer.
	SSHKeys []string
	// Network is where the command may connect; see [Spec.Reach].
	Network network.Rule
	// Machine shows it the other processes, the disks and the logs, to read only.
	Machine bool
}

// Result is how a command ended.
type Result struct {
	// Code is the exit code, or 128 plus the signal that ended the command.
	Code int
	// Stopped means that Stop or the context ended it; TimedOut, that Timeout did.
	Stopped, TimedOut bool
	// Exceeded, if a limit made it fail, says which and what would help.
	Exceeded string
	// Denied are the first addresses that the network rule refused it.
	Denied []netip.AddrPort
	// Output is what [Process.Output] returns.
	Output string
}

// Err says why the command failed, if it did: by the limit that it met, or else in its own words.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return errors.New(cmp.Or(r.Exceeded, strings.TrimSpace(r.Output), fmt.Sprint("it ended with code ", r.Code)))
}

// Start runs a command until it exits or ctx ends. Whatever it leaves running
// ends with it.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	plan, err := spec.plan(ctx)
	if err != nil {
		return nil, err
	}
	return start(ctx, spec, plan)
}

// Spawn starts a trusted program, such as an MCP server, with no confinement or quota and
// with spec.Env as its whole environment; see [HostEnv]. It too ends with ctx, or with justin.
// If it cannot be started, it says why on Stderr and exits with 126.
func Spawn(ctx context.Context, spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no program to run")
	}
	return start(ctx, spec, plan{Argv: spec.Argv, Dir: spec.Dir, Env: spec.Env})
}

// Run starts a command and waits for it.
func Run(ctx context.Context, spec Spec) (Result, error) {
	process, err := Start(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	return process.Wait(), nil
}

// RunScript runs a script of justin's own, which stops at its first failure, and returns its output.
func RunScript(ctx context.Context, spec Spec, script string, variables map[string]string) (string, error) {
	for name, value := range variables {
		script = name + "=" + Quote(value) + "; " + script
	}
	spec.Command = "set -e; " + script
	result, err := Run(ctx, spec)
	if err == nil && result.Code != 0 {
		err = cmp.Or(ctx.Err(), result.Err())
	}
	return strings.TrimRight(result.Output, "\n"), err
}

func (s Spec) writable() []string {
	return slices.DeleteFunc(append([]string{s.Dir, s.Cache}, s.Writable...), func(path string) bool { return path == "" })
}

func (s Spec) plan(ctx context.Context) (plan, error) {
	if err := s.check(); err != nil {
		return plan{}, err
	}
	p := plan{Dir: s.Dir, Argv: []string{shell()}, Script: localScript(s.Command), Env: HostEnv(), Leftovers: s.Leftovers, Ceilings: new(quota.Ceilings)}
	if len(s.Argv) > 0 {
		gate := fmt.Sprintf(`read -r _ <&%d && exec "$@" %[1]d<&-`, 3+len(s.ExtraFiles))
		p.Argv, p.Script, p.Gated = append([]string{"/bin/sh", "-c", gate, "sh"}, s.Argv...), "\n", true
	} else if len(s.Via) > 0 {
		p.Leftovers = "" // the prefix's are not the command's
		p.Dir, p.Argv, p.Script = "/", append(slices.Clone(s.Via), "sh"), remoteScript(s.Command, s.Leftovers)
	}
	if s.Confined {
		if err := checkKernel(); err != nil {
			return plan{}, err
		}
		if err := s.furnishCache(); err != nil {
			return plan{}, fmt.Errorf("prepare the command's home: %w", err)
		}
		p.Env, p.Policy = confinedEnv(s.Cache), s.policy()
		p.Policy.Network = s.Reach(ctx)
	}
	// Without a ceiling, git in a workspace would act on the home's repository.
	p.Env = slices.Concat(p.Env, []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(s.Dir)}, unattended, s.Env)
	return p, nil
}

func (s Spec) check() error {
	if strings.ContainsRune(s.Command, 0) {
		return errors.New("the command holds a NUL character")
	}
	paths := []string{s.Dir}
	if s.Confined {
		paths = slices.Concat(paths, []string{s.Cache}, s.ReadOnly, s.Writable, s.Hidden, s.SSHKeys)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the sandbox needs absolute paths, and %q is not one", path)
		}
	}
	_, err := os.Stat(s.Dir)
	return err
}

// shell prefers bash, which is what models write.
func shell() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	return "/bin/sh"
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// localScript is read by a shell from standard input. Quoting the command whole
// means that it cannot read its own text, and that half of it never runs.
func localScript(command string) string {
	return "eval " + Quote(command) + " </dev/null; exit\n"
}

// remoteScript stands in for the supervisor on the far side. It ends its process
// group when its standard input closes, which follows both its own exit and the
// prefix's death: ssh and docker leave a command running when they are killed,
// and ssh waits for whatever still holds the output. Of what a command leaves
// running, it notices only the last job.
func remoteScript(command, leftovers string) string {
	const (
		watch  = "exec 3<&0; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & "
		notice = `trap '{ set +eu; kill -0 $! && kill -s USR1 $PPID; } 2>/dev/null' EXIT; `
	)
	return watch + "trap " + Quote("printf %s "+Quote(leftovers)+" >&2") + " USR1; " +
		"printf %s " + Quote(notice+localScript(command)) + ` | "$(command -v bash || echo sh)" 3<&-; exit $?` + "\n"
}
