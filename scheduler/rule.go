package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Rule says when something fires. It has exactly one of Cron, Every and At.
type Rule struct {
	Cron  string        `json:"cron,omitempty"`
	Every time.Duration `json:"every,omitempty"`
	At    time.Time     `json:"at,omitzero"`
	Zone  string        `json:"tz"` // as [time.Location.String] gives it
	Hours Hours         `json:"hours,omitzero"`
}

// Hours is the part of the day in which a repeating job fires, in minutes past
// midnight: from Start until End, which may be on the next day. The zero value
// is all day.
type Hours struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

func (h Hours) include(t time.Time) bool {
	minute := t.Hour()*60 + t.Minute()
	if h.Start < h.End {
		return h.Start <= minute && minute < h.End
	}
	return h.Start <= minute || minute < h.End
}

// Repeats reports whether it fires more than once.
func (r Rule) Repeats() bool { return r.At.IsZero() }

// normalised checks a rule, and turns "@every" into Every. The other methods
// take that for granted.
func (r Rule) normalised() (Rule, error) {
	if _, err := loadZone(r.Zone); err != nil {
		return r, err
	}
	switch {
	case min(r.Hours.Start, r.Hours.End) < 0 || max(r.Hours.Start, r.Hours.End) > minutesPerDay:
		return r, fmt.Errorf("active hours must be between 0 and %d minutes past midnight", minutesPerDay)
	case !exactlyOne(r.Cron != "", r.Every != 0, !r.At.IsZero()) || r.Every < 0:
		return r, errors.New("a schedule needs exactly one of cron, every and at")
	case r.Cron == "":
		return r, nil
	}
	parsed, err := ParseCron(r.Cron)
	if err != nil {
		return r, fmt.Errorf("cron %q %w", r.Cron, err)
	}
	if interval, ok := parsed.(cron.ConstantDelaySchedule); ok {
		r.Cron, r.Every = "", interval.Delay
	}
	return r, nil
}

// ParseCron reads a cron expression. Its error is worded to follow the expression.
func ParseCron(expr string) (cron.Schedule, error) {
	if strings.Contains(expr, "TZ=") { // the parser panics on some of these
		return nil, errors.New("holds a zone; give that as tz")
	}
	parsed, err := cron.ParseStandard(expr)
	if err != nil {
		return nil, fmt.Errorf(`is not a cron expression (%w); its five fields are minute, hour, day, month and weekday (0-6), `+
			`so "0 9 * * 1" is Mondays at 09:00`, err)
	}
	return parsed, nil
}

func exactlyOne(given ...bool) bool {
	first := slices.Index(given, true)
	return first >= 0 && !slices.Contains(given[first+1:], true)
}

func (r Rule) zone() *time.Location {
	zone, _ := loadZone(r.Zone)
	return cmp.Or(zone, time.UTC)
}

func (r Rule) fields() *cron.SpecSchedule {
	parsed, _ := cron.ParseStandard(r.Cron)
	fields, _ := parsed.(*cron.SpecSchedule)
	return cmp.Or(fields, &cron.SpecSchedule{Location: time.UTC})
}

// first returns the first slot of a rule that is set now, or the zero time.
func (r Rule) first(now time.Time) time.Time {
	if !r.Repeats() {
		return r.At
	}
	return r.next(now, now)
}

// next returns the first slot after a time, or the zero time. An interval
// counts from an earlier slot, so that lateness does not shift it.
func (r Rule) next(slot, after time.Time) time.Time {
	zone := r.zone()
	switch {
	case r.Every > 0:
		t := after.Add(r.Every - after.Sub(slot)%r.Every).In(zone)
		if !r.Hours.include(t) {
			return nextTimeOfDay(t, r.Hours.Start)
		}
		return t
	case r.Cron != "":
		fields, t := r.fields(), after.In(zone)
		for range minutesPerDay { // by then it has tried each time of day that it has
			if t = nextCron(fields, t); t.IsZero() || r.Hours.include(t) {
				return t
			}
		}
	}
	return time.Time{}
}

// nextCron is fields.Next for the days on which clocks change, when that would
// skip 02:30 in spring and give it twice in autumn. A job that runs every hour
// is left to follow elapsed time.
func nextCron(fields *cron.SpecSchedule, after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if fields.Hour&everyHour == everyHour {
		return fields.Next(after)
	}
	for shown := fields.Next(wall(after)); !shown.IsZero(); shown = fields.Next(shown) {
		if t := onWall(shown, after.Location()); t.After(after) {
			return t
		}
	}
	return time.Time{}
}

// perHour is how often a repeating rule fires in its busiest hour.
func (r Rule) perHour() float64 {
	if r.Every > 0 {
		return float64(time.Hour) / float64(r.Every)
	}
	const everyMinute = 1<<60 - 1
	return float64(bits.OnesCount64(r.fields().Minute & everyMinute))
}

// same reports whether two rules have the same slots.
func (r Rule) same(other Rule) bool {
	if !r.Repeats() {
		return r.At.Equal(other.At)
	}
	return r == other
}

func (r Rule) pattern() string { return cmp.Or(r.Cron, "@every "+r.Every.String()) }

const timeLayout = "Mon 2006-01-02 15:04"

func (r Rule) format(t time.Time) string {
	t = t.In(r.zone())
	if t.Location() == time.Local {
		return t.Format(timeLayout + " MST")
	}
	return t.Format(timeLayout) + " " + t.Location().String()
}
