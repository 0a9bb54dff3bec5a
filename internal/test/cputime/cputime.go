// Package cputime lets a benchmark report CPU time, which a busy machine
// distorts far less than it does wall time.
package cputime

import (
	"syscall"
	"testing"
	"time"
)

// Used is the CPU time so far of this process and of its children that have ended.
func Used() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for a wrong argument
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// Measure is deferred just before a benchmark's loop: defer Measure(b)().
func Measure(b *testing.B) (done func()) {
	before := Used()
	return func() { Report(b, Used()-before) }
}

// Report adds what a benchmark's whole loop has used to its results.
func Report(b *testing.B, used time.Duration) {
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}
