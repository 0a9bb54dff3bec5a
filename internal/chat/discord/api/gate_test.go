package api

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// traffic sends requests through a gate, on a fake clock.
type traffic struct {
	*gate
	sync.WaitGroup
	t     *testing.T
	began time.Time
	lock  sync.Mutex
	sent  map[bool][]time.Duration // by whether they were in the background
}

func withTraffic(t *testing.T, test func(*traffic)) {
	synctest.Test(t, func(t *testing.T) {
		test(&traffic{gate: newGate(), t: t, began: time.Now(), sent: map[bool][]time.Duration{}})
	})
}

func (tr *traffic) send(n int, background bool) {
	for range n {
		tr.Go(func() {
			leave, err := tr.enter(tr.t.Context(), background)
			if err != nil {
				tr.t.Error(err)
				return
			}
			tr.lock.Lock()
			tr.sent[background] = append(tr.sent[background], time.Since(tr.began))
			tr.lock.Unlock()
			time.Sleep(10 * time.Millisecond)
			leave()
			if !background {
				tr.Replied()
			}
		})
	}
}

func TestBurstOfRepliesGetsEverySlot(t *testing.T) {
	withTraffic(t, func(tr *traffic) {
		for range 200 {
			tr.Heard()
			tr.send(1, true)
			synctest.Wait()
		}
		time.Sleep(200 * time.Millisecond)
		tr.send(200, false)
		tr.Wait()

		if last := tr.sent[false][199]; last != 3230*time.Millisecond || tr.sent[true][0] < last {
			tr.t.Errorf("the last reply left at %v and the first tag at %v", last, tr.sent[true][0])
		}
		all := slices.Sorted(slices.Values(slices.Concat(tr.sent[false], tr.sent[true])))
		for i, at := range all[windowLimit:] {
			if at-all[i] <= window {
				tr.t.Fatalf("more than %d requests in the second up to %v", windowLimit, at)
			}
		}
	})
}

func TestBackgroundLeavesRoomForReplies(t *testing.T) {
	withTraffic(t, func(tr *traffic) {
		tr.send(100, true)
		synctest.Wait()
		tr.send(30, false)
		tr.Wait()
		if last := tr.sent[false][29]; last != 0 {
			tr.t.Errorf("a reply waited %v", last)
		}
	})
}

func TestChatterDoesNotStarveTheBackground(t *testing.T) {
	withTraffic(t, func(tr *traffic) {
		for i := range 1000 {
			if tr.Heard(); i == 50 {
				tr.send(1, true)
			}
			time.Sleep(20 * time.Millisecond)
		}
		tr.Wait()
		if at := tr.sent[true][0]; at > 12*time.Second {
			tr.t.Errorf("the request left at %v", at)
		}
	})
}

func TestPauseHoldsEveryRequestButHonoursContexts(t *testing.T) {
	withTraffic(t, func(tr *traffic) {
		tr.pause(time.Minute)
		ctx, cancel := context.WithTimeout(tr.t.Context(), time.Second)
		defer cancel()
		if _, err := tr.enter(ctx, false); err == nil || time.Since(tr.began) != time.Second {
			tr.t.Errorf("enter = %v after %v", err, time.Since(tr.began))
		}
		tr.send(1, false)
		tr.Wait()
		if at := tr.sent[false][0]; at != time.Minute {
			tr.t.Errorf("the request left at %v", at)
		}
	})
}
