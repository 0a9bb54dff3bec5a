package scheduler_test

import (
	"context"
	"fmt"
	"testing"

	"justin/internal/journal"
	"justin/internal/test/cputime"
	"justin/scheduler"
)

// withReminders measures something beside 1,000 and 10,000 one-off reminders.
func withReminders(b *testing.B, measure func(b *testing.B, w *world, turn journal.Turn)) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := newWorld(b)
			turn := w.owner("a")
			w.do(func(tx *journal.Tx) {
				for i := range n {
					_, err := w.Add(tx, turn, scheduler.Spec{Text: "renew the certificate", In: fmt.Sprint(60+i, "m")})
					equal(w, err, nil)
				}
			})
			measure(b, w, turn)
		})
	}
}

// BenchmarkSetAndFire covers a reminder's whole life, with one more commit to make it due.
func BenchmarkSetAndFire(b *testing.B) {
	withReminders(b, func(b *testing.B, w *world, turn journal.Turn) {
		var fired context.CancelFunc
		w.journal.Subscribe(func(e journal.Event) {
			if e.Topic == journal.Queued {
				fired()
			}
		})
		defer cputime.Measure(b)()
		for b.Loop() {
			ctx, cancel := context.WithCancel(b.Context())
			fired = cancel
			r := w.remind(turn, scheduler.Spec{Text: "now", In: "1m"})
			w.do(func(tx *journal.Tx) { tx.Exec("UPDATE reminders SET wake = 1 WHERE id = ?", r.ID) })
			equal(w, w.Run(ctx), nil)
			cancel()
		}
	})
}

func BenchmarkList(b *testing.B) {
	withReminders(b, func(b *testing.B, w *world, _ journal.Turn) {
		defer cputime.Measure(b)()
		for b.Loop() {
			w.list(journal.Owner)
		}
	})
}

func BenchmarkExport(b *testing.B) {
	withReminders(b, func(b *testing.B, w *world, _ journal.Turn) {
		defer cputime.Measure(b)()
		for b.Loop() {
			equal(w, w.journal.Write(func(tx *journal.Tx) error { _, err := scheduler.Export(tx, journal.Everyone); return err }), nil)
		}
	})
}
