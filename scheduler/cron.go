package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"justin/internal/lazy"
)

// The fields of a cron expression.
const (
	minuteField = iota
	hourField
	dayField
	monthField
	weekdayField
	cronFields
)

// lastInMonth stands for L, where a number would say which day or week.
const lastInMonth = -1

// calendar is a cron expression with what robfig/cron lacks: L as the day, and
// a weekday such as 5L, 5#2 or +5.
type calendar struct {
	*cron.SpecSchedule
	lastDay bool
	both    bool // the day and the weekday must match, where else either would do
	week    int  // which such weekday of the month: 0 for all, 1 to 5, or lastInMonth
}

var (
	nthWeekday = lazy.Regexp(`(?i)^([0-7]|[a-z]{3})(?:#([1-5])|#?L)$`)
	toSunday   = lazy.Regexp(`(?i)^([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-9]))?$`)
)

// ParseCron reads a cron expression. Its error is worded to follow the expression.
func ParseCron(expr string) (cron.Schedule, error) {
	if strings.Contains(expr, "TZ=") { // the parser panics on some of these
		return nil, errors.New("holds a zone; give that as tz")
	}
	var c calendar
	fields := strings.Fields(expr)
	if len(fields) == cronFields && !strings.HasPrefix(expr, "@") {
		if c.lastDay = strings.EqualFold(fields[dayField], "L"); c.lastDay {
			fields[dayField] = "28-31"
		}
		fields[weekdayField], c.both = strings.CutPrefix(fields[weekdayField], "+")
		if nth := nthWeekday().FindStringSubmatch(fields[weekdayField]); nth != nil {
			fields[weekdayField], c.week = nth[1], lastInMonth
			if nth[2] != "" {
				c.week, _ = strconv.Atoi(nth[2])
			}
		}
		fields[weekdayField] = sundayAsZero(fields[weekdayField])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf(`is not a cron expression (%w); its five fields are minute, hour, day, month and weekday (0-7), `+
			`so "0 9 * * 1" is Mondays at 09:00`, err)
	}
	var ok bool
	if c.SpecSchedule, ok = parsed.(*cron.SpecSchedule); !ok {
		return parsed, nil
	}
	if (c.lastDay || c.week != 0) && c.hasDays() && c.hasWeekdays() {
		return nil, errors.New("has L or # beside another choice of days; leave * in the day or in the weekday")
	}
	return c, nil
}

// sundayAsZero rewrites the weekdays that end on Sunday as 7, since robfig/cron stops at 6.
func sundayAsZero(field string) string {
	var items []string
	for item := range strings.SplitSeq(field, ",") {
		switch span := toSunday().FindStringSubmatch(item); {
		case item == "7":
			items = append(items, "0")
		case span == nil:
			items = append(items, item)
		default:
			from, err := strconv.Atoi(span[1])
			if err != nil {
				from = 1 + slices.Index(strings.Fields("mon tue wed thu fri sat"), strings.ToLower(span[1]))
			}
			step, _ := strconv.Atoi(span[2])
			for day := from; day <= 7; day += max(step, 1) {
				items = append(items, strconv.Itoa(day%7))
			}
		}
	}
	return strings.Join(items, ",")
}

// wildcard is the bit by which robfig/cron marks a field that was *.
const wildcard = 1 << 63

func (c calendar) hasDays() bool     { return c.Dom&wildcard == 0 }
func (c calendar) hasWeekdays() bool { return c.Dow&wildcard == 0 }

// Next returns the first slot after a time, or the zero time.
func (c calendar) Next(after time.Time) time.Time {
	spec := *c.SpecSchedule
	if c.both {
		spec.Dow |= wildcard // with which robfig/cron asks for both
	}
	t := spec.Next(after)
	for !t.IsZero() && !c.picks(t) {
		t = spec.Next(t)
	}
	return t
}

// picks reports whether a day meets the expression's L or #.
func (c calendar) picks(t time.Time) bool {
	left := time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() - t.Day()
	switch {
	case c.lastDay:
		return left == 0
	case c.week == lastInMonth:
		return left < 7
	}
	return c.week == 0 || c.week == (t.Day()+6)/7
}

// vetCron refuses a valid expression that does not do what it seems to say. It
// is for new reminders only: stored ones and configured jobs run as they always did.
func vetCron(expr string, c calendar) error {
	fields := strings.Fields(expr)
	if len(fields) != cronFields {
		return nil
	}
	for field, cycle := range [cronFields]int{60, 24, 1, 12, 1} { // only 1 divides every month, or a week
		text, stepped := strings.CutPrefix(fields[field], "*/")
		if step, _ := strconv.Atoi(text); stepped && step > 0 && cycle%step != 0 {
			unit := [cronFields]string{"minutes", "hours", "days", "months", "weeks"}[field]
			return fmt.Errorf(`cron %q does not keep a steady gap, as %s starts counting afresh; use every "%d %s", with the first time in at`,
				expr, fields[field], step, unit)
		}
	}
	switch {
	case c.hasDays() && c.hasWeekdays() && !c.both:
		return fmt.Errorf(`cron %q fires on those days and also on every such weekday; leave * as the day, `+
			`and write the first Monday as 1#1 or the last Friday as 5L`, expr)
	case fields[dayField] == "31" && fields[monthField] == "*":
		return fmt.Errorf("cron %q skips the shorter months; write the last day as L", expr)
	case fields[minuteField] == "*" && fields[hourField] != "*":
		return fmt.Errorf("cron %q fires every minute of those hours; write the minute as 0, or as 0-59 if you mean that", expr)
	}
	return nil
}
