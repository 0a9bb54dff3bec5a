package scheduler

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Words says how a rule repeats, as in "every other Monday at 09:00", or is ""
// if it does not. A time of day names its zone if that is not the reader's.
func (r Rule) Words(reader *time.Location) string {
	var words string
	switch {
	case !r.Repeats():
		return ""
	case r.Every > 0:
		return every(span{"hour", int(r.Every / time.Hour)}, span{"minute", int(r.Every % time.Hour / time.Minute)},
			span{"second", int(r.Every % time.Minute / time.Second)})
	case r.Cron != "":
		words = r.calendar().words()
	case r.Step != Step{}:
		words = r.Step.words(r.From.In(r.zone()))
	}
	if r.Zone != reader.String() {
		words += " (" + r.Zone + ")"
	}
	return words
}

type span struct {
	unit  string
	count int
}

func every(spans ...span) string {
	var terms []string
	for _, s := range spans {
		if s.count > 0 {
			terms = append(terms, english.Plural(s.count, s.unit, ""))
		}
	}
	if len(terms) == 1 {
		return "every " + strings.TrimPrefix(terms[0], "1 ")
	}
	return "every " + strings.Join(terms, " ")
}

func (s Step) words(first time.Time) string {
	at := first.Format(" at 15:04")
	switch {
	case s.Months > 0 && s.Months%12 == 0:
		return every(span{"year", s.Months / 12}) + first.Format(" on 2 January") + at
	case s.Months > 0:
		return every(span{"month", s.Months}) + " on the " + humanize.Ordinal(first.Day()) + at
	case s.Days == 7:
		return "every " + first.Weekday().String() + at
	case s.Days == 14:
		return "every other " + first.Weekday().String() + at
	case s.Days%7 == 0:
		return every(span{"week", s.Days / 7}) + " on " + first.Weekday().String() + at
	}
	return every(span{"day", s.Days}) + at
}

func (c calendar) words() string {
	days, minutes, hours := c.dayWords(), members(c.Minute, 0, 59), members(c.Hour, 0, 23)
	if len(minutes)*len(hours) <= 6 && len(hours) < 24 {
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				times = append(times, fmt.Sprintf("%02d:%02d", hour, minute))
			}
		}
		return days + " at " + english.WordSeries(times, "and")
	}
	words := "every hour at " + series(minutes, func(minute int) string { return fmt.Sprintf(":%02d", minute) })
	if gap := 60 / len(minutes); len(minutes) > 1 && c.Minute&^wildcard == stride(gap) {
		words = every(span{"minute", gap})
	}
	if len(hours) < 24 {
		words += " in hours " + series(hours, strconv.Itoa)
	}
	return strings.TrimSuffix(words+", "+days, ", every day")
}

func (c calendar) dayWords() string {
	weekdays := series(members(c.Dow, 0, 6), func(day int) string { return time.Weekday(day).String() })
	dates := series(members(c.Dom, 1, 31), humanize.Ordinal)
	of, in := " of every month", ""
	if months := members(c.Month, 1, 12); len(months) < 12 {
		names := series(months, func(month int) string { return time.Month(month).String() })
		of, in = " of "+names, " in "+names
	}
	switch {
	case c.lastDay:
		return "on the last day" + of
	case c.week == lastInMonth:
		return "on the last " + weekdays + of
	case c.week > 0:
		return "on the " + humanize.Ordinal(c.week) + " " + weekdays + of
	case c.hasDays() && c.hasWeekdays() && c.both:
		return "on the " + dates + of + " if it is " + weekdays
	case c.hasDays() && c.hasWeekdays():
		return "every " + weekdays + in + " and on the " + dates + of
	case c.hasDays():
		return "on the " + dates + of
	case c.hasWeekdays():
		return "every " + weekdays + in
	}
	return "every day" + in
}

// members lists the values that a cron field's bits hold.
func members(bits uint64, lowest, highest int) (values []int) {
	for value := lowest; value <= highest; value++ {
		if bits&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}

// stride returns the bits of every so many minutes.
func stride(gap int) (bits uint64) {
	for minute := 0; minute < 60; minute += gap {
		bits |= 1 << minute
	}
	return bits
}

// series names rising values, with three or more in a row as a range.
func series(values []int, name func(int) string) string {
	var terms []string
	for i := 0; i < len(values); i++ {
		last := i
		for last+1 < len(values) && values[last+1] == values[last]+1 {
			last++
		}
		term := name(values[i])
		if last-i >= 2 {
			term, i = term+" to "+name(values[last]), last
		}
		terms = append(terms, term)
	}
	return english.WordSeries(terms, "and")
}
