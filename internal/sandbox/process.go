package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"time"

	"justin/internal/sandbox/quota"
)

// Streams connect a program that is started by [Spec.Argv].
type Streams struct {
	Stdin io.Reader
	// What has no writer here goes to [Process.Output].
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 to 8. The caller closes its copies.
	ExtraFiles []*os.File
}

// Process is a started command and all its descendants.
type Process struct {
	output *output
	cancel context.CancelFunc
	done   chan struct{}
	result Result
}

var errTimeout = errors.New("the command timed out")

func start(ctx context.Context, spec Spec, plan plan) (_ *Process, err error) {
	p := &Process{output: &output{logPath: spec.Log, untrusted: spec.writable()}, done: make(chan struct{})}
	var meter *quota.Meter
	if plan.Ceilings != nil {
		if meter, err = quota.Admit(spec.Quota, spec.writable(), spec.Confined); err != nil {
			return nil, err
		}
		*plan.Ceilings = meter.Ceilings
	}
	supervisor := Reexec(roleSupervisor, plan.Policy != nil && plan.Policy.Kernel.Namespaces)
	supervisor.Stdin, supervisor.Stdout, supervisor.Stderr = spec.Stdin, cmp.Or[io.Writer](spec.Stdout, p.output), cmp.Or[io.Writer](spec.Stderr, p.output)
	// Only a process that changed user can outlast the supervisor and hold a pipe.
	supervisor.WaitDelay = time.Second
	// The lifeline carries the plan, and the supervisor ends the command when it closes, as it does when justin dies.
	lifeline, report, err := Connect(func(in, out *os.File) error {
		supervisor.ExtraFiles = append([]*os.File{in, out}, spec.ExtraFiles...)
		return supervisor.Start()
	})
	if err != nil {
		return nil, fmt.Errorf("start the supervisor: %w", err)
	}
	if meter != nil {
		quota.SpareThreads(8) // while the command cannot take them yet
		meter.Watch(supervisor.Process.Pid, func() { lifeline.Close() })
	}
	if spec.Timeout > 0 {
		ctx, p.cancel = context.WithTimeoutCause(ctx, spec.Timeout, errTimeout)
	} else {
		ctx, p.cancel = context.WithCancel(ctx)
	}
	plan.ExtraFiles = len(spec.ExtraFiles)
	_ = json.NewEncoder(lifeline).Encode(plan) // a supervisor that lacks it fails, and says so
	detach := context.AfterFunc(ctx, func() { lifeline.Close() })
	go func() {
		defer close(p.done)
		defer p.cancel()
		defer lifeline.Close()
		r := &p.result
		r.Denied = readDenied(report)
		_ = supervisor.Wait() // the exit code says it all
		if !detach() {
			r.TimedOut = errors.Is(context.Cause(ctx), errTimeout)
			r.Stopped = !r.TimedOut
		}
		p.output.close()
		r.Code, r.Output = supervisor.ProcessState.ExitCode(), p.output.String()
		if meter != nil {
			if r.Exceeded = meter.Close(); r.Exceeded == "" && r.Code != 0 && !r.Stopped && !r.TimedOut {
				r.Exceeded = meter.Explain(r.Code, r.Output)
			}
		}
	}()
	return p, nil
}

// Connect makes a pipe to a program and one from it. Start must hand the program
// its ends, which are then closed here. The caller closes those that are returned.
func Connect(start func(in, out *os.File) error) (to, from *os.File, err error) {
	in, to, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer in.Close()
	from, out, err := os.Pipe()
	if err != nil {
		to.Close()
		return nil, nil, err
	}
	defer out.Close()
	if err := start(in, out); err != nil {
		to.Close()
		from.Close()
		return nil, nil, err
	}
	return to, from, nil
}

// readDenied reads a report to its end, and returns the first few addresses in it.
func readDenied(report io.ReadCloser) (addresses []netip.AddrPort) {
	defer report.Close()
	for lines := bufio.NewScanner(report); lines.Scan(); {
		if address, err := netip.ParseAddrPort(lines.Text()); err == nil && len(addresses) < 20 && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Reexec prepares this binary to run again in another role.
func Reexec(role string, namespaces bool) *exec.Cmd {
	return &exec.Cmd{Path: ownBinary(), Args: []string{role}, Env: []string{"GOMAXPROCS=1"}, SysProcAttr: detached(namespaces)}
}

// Done is closed once the command and all its descendants are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for [Process.Done].
func (p *Process) Wait() Result {
	<-p.done
	return p.result
}

// Stop ends the command and all its descendants, and waits for that.
func (p *Process) Stop() {
	p.cancel()
	<-p.done
}

// Output is standard output and standard error so far, as valid UTF-8. Long
// output is cut to its head and tail, around a line that names the log.
func (p *Process) Output() string { return p.output.String() }
