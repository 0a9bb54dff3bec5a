package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/sandbox/network"
	"justin/internal/test/prereq"
)

// The other tests skip where the self-test fails, so this one must not.
func TestTheSandboxPassesItsSelfTestWhereTheSystemHasOne(t *testing.T) {
	prereq.Check(t, checkKernel() == nil, checkKernel())
	scratch := filepath.Join(t.TempDir(), "it's mine")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		t.Fatal(err)
	}
	if failure := selfTest(scratch, Run); failure != nil {
		t.Fatal(failure)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestAFaultySandboxOrProbeProvesNothing(t *testing.T) {
	prereq.Check(t, checkKernel() == nil, checkKernel())
	var first Spec
	for want, fault := range map[string]func(*Spec){
		"can write to a file without":    func(s *Spec) { s.Confined = false },
		"can read a file without":        func(s *Spec) { s.ReadOnly = append(s.ReadOnly, first.Writable...) },
		"can connect to a local port":    func(s *Spec) { s.Network = first.Network },
		"can change a file's mode":       func(s *Spec) { s.Command += ` | sed 's/mode: .*/mode: ok/'` },
		"cannot read a file even when":   func(s *Spec) { s.Writable = nil },
		"cannot connect to a local port": func(s *Spec) { s.Network = network.Rule{} },
		"does not run in the sandbox":    func(s *Spec) { s.Command = "true" },
		"exit 3":                         func(s *Spec) { s.Command += "; exit 3" },
	} {
		first = Spec{}
		failure := selfTest(t.TempDir(), func(ctx context.Context, spec Spec) (Result, error) {
			if first.Command == "" {
				first = spec
			}
			fault(&spec)
			return Run(ctx, spec)
		})
		if failure == nil || !strings.Contains(failure.Problem, want) || failure.Fix == "" {
			t.Errorf("want %q, got %v", want, failure)
		}
	}
}

func TestAFailedSelfTestIsTriedAgainAndAPassedOneIsNot(t *testing.T) {
	full := selfTest(filepath.Join(t.TempDir(), "missing"), Run)
	if full == nil || !strings.Contains(full.Problem, "could not be tested") {
		t.Fatalf("without a folder: %v", full)
	}
	synctest.Test(t, func(t *testing.T) {
		var v selfTestCache
		for i, step := range []struct {
			after       time.Duration
			finds, want *Failure
		}{{0, full, full}, {time.Second, nil, full}, {retryAfter, nil, nil}, {time.Hour, full, nil}} {
			time.Sleep(step.after)
			if got := v.get(func() *Failure { return step.finds }); got != step.want {
				t.Errorf("step %d: %v", i, got)
			}
		}
	})
}
