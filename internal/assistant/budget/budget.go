// Package budget stops model calls once a day's allowance is spent, and says
// what was spent on what.
//
// Usage with a known price counts in dollars, and other usage in tokens. A limit
// is checked before each call, so only calls that are already under way can take
// a day past it.
package budget

import (
	"cmp"
	"time"

	"justin/internal/journal"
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

// Check returns an [*Exceeded] if the turn may not call a model now.
func (l Limits) Check(tx *journal.Tx, turn journal.Turn) error {
	var whole, mindset, person Total
	renews := dayStart(tx.Now(), l.Zone, 1)
	for _, s := range tx.Spent(dayStart(tx.Now(), l.Zone, 0), renews) {
		whole = whole.plus(s)
		if s.Mindset == turn.Conversation.Mindset {
			mindset = mindset.plus(s)
		}
		if s.Person == turn.Person {
			person = person.plus(s)
		}
	}
	if over := l.Whole.exceededBy(whole, renews); over != nil {
		return over
	}
	if over := l.Mindset.exceededBy(mindset, renews); over != nil {
		over.Mindset = turn.Conversation.Mindset
		return over
	}
	if over := l.Member.exceededBy(person, renews); over != nil {
		if over.Member = tx.Person(turn.Person); over.Member.Handle != "" {
			return over
		}
	}
	return nil
}

func (l Limit) exceededBy(spent Total, renews time.Time) *Exceeded {
	switch {
	case l.DailyUSD > 0 && spent.USD >= l.DailyUSD:
		return &Exceeded{Unit: Dollars, Spent: spent.USD, Limit: l.DailyUSD, Renews: renews}
	case l.DailyTokens > 0 && spent.Unpriced >= l.DailyTokens:
		return &Exceeded{Unit: Tokens, Spent: float64(spent.Unpriced), Limit: float64(l.DailyTokens), Renews: renews}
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
