package budget_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"justin/internal/assistant/budget"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model"
)

// world starts at 08:00 on 2000-01-01 in its zone.
type world struct {
	t       *testing.T
	journal *journal.Journal
	limits  budget.Limits
	tally   budget.Tally
}

func scenario(t *testing.T, limits budget.Limits, play func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		limits.Zone = time.FixedZone("CST", 8*60*60)
		w := &world{t: t, journal: journaltest.Open(t), limits: limits}
		play(w)
	})
}

func (w *world) do(change func(*journal.Tx)) { journaltest.Do(w.t, w.journal, change) }

func (w *world) spend(turn journal.Turn, usage model.Usage) {
	w.do(func(tx *journal.Tx) { tx.Spend(turn, usage) })
}

func (w *world) check(turn journal.Turn) (over *budget.Exceeded) {
	w.do(func(tx *journal.Tx) { over, _ = errors.AsType[*budget.Exceeded](w.tally.Check(tx, w.limits, turn)) })
	return over
}

func (w *world) allows(turn journal.Turn) {
	w.t.Helper()
	if over := w.check(turn); over != nil {
		w.t.Fatal(over)
	}
}

func (w *world) stops(turn journal.Turn, phrases ...string) {
	w.t.Helper()
	over := w.check(turn)
	if over == nil {
		w.t.Fatal("the turn may go on")
	}
	for _, phrase := range phrases {
		if !strings.Contains(over.Error(), phrase) {
			w.t.Errorf("%q lacks %q", over, phrase)
		}
	}
}

func turnOf(mindset journal.MindsetID, person journal.PersonID) journal.Turn {
	return journal.Turn{ID: 1, Conversation: journal.Conversation{ID: 1, Mindset: mindset}, Person: person}
}

func dollars(cost float64) model.Usage {
	return model.Usage{Model: "a/priced", Input: 200, CacheRead: 800, Output: 100, Cost: cost, Priced: true}
}

func tokens(n int) model.Usage { return model.Usage{Model: "b/local", Input: n} }

var pa, dev = turnOf("pa", journal.Owner), turnOf("dev", journal.Owner)

func TestTheWholeStopsUntilTheUsersMidnight(t *testing.T) {
	scenario(t, budget.Limits{Whole: budget.Limit{DailyUSD: 5}}, func(w *world) {
		w.spend(pa, dollars(3))
		w.allows(dev)
		w.spend(dev, dollars(2.5))
		w.stops(pa, "$5.50 of $5.00", "Sun 2000-01-02 at 00:00 CST", "`budget.dailyUsd` in justin.yaml")

		time.Sleep(16*time.Hour - time.Second)
		w.stops(dev, "$5.50")
		time.Sleep(time.Second)
		w.allows(dev)
	})
}

func TestAMindsetIsLimitedInTokensWithoutAPrice(t *testing.T) {
	scenario(t, budget.Limits{Mindset: budget.Limit{DailyUSD: 1, DailyTokens: 1000}}, func(w *world) {
		w.spend(pa, dollars(0.5))
		w.allows(pa)
		w.spend(pa, tokens(1000))
		w.stops(pa, "1,000 tokens of 1,000 tokens", "`budget.dailyTokens` under the entry for `pa` in `agents.list`")
		w.allows(dev)

		w.limits.Mindset.DailyTokens = 2000
		w.allows(pa)
	})
}

func TestOnlyTeamMembersHaveALimitOfTheirOwn(t *testing.T) {
	scenario(t, budget.Limits{Member: budget.Limit{DailyUSD: 1}}, func(w *world) {
		var first, second journal.Turn
		w.do(func(tx *journal.Tx) {
			first = turnOf("pa", tx.SavePerson(journal.Person{Handle: "first"}))
			second = turnOf("pa", tx.SavePerson(journal.Person{Handle: "second"}))
		})
		w.spend(first, dollars(1))
		w.spend(pa, dollars(9))
		w.stops(turnOf("dev", first.Person), "of first", "`budget.perMember.dailyUsd`")
		w.allows(second)
		w.allows(pa)
	})
}

func TestTheOwnerIsToldOnceADayOfEachLimit(t *testing.T) {
	scenario(t, budget.Limits{Mindset: budget.Limit{DailyUSD: 1}}, func(w *world) {
		var told []bool
		overspend := func(turn journal.Turn) {
			w.spend(turn, dollars(1))
			over := w.check(turn)
			w.do(func(tx *journal.Tx) { told = append(told, over.Tell(tx)) })
		}
		overspend(pa)
		overspend(pa)
		overspend(dev)
		time.Sleep(24 * time.Hour)
		overspend(pa)
		if diff := cmp.Diff([]bool{true, false, true, true}, told); diff != "" {
			t.Error(diff)
		}
	})
}

func TestTheTallyMatchesTheJournal(t *testing.T) {
	scenario(t, budget.Limits{Whole: budget.Limit{DailyTokens: 10}}, func(w *world) {
		_ = w.journal.Write(func(tx *journal.Tx) error {
			tx.Spend(pa, tokens(500))
			return errors.New("rolled back")
		})
		var calls sync.WaitGroup
		for range 20 {
			calls.Go(func() { w.spend(pa, tokens(1)) })
		}
		calls.Wait()
		w.stops(pa, ": 20 tokens")

		// A failed transaction reads nothing, and that is not remembered.
		_ = w.journal.Write(func(tx *journal.Tx) error {
			tx.Exec("not SQL")
			return w.tally.Check(tx, w.limits, pa)
		})
		w.stops(pa, ": 20 tokens")

		w.spend(dev, tokens(3))
		w.stops(pa, ": 23 tokens")
		w.tally = budget.Tally{} // as after a restart
		w.stops(pa, ": 23 tokens")
		time.Sleep(2 * time.Hour)
		w.limits.Zone = time.FixedZone("where midnight has passed since", -60*60)
		w.allows(pa)
	})
}

func TestReports(t *testing.T) {
	scenario(t, budget.Limits{}, func(w *world) {
		later := turnOf("dev", 0)
		later.ID = 2
		w.do(func(tx *journal.Tx) { later.Person = tx.SavePerson(journal.Person{Name: "member"}) })
		w.spend(pa, dollars(1))
		time.Sleep(16 * time.Hour)
		w.spend(later, dollars(2))
		w.spend(later, tokens(50))

		first := budget.Total{Calls: 1, Input: 200, CacheRead: 800, Output: 100, USD: 1}
		second := budget.Total{Calls: 2, Input: 250, CacheRead: 800, Output: 100, USD: 2, Unpriced: 50}
		whole := budget.Total{Calls: 3, Input: 450, CacheRead: 1600, Output: 200, USD: 3, Unpriced: 50}
		line := func(name string, total budget.Total) budget.Line { return budget.Line{Name: name, Total: total} }
		w.do(func(tx *journal.Tx) {
			for _, diff := range []string{
				cmp.Diff(budget.Report{
					Total:    whole,
					Days:     []budget.Line{{Name: "1999-12-31"}, line("2000-01-01", first), line("2000-01-02", second)},
					Mindsets: []budget.Line{line("dev", second), line("pa", first)},
					People:   []budget.Line{line("member", second), line("owner", first)},
					Models: []budget.Line{
						line("a/priced", budget.Total{Calls: 2, Input: 400, CacheRead: 1600, Output: 200, USD: 3}),
						line("b/local", budget.Total{Calls: 1, Input: 50, Unpriced: 50}),
					},
				}, budget.Recent(tx, w.limits.Zone, 3, journal.Everyone)),
				cmp.Diff(first, budget.Recent(tx, w.limits.Zone, 3, journal.Owner).Total),
				cmp.Diff(whole, budget.OfConversation(tx, 1)),
				cmp.Diff(budget.Total{}, budget.OfConversation(tx, 9)),
				cmp.Diff(map[journal.TurnID]budget.Total{1: first, 2: second}, budget.OfTurns(tx, 1, 0)),
				cmp.Diff("$3.00, 3 calls, 2,250 tokens (78% of input cached); no known price for 50 tokens", whole.String()),
			} {
				if diff != "" {
					t.Error(diff)
				}
			}
		})
	})
}

func TestADayWhoseMidnightIsSkipped(t *testing.T) {
	scenario(t, budget.Limits{Whole: budget.Limit{DailyUSD: 1}}, func(w *world) {
		w.limits.Zone, _ = time.LoadLocation("America/Santiago")
		time.Sleep(time.Until(time.Date(2026, 9, 5, 23, 30, 0, 0, w.limits.Zone)))
		w.spend(pa, dollars(1))
		w.stops(pa, "Sun 2026-09-06 at 01:00")
	})
}
