// Package budget stops model calls once a day's allowance is spent, and says
// what was spent on what.
//
// Usage with a known price counts in dollars, and other usage in tokens. A limit
// is checked before each call, so only calls that are already under way can take
// a day past it.
package budget

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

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
	Member  Limit // for each member of the team, and each trigger
}

// Tally is the day's spending, of which each check reads only what is new. The
// zero value is ready. Only transactions touch it.
type Tally struct {
	from, until time.Time
	last        journal.UsageID
	whole       Total
	mindsets    map[journal.MindsetID]Total
	people      map[journal.PersonID]Total
}

func (t *Tally) update(tx *journal.Tx, zone *time.Location) {
	from, until := dayStart(tx.Now(), zone, 0), dayStart(tx.Now(), zone, 1)
	if !from.Equal(t.from) || !until.Equal(t.until) {
		*t = Tally{from: from, until: until, mindsets: map[journal.MindsetID]Total{}, people: map[journal.PersonID]Total{}}
	}
	for _, s := range tx.SpentAfter(t.last, from, until) {
		t.last, t.whole = max(t.last, s.Last), t.whole.plus(s)
		t.mindsets[s.Mindset], t.people[s.Person] = t.mindsets[s.Mindset].plus(s), t.people[s.Person].plus(s)
	}
}

// Check returns an [*Exceeded] if the turn may not call a model now. The transaction
// must not have recorded usage itself, since that could still be rolled back.
func (t *Tally) Check(tx *journal.Tx, l Limits, turn journal.Turn) error {
	t.update(tx, l.Zone)
	renews := dayStart(tx.Now(), l.Zone, 1)
	if over := l.Whole.exceededBy(t.whole, renews); over != nil {
		return over
	}
	if over := l.Mindset.exceededBy(t.mindsets[turn.Conversation.Mindset], renews); over != nil {
		over.Mindset = turn.Conversation.Mindset
		return over
	}
	if over := l.Member.exceededBy(t.people[turn.Person], renews); over != nil {
		if over.Member = tx.Person(turn.Person); over.Member.Handle != "" || tx.IsTrigger(turn.Person) {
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

// Unit is what a limit counts. Its value is the limit's key in justin.yaml.
type Unit string

// The units.
const (
	Dollars Unit = "dailyUsd"
	Tokens  Unit = "dailyTokens"
)

// Format writes an amount for people.
func (u Unit) Format(amount float64) string {
	switch {
	case u == Tokens:
		return humanize.Comma(int64(amount)) + " tokens"
	case amount > 0 && amount < 0.1:
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Exceeded is a limit that has been reached. Its text is fit for chat.
type Exceeded struct {
	// At most one of these is set; with neither, it is the limit of the whole.
	Mindset journal.MindsetID
	Member  journal.Person

	Unit         Unit
	Spent, Limit float64
	Renews       time.Time
}

func (e *Exceeded) Error() string {
	whose, key := "The daily budget", fmt.Sprintf("`budget.%s`", e.Unit)
	switch {
	case e.Mindset != "":
		whose += " of the mindset " + string(e.Mindset)
		key += fmt.Sprintf(" under the entry for `%s` in `agents.list`", e.Mindset)
	case e.Member.ID != 0:
		whose += " of " + cmp.Or(e.Member.Name, e.Member.Handle)
		key = fmt.Sprintf("`budget.perMember.%s`", e.Unit)
	}
	if e.Unit == Tokens {
		whose += " for models without a known price"
	}
	return fmt.Sprintf("%s is used up: %s of %s. It renews %s. "+
		"To go on sooner, raise %s in justin.yaml (no restart is needed), then write again.",
		whose, e.Unit.Format(e.Spent), e.Unit.Format(e.Limit), e.Renews.Format("Mon 2006-01-02 at 15:04 MST"), key)
}

// Tell lets the owner know, once a day for each limit, and reports whether it
// did. A limit that is raised and then reached again is news again.
func (e *Exceeded) Tell(tx *journal.Tx) bool {
	return tx.Notify(journal.Owner, journal.Output{
		Key:    fmt.Sprintf("budget/%s/%s/%d/%s/%g", e.Renews.Format(time.DateOnly), e.Mindset, e.Member.ID, e.Unit, e.Limit),
		Text:   e.Error(),
		Extras: journal.Extras{Mention: journal.Owner},
	})
}
