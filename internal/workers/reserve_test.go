package workers_test

import (
	"testing"
	"testing/synctest"

	"justin/internal/workers"
)

func (d *desk) wakeWith(reserve *workers.Reserve, keys ...string) {
	for _, key := range keys {
		d.WakeWith(key, reserve, 0)
		synctest.Wait()
	}
}

func one() int { return 1 }

func TestAReserveOvertakesTheQueueAndIsBounded(t *testing.T) {
	scenario(t, 2, func(d *desk) {
		reserve := &workers.Reserve{Size: one}
		d.run()
		d.wake("a", "b", "c", "late")
		d.wakeWith(reserve, "x", "y", "late")
		d.starts("a b x")
		if got := d.Load("y"); got != (workers.Load{Running: 3, Waiting: 3, Queued: true}) {
			t.Errorf("the load is %+v", got)
		}
		d.finish("x", result{})
		d.starts("late")
		d.finish("late", result{})
		d.starts("y")
		d.finish("y", result{})
		d.starts("")
		d.finish("a", result{})
		d.starts("c")
	})
}

func TestAReserveAddsNothingWhileItsKeysRun(t *testing.T) {
	scenario(t, 2, func(d *desk) {
		reserve := &workers.Reserve{Size: one}
		d.run()
		d.wake("a", "b")
		d.wakeWith(reserve, "a", "x")
		d.starts("a b")
		<-d.working["a"].poked
		d.finish("a", result{})
		d.starts("x")
	})
}
