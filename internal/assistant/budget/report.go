package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"justin/internal/journal"
)

// Total sums some model calls.
type Total struct {
	Calls      int     `json:"calls"`
	Input      int     `json:"input"` // without the tokens read from or written to the cache
	CacheRead  int     `json:"cacheRead"`
	CacheWrite int     `json:"cacheWrite"`
	Output     int     `json:"output"`
	USD        float64 `json:"usd"`
	Unpriced   int     `json:"unpricedTokens"` // those of the tokens that USD leaves out
}

// Tokens counts the requests and their answers together.
func (t Total) Tokens() int { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

// String reads like "$1.20, 3 calls, 41,000 tokens (80% of input cached)".
func (t Total) String() string {
	text := fmt.Sprintf("%s, %s, %s", Dollars.Format(t.USD), english.Plural(t.Calls, "call", ""), Tokens.Format(float64(t.Tokens())))
	if t.CacheRead > 0 {
		text += fmt.Sprintf(" (%d%% of input cached)", 100*t.CacheRead/(t.Tokens()-t.Output))
	}
	if t.Unpriced > 0 {
		text += fmt.Sprintf("; no known price for %s", Tokens.Format(float64(t.Unpriced)))
	}
	return text
}

func (t Total) plus(s journal.Spending) Total {
	t.Calls += s.Calls
	t.Input += s.Input
	t.CacheRead += s.CacheRead
	t.CacheWrite += s.CacheWrite
	t.Output += s.Output
	if s.Priced {
		t.USD += s.Cost
	} else {
		t.Unpriced += s.Tokens()
	}
	return t
}

// Line is the total of one day, mindset, model or person.
type Line struct {
	Name string `json:"name"`
	Total
}

// Report is the spending of some days, broken down four ways.
type Report struct {
	Total Total  `json:"total"`
	Days  []Line `json:"days"` // each one, oldest first
	// These have the dearest first.
	Mindsets []Line `json:"mindsets"`
	Models   []Line `json:"models"`
	People   []Line `json:"people"`
}

// Recent reports on the last so many days, today included: on one person's
// spending, or on all of it for [journal.Everyone].
func Recent(tx *journal.Tx, zone *time.Location, days int, person journal.PersonID) Report {
	var report Report
	mindsets, models, people := map[string]Total{}, map[string]Total{}, map[journal.PersonID]Total{}
	for day := 1 - days; day <= 0; day++ {
		from := dayStart(tx.Now(), zone, day)
		line := Line{Name: from.Format(time.DateOnly)}
		for _, s := range tx.Spent(from, dayStart(tx.Now(), zone, day+1)) {
			if person != journal.Everyone && s.Person != person {
				continue
			}
			report.Total, line.Total = report.Total.plus(s), line.plus(s)
			mindsets[string(s.Mindset)] = mindsets[string(s.Mindset)].plus(s)
			models[string(s.Model)] = models[string(s.Model)].plus(s)
			people[s.Person] = people[s.Person].plus(s)
		}
		report.Days = append(report.Days, line)
	}
	itself := func(name string) string { return name }
	report.Mindsets, report.Models = ranked(mindsets, itself), ranked(models, itself)
	report.People = ranked(people, func(id journal.PersonID) string { return cmp.Or(tx.Person(id).Name, "nobody") })
	return report
}

func ranked[K comparable](totals map[K]Total, name func(K) string) []Line {
	lines := make([]Line, 0, len(totals))
	for key, total := range totals {
		lines = append(lines, Line{name(key), total})
	}
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(cmp.Compare(b.USD, a.USD), cmp.Compare(b.Tokens(), a.Tokens()), cmp.Compare(a.Name, b.Name))
	})
	return lines
}

const totalColumns = `count(*), sum(input), sum(cache_read), sum(cache_write), sum(output),
	total(iif(priced, cost, 0)), sum(iif(priced, 0, input + cache_read + cache_write + output))`

func totalFields(t *Total) []any {
	return []any{&t.Calls, &t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.USD, &t.Unpriced}
}

// OfConversation sums all that a conversation, and so its ticket, has spent.
func OfConversation(tx *journal.Tx, id journal.ConversationID) Total {
	return journal.One(tx, totalFields, "SELECT "+totalColumns+" FROM usage WHERE conversation = ? GROUP BY conversation", id)
}

// OfRequest sums what a conversation has spent on one request.
func OfRequest(tx *journal.Tx, id journal.ConversationID, request journal.RequestID) Total {
	return journal.One(tx, totalFields, "SELECT "+totalColumns+` FROM usage WHERE conversation = ?1
		AND (turn = ?2 OR turn IN (SELECT id FROM inbox WHERE request = ?2 AND request != 0)) GROUP BY conversation`, id, request)
}

// OfTurns sums what each of a conversation's turns has spent, from the first given.
func OfTurns(tx *journal.Tx, id journal.ConversationID, first journal.TurnID) map[journal.TurnID]Total {
	type row struct {
		turn  journal.TurnID
		total Total
	}
	totals := map[journal.TurnID]Total{}
	for _, r := range journal.All(tx, func(r *row) []any { return append(totalFields(&r.total), &r.turn) },
		"SELECT "+totalColumns+", turn FROM usage WHERE conversation = ? AND turn >= ? GROUP BY turn", id, first) {
		totals[r.turn] = r.total
	}
	return totals
}
