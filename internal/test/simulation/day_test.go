package simulation_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// The limits are low, so that a day reaches them.
const (
	maxTickets, maxDepth, maxTurns = 5, 3, 10
	maxSteps, maxConcurrent        = 5, 4
)

// plot is all that decides a day.
type plot struct {
	seed    uint64
	actions int
	faults  bool // of the model and the chat service, and crashes
	crashAt int  // the commit of the only crash, on a day without faults
	moment  assistanttest.Moment
}

// day is one run: a world, and what the simulation knows to have happened in it.
type day struct {
	*assistanttest.World
	plot
	people
	outside
	t    *testing.T
	dice *rand.Rand // only for the test's own goroutine

	mu      sync.Mutex
	calm    bool
	throws  map[uint64]uint64
	counts  tally
	effects map[string]int
	endings map[journal.TurnID][]ending
	// cancelled holds the tickets that have ever been cancelled.
	cancelled sync.Map
}

type ending struct {
	journal.Ending
	turn journal.Turn
	at   time.Time
}

func newDay(t *testing.T, p plot) *day {
	d := &day{plot: p, t: t, dice: rand.New(rand.NewPCG(p.seed, 0)), calm: !p.faults,
		throws: map[uint64]uint64{}, counts: tally{"days": 1}, effects: map[string]int{}, endings: map[journal.TurnID][]ending{}}
	d.World = assistanttest.New(t, d.think)
	d.people = newPeople(d.World)
	d.Patience = time.Hour
	d.Pace = turn.Pace{
		Mode:   pick(d.dice, turn.Steer, turn.Steer, turn.Followup, turn.Collect, turn.Interrupt),
		Window: pick(d.dice, 0, 2*time.Second),
	}
	d.Adjust = func(s *assistant.Settings) {
		s.Tickets = forum.Settings{Tickets: maxTickets, Depth: maxDepth, Turns: maxTurns}
		s.MaxSteps, s.MaxConcurrent, s.MaxReminders, s.TurnTimeout = maxSteps, maxConcurrent, 2, 3*time.Minute
	}
	d.Features = func(*assistant.Assistant) []assistant.Feature {
		return []assistant.Feature{{Tools: d.tools, Ending: d.noteEnding, Stop: func(tx *journal.Tx, which assistant.WorkFilter) bool {
			if which.Cancelled {
				tx.AfterCommit(func() { d.cancelled.Store(which.Conversation, true) })
			}
			return false
		}}}
	}
	d.addTrigger()
	d.Chat.Fail(d.chatFault)
	return d
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// about picks a duration and adds a little, so that goroutines seldom wake in
// the same instant, which would leave their order to the scheduler.
func about(dice *rand.Rand, choices ...time.Duration) time.Duration {
	return pick(dice, choices...) + time.Duration(1+dice.IntN(5000))*time.Microsecond
}

// diceFor returns dice that depend on a subject and on how often it has come
// up, and not on what other goroutines have thrown meanwhile.
func (d *day) diceFor(subject ...any) (dice *rand.Rand, calm bool) {
	sum := fnv.New64a()
	_, _ = fmt.Fprint(sum, d.seed, subject)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.throws[sum.Sum64()]++
	return rand.New(rand.NewPCG(sum.Sum64(), d.throws[sum.Sum64()])), d.calm
}

func (d *day) count(what string, n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts[what] += n
}

func (d *day) chatFault(r assistanttest.Request) (fault assistanttest.Fault) {
	dice, calm := d.diceFor(r.Op, r.To)
	if calm {
		return fault
	}
	switch throw := dice.IntN(100); {
	case throw < 6:
		fault = assistanttest.RateLimited(pick(dice, time.Second, 20*time.Second))
	case throw < 18:
		fault = assistanttest.Unanswered()
	case throw < 22:
		fault = assistanttest.Dropped()
	case throw < 23 && r.To.Thread != "" && r.Op == assistanttest.Send:
		fault = assistanttest.Forbidden("missing permission")
	}
	if fault.Err != nil {
		d.count("chat faults", 1)
	}
	fault.Delay, fault.Lag = about(dice, 0, 0, 30*time.Millisecond, 2*time.Second), about(dice, 0, 0, 30*time.Millisecond, 2*time.Second)
	return fault
}

// tools are two with an outside effect, of which one needs approval.
func (d *day) tools(context.Context, *tools.Scope) []turn.Tool {
	type payment struct {
		ID      string `json:"id"`
		Seconds int    `json:"seconds"`
	}
	pay := tools.External(catalog.Tool{Name: "pay", Capability: "tickets"}, "", func(ctx context.Context, _ turn.Call, p payment) (turn.Result, error) {
		d.mu.Lock()
		d.effects[p.ID]++
		d.mu.Unlock()
		select {
		case <-time.After(time.Duration(p.Seconds) * time.Second):
		case <-ctx.Done():
		}
		return tools.Text("paid "+p.ID, ctx.Err())
	})
	gated := pay
	gated.Name = "pay_if_approved"
	gated.Gate = func(tx *journal.Tx, call turn.Call) (bool, error) {
		for _, in := range tx.Pending(call.Turn.Conversation.ID) {
			if in.Kind == journal.Message {
				return false, errOvertaken
			}
		}
		return tx.Mark("approved", fmt.Sprint(call.Turn.ID)) == "", nil
	}
	return []turn.Tool{pay, gated}
}

func (d *day) noteEnding(tx *journal.Tx, t journal.Turn, end *journal.Ending) {
	tx.AfterCommit(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.endings[t.ID] = append(d.endings[t.ID], ending{*end, t, tx.Now()})
	})
}

// live has people act, with time passing and the process coming and going in between.
func (d *day) live() {
	// A first install answers no history, so it has to connect once before anyone writes.
	d.Start()
	d.Stop()
	d.StartDoomed(d.crashAt, d.moment)
	for range d.actions {
		d.act()
		d.raiseEvent()
		time.Sleep(about(d.dice, 0, 300*time.Millisecond, time.Second, 3*time.Second, 8*time.Second, 40*time.Second))
		synctest.Wait()
		if d.faults {
			d.upset()
		} else {
			d.revive(0, assistanttest.Before)
		}
	}
}

func (d *day) upset() {
	throw, fuse, moment := d.dice.IntN(100), 1+d.dice.IntN(50), pick(d.dice, assistanttest.Before, assistanttest.After)
	switch {
	case throw < 5:
		d.count("outages", 1)
		d.Chat.Disconnect()
	case throw < 40:
		d.Chat.Reconnect()
	}
	switch {
	case !d.Running():
		if throw%3 > 0 {
			d.revive(fuse, moment)
		}
	case throw%10 == 0:
		d.count("commits", d.Commits())
		d.count("orderly restarts", 1)
		d.Restart()
	case throw%10 == 1:
		d.Kill()
	case throw%10 == 2:
		d.KillAt(fuse, moment)
	}
}

// revive starts the assistant again if it has crashed.
func (d *day) revive(fuse int, moment assistanttest.Moment) {
	if !d.Running() {
		d.count("commits", d.Commits())
		d.count("crashes", 1)
		d.StartDoomed(fuse, moment)
	}
}

// heldByBlock selects the reminders that are paused until a person unblocks their ticket.
const heldByBlock = "(wake = 0 AND conversation IN (SELECT conversation FROM tickets WHERE status = 'blocked'))"

// calmDown ends the faults, and lets everything that is due come to pass.
func (d *day) calmDown() {
	d.mu.Lock()
	d.calm = true
	d.mu.Unlock()
	d.Chat.Reconnect()
	for range 100 {
		d.revive(0, assistanttest.Before)
		d.approve()
		d.postEvents()
		time.Sleep(10 * time.Minute)
		synctest.Wait()
		idle, err := journal.View(d.Journal, func(tx *journal.Tx) bool {
			return len(tx.Unfinished()) == 0 && journal.Get[int](tx, "SELECT count(*) FROM reminders WHERE NOT "+heldByBlock) == 0
		})
		if idle && d.eventsPassedOn() && err == nil && d.Idle() {
			d.count("commits", d.Commits())
			return
		}
	}
	d.t.Fatal("the work has not come to an end")
}
