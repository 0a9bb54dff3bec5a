// Package budget stops model calls once a day's allowance is spent, and says
// what was spent on what.
//
// Usage with a known price counts in dollars, and other usage in tokens. A limit
// is checked before each call, so only calls that are already under way can take
// a day past it. Today's tally is read from the journal once and then kept in
// memory, and holds only what has committed.
package budget

import (
	"cmp"
	"sync"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
)

// Limit is a day's allowance. A field that is zero limits nothing.
type Limit struct {
	DailyUSD    float64
	DailyTokens int // of models without a known price
}

// Limits are those that apply to one mindset's turns.
type Limits struct {
	Zone    *time.Location // in which a day begins
	Whole   Limit          // for everything together
	Mindset Limit
	Member  Limit // for each member of the team
}

// Budget keeps today's tally. It is safe for concurrent use.
type Budget struct {
	limits func(journal.MindsetID) Limits

	mu    sync.Mutex // guards today, and the amounts of every tally
	today *tally
}

// account is whom spending is held against. The zero value is the whole.
type account struct {
	mindset journal.MindsetID
	person  journal.PersonID
}

type tally struct {
	from, until time.Time
	spent       map[account]Total
}

// New returns a budget that asks for its limits at each use, so that a change
// applies at once.
func New(limits func(journal.MindsetID) Limits) *Budget { return &Budget{limits: limits} }

// Check returns an [*Exceeded] if the turn may not call a model now.
func (b *Budget) Check(tx *journal.Tx, turn journal.Turn) error {
	mindset := turn.Conversation.Mindset
	limits := b.limits(mindset)
	b.mu.Lock()
	defer b.mu.Unlock()
	today := b.tally(tx, limits.Zone)
	if over := today.over(account{}, limits.Whole); over != nil {
		return over
	}
	if over := today.over(account{mindset: mindset}, limits.Mindset); over != nil {
		over.Mindset = mindset
		return over
	}
	if over := today.over(account{person: turn.Person}, limits.Member); over != nil {
		over.Member = tx.Person(turn.Person)
		if over.Member.Handle != "" {
			return over
		}
	}
	return nil
}

// Spend records what a turn's model call consumed.
func (b *Budget) Spend(tx *journal.Tx, turn journal.Turn, usage model.Usage) {
	zone := b.limits(turn.Conversation.Mindset).Zone
	// The usage goes to the tally from before its row, as one read later has it already.
	b.mu.Lock()
	today := b.tally(tx, zone)
	b.mu.Unlock()
	tx.Spend(turn, usage)
	tx.AfterCommit(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		today.add(journal.Spending{Mindset: turn.Conversation.Mindset, Person: turn.Person, Calls: 1, Usage: usage})
	})
}

func (b *Budget) tally(tx *journal.Tx, zone *time.Location) *tally {
	from, until := dayStart(tx.Now(), zone, 0), dayStart(tx.Now(), zone, 1)
	if b.today != nil && b.today.from.Equal(from) && b.today.until.Equal(until) {
		return b.today
	}
	today := &tally{from: from, until: until, spent: map[account]Total{}}
	for _, spending := range tx.Spent(from, until) {
		today.add(spending)
	}
	// A transaction that has failed finds nothing, which must not pass for a fresh day.
	if sound := journal.Get[bool](tx, "SELECT 1"); sound {
		b.today = today
	}
	return today
}

func (t *tally) add(s journal.Spending) {
	var whole account
	t.spent[whole] = t.spent[whole].plus(s)
	for _, who := range [...]account{{mindset: s.Mindset}, {person: s.Person}} {
		if who != whole {
			t.spent[who] = t.spent[who].plus(s)
		}
	}
}

func (t *tally) over(who account, limit Limit) *Exceeded {
	switch spent := t.spent[who]; {
	case limit.DailyUSD > 0 && spent.USD >= limit.DailyUSD:
		return &Exceeded{Unit: Dollars, Spent: spent.USD, Limit: limit.DailyUSD, Renews: t.until}
	case limit.DailyTokens > 0 && spent.Unpriced >= limit.DailyTokens:
		return &Exceeded{Unit: Tokens, Spent: float64(spent.Unpriced), Limit: float64(limit.DailyTokens), Renews: t.until}
	}
	return nil
}

// dayStart returns when the day so many days after now's begins.
func dayStart(now time.Time, zone *time.Location, days int) time.Time {
	zone = cmp.Or(zone, time.Local)
	year, month, day := now.In(zone).Date()
	start := time.Date(year, month, day+days, 0, 0, 0, 0, zone)
	if start.Hour() == 23 { // the clocks jump over this midnight
		start = start.Add(time.Hour)
	}
	return start
}
