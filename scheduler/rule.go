package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
)

// Rule says when something fires. It has exactly one of Cron, Every, Step and At.
type Rule struct {
	Cron  string        `json:"cron,omitempty"`
	Every time.Duration `json:"every,omitempty"`
	Step  Step          `json:"step,omitzero"`
	At    time.Time     `json:"at,omitzero"`
	// From is the first slot of Step or Every, in UTC. Every can do without it.
	From  time.Time `json:"from,omitzero"`
	Zone  string    `json:"tz"` // as [time.Location.String] gives it
	Hours Hours     `json:"hours,omitzero"`
}

// Step is a gap of whole months or else days, which keeps the time of day when clocks change.
type Step struct {
	Months int `json:"months,omitempty"`
	Days   int `json:"days,omitempty"`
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
	case !exactlyOne(r.Cron != "", r.Every != 0, r.Step != Step{}, !r.At.IsZero()),
		r.Every < 0, min(r.Step.Months, r.Step.Days) < 0, r.Step != Step{} && r.From.IsZero():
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

func exactlyOne(given ...bool) bool {
	first := slices.Index(given, true)
	return first >= 0 && !slices.Contains(given[first+1:], true)
}

func (r Rule) zone() *time.Location {
	zone, _ := loadZone(r.Zone)
	return cmp.Or(zone, time.UTC)
}

func (r Rule) calendar() calendar {
	parsed, _ := ParseCron(r.Cron)
	c, _ := parsed.(calendar)
	return cmp.Or(c, calendar{SpecSchedule: &cron.SpecSchedule{Location: time.UTC}})
}

// first returns the first slot of a rule that is set now, or the zero time.
func (r Rule) first(now time.Time) time.Time {
	switch {
	case !r.Repeats():
		return r.At
	case r.From.After(now):
		return r.From
	}
	return r.next(cmp.Or(r.From, now), now)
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
	case r.Step != Step{}:
		// Each is counted from the first, so that the 31st comes back after a shorter month.
		for n, first := 0, wall(r.From.In(zone)); ; n++ {
			if t := onWall(addMonths(first, n*r.Step.Months).AddDate(0, 0, n*r.Step.Days), zone); t.After(after) {
				return t
			}
		}
	case r.Cron != "":
		fields, t := r.calendar(), after.In(zone)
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
func nextCron(fields calendar, after time.Time) time.Time {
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
	return float64(bits.OnesCount64(r.calendar().Minute & everyMinute))
}

// same reports whether two rules have the same slots.
func (r Rule) same(other Rule) bool {
	if !r.Repeats() {
		return r.At.Equal(other.At)
	}
	return r == other
}

const timeLayout = "Mon 2006-01-02 15:04"

func (r Rule) format(t time.Time) string {
	t = t.In(r.zone())
	if t.Location() == time.Local {
		return t.Format(timeLayout + " MST")
	}
	return t.Format(timeLayout) + " " + t.Location().String()
}
