package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Program is a trusted program to run unconfined, such as an MCP server.
type Program struct {
	Argv []string
	Dir  string
	// Env is the whole environment; see [HostEnv].
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Tree is a supervised program and all its descendants.
type Tree struct {
	// lifeline carries the plan to the supervisor, which ends the tree when it
	// closes. The kernel closes it when justin dies.
	lifeline *os.File
	done     chan struct{}
	code     int
	denied   []netip.AddrPort

	supervisor int // its process ID
}

// Spawn starts a program that dies with justin, descendants included. If the
// program cannot be started, the tree says why on Stderr and exits with 126.
func Spawn(program Program) (*Tree, error) {
	if len(program.Argv) == 0 {
		return nil, errors.New("no program to run")
	}
	return spawn(plan{Argv: program.Argv, Dir: program.Dir, Env: program.Env}, program.Stdin, program.Stdout, program.Stderr)
}

func spawn(plan plan, stdin io.Reader, stdout, stderr io.Writer) (*Tree, error) {
	far, near, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, far.Close(), near.Close())
	}
	supervisor := reexec(roleSupervisor, plan.Policy != nil && plan.Policy.Kernel.Namespaces)
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = stdin, stdout, stderr
	supervisor.ExtraFiles = []*os.File{far, reporter}
	// Only a process that changed user can outlast the supervisor and hold a pipe.
	supervisor.WaitDelay = time.Second
	err = supervisor.Start()
	far.Close()
	reporter.Close()
	if err != nil {
		near.Close()
		report.Close()
		return nil, fmt.Errorf("start the supervisor: %w", err)
	}
	tree := &Tree{lifeline: near, done: make(chan struct{}), supervisor: supervisor.Process.Pid}
	go func() {
		defer close(tree.done)
		defer near.Close()
		defer report.Close()
		tree.denied = readAddresses(report)
		_ = supervisor.Wait() // the exit code says it all
		tree.code = supervisor.ProcessState.ExitCode()
	}()
	if plan.Ceilings != nil {
		spareThreads(8) // while the command cannot take them yet
	}
	if err := json.NewEncoder(near).Encode(plan); err != nil {
		tree.Stop()
		return nil, fmt.Errorf("instruct the supervisor: %w", err)
	}
	return tree, nil
}

func readAddresses(r io.Reader) (addresses []netip.AddrPort) {
	text, _ := io.ReadAll(r)
	for word := range strings.FieldsSeq(string(text)) {
		if address, err := netip.ParseAddrPort(word); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// reexec prepares this binary to run again in another role.
func reexec(role string, namespaces bool) *exec.Cmd {
	return &exec.Cmd{Path: ownBinary(), Args: []string{role}, Env: []string{"GOMAXPROCS=1"}, SysProcAttr: detached(namespaces)}
}

// Done is closed once the whole tree is gone.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait returns the program's exit code once the whole tree is gone.
func (t *Tree) Wait() int {
	<-t.done
	return t.code
}

// Stop ends the whole tree, and waits for that.
func (t *Tree) Stop() {
	t.lifeline.Close()
	<-t.done
}
