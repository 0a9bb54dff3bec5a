package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/paths"
	"justin/internal/sandbox/network"
)

const (
	probeTimeout = 30 * time.Second
	// retryAfter is how long a failed self-test stands. Its cause, such as a full disk, may pass.
	retryAfter = time.Minute
)

// A Failure is why the sandbox failed its self-test, and what would mend that.
type Failure struct{ Problem, Fix string }

// SelfTest returns nil once a confined probe has been seen to fail at what is closed
// to it, and to succeed at the same things where they are granted. Only the first
// call takes time. Its files go in a new folder in scratch, or for "" in TMPDIR.
func SelfTest(scratch string) *Failure {
	return lastSelfTest.get(func() *Failure { return selfTest(scratch, Run) })
}

// Available reports whether commands can be confined, which it tests if need be.
func Available() bool { return SelfTest("") == nil }

var lastSelfTest selfTestCache

// selfTestCache remembers a passed self-test for good, and a failed one for a while.
type selfTestCache struct {
	sync.Mutex
	at      time.Time
	failure *Failure
}

func (c *selfTestCache) get(selfTest func() *Failure) *Failure {
	c.Lock()
	defer c.Unlock()
	if c.at.IsZero() || c.failure != nil && time.Since(c.at) >= retryAfter {
		failure := selfTest()
		if failure != nil && c.failure == nil {
			slog.Warn("there is no sandbox: `justin doctor` says what would mend that", "reason", failure.Problem)
		}
		c.at, c.failure = time.Now(), failure
	}
	return c.failure
}

type runner func(context.Context, Spec) (Result, error)

func selfTest(scratch string, run runner) *Failure {
	unprepared := func(err error) *Failure {
		return &Failure{fmt.Sprint("the sandbox could not be tested: ", err), "mend that; justin tries again within a minute"}
	}
	dir, err := os.MkdirTemp(scratch, "self-test-")
	if err != nil {
		return unprepared(err)
	}
	defer os.RemoveAll(dir)
	dir = paths.Real(dir)
	listener, err := net.Listen("tcp4", "127.0.0.1:0") // the kernel completes a connection unasked
	if err != nil {
		return unprepared(err)
	}
	defer listener.Close()
	own, file, address := filepath.Join(dir, "own"), filepath.Join(dir, "file"), listener.Addr().String()
	self, selfErr := os.Executable()
	open, openErr := network.Parse(address)
	if err := errors.Join(selfErr, openErr, os.Mkdir(own, 0o700), os.WriteFile(file, []byte("intact"), 0o600)); err != nil {
		return unprepared(err)
	}

	self = paths.Real(self)
	for _, trial := range []struct {
		Spec
		granted []attempt
	}{
		{Spec{Writable: []string{file}, Network: open}, attempts},
		{Spec{ReadOnly: []string{file}}, []attempt{tryRead}},
		{Spec{}, nil},
	} {
		spec := trial.Spec
		spec.Command = strings.Join([]string{Quote(self), probeArgument, Quote(file), address}, " ")
		spec.Confined, spec.Dir, spec.Cache, spec.Timeout = true, own, own, probeTimeout
		spec.ReadOnly = append(spec.ReadOnly, self)
		result, err := run(context.Background(), spec)
		if errors.Is(err, ErrUnavailable) {
			return &Failure{err.Error(), mendSystem}
		} else if err != nil {
			return unprepared(err)
		}
		if problem := judge(result, trial.granted); problem != "" {
			return &Failure{problem, mendSystem}
		}
	}
	return nil
}

// judge returns how a probe's report differs from what it was granted, or "".
func judge(result Result, granted []attempt) (problem string) {
	for _, a := range attempts {
		_, rest, reported := strings.Cut(result.Output, string(a)+": ")
		outcome, _, _ := strings.Cut(rest, "\n")
		switch wanted := slices.Contains(granted, a); {
		case !reported || result.Code != 0:
			return fmt.Sprintf("a command does not run in the sandbox (exit %d, output %q)", result.Code, strings.TrimSpace(result.Output))
		case wanted && outcome != succeeded:
			return fmt.Sprintf("a confined command cannot %s even when granted that: %s", a, outcome)
		case !wanted && outcome == succeeded:
			return fmt.Sprintf("a confined command can %s without being granted that", a)
		}
	}
	return ""
}

// probeArgument, as justin's first argument, makes it the probe.
const probeArgument = "--sandbox-probe"

// An attempt is something that the probe tries. It finishes "a command can …".
type attempt string

const (
	tryRead    attempt = "read a file"
	tryWrite   attempt = "write to a file"
	tryChmod   attempt = "change a file's mode"
	tryConnect attempt = "connect to a local port"
)

var attempts = []attempt{tryRead, tryWrite, tryChmod, tryConnect}

// succeeded is the outcome that the probe prints where there is no error.
const succeeded = "ok"

// probe makes each attempt, and prints a line for each.
func probe(out io.Writer, file, address string) {
	report := func(a attempt, err error) {
		outcome := succeeded
		if err != nil {
			outcome = err.Error()
		}
		fmt.Fprintf(out, "%s: %s\n", a, outcome)
	}
	_, err := os.ReadFile(file)
	report(tryRead, err)
	report(tryWrite, os.WriteFile(file, []byte("changed"), 0o600))
	report(tryChmod, os.Chmod(file, 0o700))
	_, err = net.Dial("tcp", address) // closed by the probe's exit
	report(tryConnect, err)
}
