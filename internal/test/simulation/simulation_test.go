// Package simulation_test puts a whole assistant through seeded days of
// conversation, faults and crashes, and then checks every guarantee.
//
// A seed fixes what people do, what the model answers to a given conversation,
// which requests fail and at which commits the process dies. It does not fix the
// order in which goroutines run, so a failure may take a few repeats to replay.
package simulation_test

import (
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant/assistanttest"
)

var (
	seeds  = flag.Uint64("seeds", 20, "how many seeds to run")
	first  = flag.Uint64("seed", 1, "the first seed")
	sweep  = flag.Uint64("sweep", 12, "the first seed to crash at every commit; 12 is a short day with an event, two other tickets and a report")
	sweeps = flag.Uint64("sweeps", 1, "how many seeds to crash at every commit")
)

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		*seeds = min(*seeds, 4)
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// TestStorm has everything go wrong at once.
func TestStorm(t *testing.T) {
	total := tally{}
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			total.add(simulate(t, plot{seed: seed, actions: 40, faults: true}))
			if t.Failed() {
				t.Logf("replay: go test ./internal/test/simulation -run Storm -seed %d -seeds 1 -count 20 -failfast", seed)
			}
		})
	}
	t.Log(total)
}

// TestCrashAtEveryCommit plays a day without faults, and then plays it again for
// each of its commits, with one crash just before that commit and one just after.
func TestCrashAtEveryCommit(t *testing.T) {
	if testing.Short() {
		t.Skip("it replays a day once for each commit")
	}
	total := tally{}
	for seed := *sweep; seed < *sweep+*sweeps; seed++ {
		day := plot{seed: seed, actions: 2}
		whole := simulate(t, day)
		t.Logf("seed %d without a crash: %v", seed, whole)
		for day.crashAt = range whole["commits"] {
			day.crashAt++
			for name, moment := range map[string]assistanttest.Moment{"before": assistanttest.Before, "after": assistanttest.After} {
				day.moment = moment
				t.Run(fmt.Sprint(seed, "/", name, "/", day.crashAt), func(t *testing.T) { total.add(simulate(t, day)) })
			}
		}
	}
	t.Log(total)
}

func simulate(t *testing.T, p plot) (counts tally) {
	// On one core goroutines nearly always run in the same order, so that a seed replays.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// A subtest keeps a fatal failure from ending the caller too.
	t.Run("day", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			d := newDay(t, p)
			d.live()
			d.calmDown()
			d.audit()
			counts = d.counts
		})
	})
	return counts
}

// tally counts what has happened, to show what a run has covered.
type tally map[string]int

func (t tally) add(other tally) {
	for what, n := range other {
		t[what] += n
	}
}

func (t tally) String() string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(what, ": ", t[what]))
	}
	return strings.Join(parts, ", ")
}
