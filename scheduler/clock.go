package scheduler

import (
	"fmt"
	"time"
	_ "time/tzdata" // for hosts without zone files; it is not read until one is missing
)

const (
	day           = 24 * time.Hour
	minutesPerDay = 24 * 60
)

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil && name == time.Local.String() { // $TZ may be a file's path
		return time.Local, nil
	}
	if err != nil {
		return nil, fmt.Errorf(`tz %q is not a time zone; use an IANA name such as "Europe/Berlin", or leave it out`, name)
	}
	return zone, nil
}

// wall returns what a clock in t's zone shows, as a time in UTC, where
// arithmetic meets no daylight saving.
func wall(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// onWall returns when a zone's clocks first reach a wall time: the earlier of
// two if they go back, and the moment of the change if they jump over it.
// time.Date promises neither.
func onWall(shown time.Time, zone *time.Location) time.Time {
	before := shown.Add(-offset(shown.Add(-day).In(zone))).In(zone)
	if wall(before).Equal(shown) {
		return before
	}
	if after := shown.Add(-offset(before)).In(zone); wall(after).Equal(shown) {
		return after
	}
	change, _ := before.ZoneBounds()
	return change
}

// nextTimeOfDay returns the first time after t that is so many minutes past
// midnight in t's zone.
func nextTimeOfDay(t time.Time, minutes int) time.Time {
	shown := wall(t).Truncate(day).Add(time.Duration(minutes) * time.Minute)
	if today := onWall(shown, t.Location()); today.After(t) {
		return today
	}
	return onWall(shown.Add(day), t.Location())
}
