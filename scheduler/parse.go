package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/lazy"
)

const longestYears = 100

var delayTerm = lazy.Regexp(`^(\d+(?:\.\d+)?)\s*([a-z]+)[\s,]*(?:and\s+)?`)

// delay is a length of time. Its months and days follow the calendar.
type delay struct {
	Step
	rest time.Duration
}

// after returns the time that lies so long after now, by the calendar in now's zone.
func (d delay) after(now time.Time) time.Time {
	if d.Step != (Step{}) {
		now = onWall(addMonths(wall(now), d.Months).AddDate(0, 0, d.Days), now.Location())
	}
	return now.Add(d.rest)
}

// parseDelay reads "1h30m" or "2 weeks", which was given under a name.
func parseDelay(name, text string) (delay, error) {
	notADelay := fmt.Errorf(`%s %q is not a length of time; write it like "90m", "1h30m", "80d" or "2 weeks"`, name, text)
	var months, days, seconds float64
	for rest := strings.TrimPrefix(strings.ToLower(text), name+" "); rest != ""; {
		term := delayTerm().FindStringSubmatch(rest)
		if term == nil {
			return delay{}, notADelay
		}
		rest = rest[len(term[0]):]
		n, _ := strconv.ParseFloat(term[1], 64) // too many digits give infinity, which is refused below
		switch term[2] {
		case "s", "sec", "secs", "second", "seconds":
			seconds += n
		case "m", "min", "mins", "minute", "minutes":
			seconds += n * 60
		case "h", "hr", "hrs", "hour", "hours":
			seconds += n * 3600
		case "d", "day", "days":
			days += n
		case "w", "wk", "week", "weeks":
			days += n * 7
		case "mo", "month", "months":
			months += n
		case "y", "yr", "year", "years":
			months += n * 12
		default:
			return delay{}, notADelay
		}
	}
	if months/12+(days+seconds/day.Seconds())/366 > longestYears {
		return delay{}, fmt.Errorf("%s %q is more than %d years away", name, text, longestYears)
	}
	months, partMonth := math.Modf(months)
	days, partDay := math.Modf(days + partMonth*30)
	return delay{Step{int(months), int(days)}, time.Duration((seconds + partDay*day.Seconds()) * float64(time.Second))}, nil
}

// addMonths stops at the end of a shorter month, where AddDate runs on into the next.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// ParseDate reads a date and time, which is in a zone unless it has an offset.
func ParseDate(text string, zone *time.Location) (time.Time, bool) {
	iso := strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout+"Z07:00", iso); err == nil {
			return t, true
		}
		if t, err := time.Parse(layout, iso); err == nil {
			return onWall(t, zone), true
		}
	}
	return time.Time{}, false
}

// parseMoment reads a date and time, or a time of day, which means the next one.
func parseMoment(text string, now time.Time) (time.Time, error) {
	if t, ok := ParseDate(text, now.Location()); ok {
		return t, nil
	}
	if t, err := time.Parse("15:04", text); err == nil {
		return nextTimeOfDay(now, t.Hour()*60+t.Minute()), nil
	}
	return time.Time{}, fmt.Errorf(`at %q is not a date and time; write it like %q, with the zone in tz`, text, now.Format("2006-01-02 15:04"))
}

// ParseWhen reads one of some words, or a time to come as people write it: "3 days", "14:30", "tomorrow",
// "next monday 14:30", "next week" or "2030-01-31". A day alone has the usual time.
func ParseWhen(text string, now time.Time, usual string, words map[string]time.Time) (time.Time, error) {
	said := strings.ToLower(strings.TrimSpace(text))
	if at, ok := words[said]; ok {
		return at, nil
	}
	lead, rest, _ := strings.Cut(said, " ")
	if slices.Contains([]string{"on", "by", "this", "next"}, lead) {
		said = rest
	}
	name, clock, _ := strings.Cut(said, " ")
	for ahead := range 8 {
		d := now.AddDate(0, 0, ahead)
		// Said on a Friday, "this friday" is today, and any other is in a week.
		weekday := len(name) >= 3 && strings.HasPrefix(strings.ToLower(d.Weekday().String()), name) && (ahead > 0 || lead == "this")
		if weekday || ahead == 0 && name == "today" || ahead == 1 && name == "tomorrow" {
			name = d.Format(time.DateOnly)
		}
	}
	at, err := parseMoment(text, now)
	if onDay, ok := ParseDate(name+" "+cmp.Or(strings.TrimPrefix(clock, "at "), usual), now.Location()); ok {
		at, err = onDay, nil
	} else if wait, notADelay := parseDelay("in", strings.Replace(strings.ToLower(text), "next ", "1 ", 1)); notADelay == nil {
		at, err = wait.after(now), nil
	}
	if err != nil || !at.After(now) || at.After(now.AddDate(longestYears, 0, 0)) {
		return at, fmt.Errorf(`%.60q is not a time to come: write it like "monday", "3 days" or %q`, text, now.AddDate(0, 0, 1).Format("2006-01-02 15:04"))
	}
	return at, nil
}
