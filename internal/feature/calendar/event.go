package calendar

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-ical"
	"github.com/teambition/rrule-go"

	"justin/internal/lazy"
)

const (
	dateFormat  = "20060102"
	localFormat = "20060102T150405"
	utcFormat   = "20060102T150405Z"
)

var (
	escape     = strings.NewReplacer(`\`, `\\`, ",", `\,`, ";", `\;`, "\n", `\n`, "\r", "")
	unescape   = strings.NewReplacer(`\\`, `\`, `\,`, ",", `\;`, ";", `\n`, "\n", `\N`, "\n")
	namedDayRE = lazy.Regexp(`\b(SU|MO|TU|WE|TH|FR|SA)\b|(UNTIL|BYMONTHDAY)=\w+`)
	// frequentRE matches repeats within a day, on which the library can loop without end.
	frequentRE = lazy.Regexp(`HOURLY|MINUTELY|SECONDLY|BY(MINUTE|SECOND)=\d+,`)
)

// occurrence is one time at which an event happens.
type occurrence struct {
	file          *file
	event, series *ical.Component // the same, unless this one has been changed
	start, end    time.Time
}

// text is a property's text. The library's would end at a comma, which many programs do not escape.
func text(c *ical.Component, name string) string { return unescape.Replace(prop(c, name).Value) }

func prop(c *ical.Component, name string) ical.Prop { return *cmp.Or(c.Props.Get(name), &ical.Prop{}) }

func sequence(c *ical.Component) int {
	n, _ := strconv.Atoi(text(c, ical.PropSequence))
	return n
}

func allDay(c *ical.Component) bool { return len(text(c, ical.PropDateTimeStart)) == len(dateFormat) }

// times reads the dates or times in properties. Of a period, it reads the start.
func (f *file) times(props ...ical.Prop) (all []time.Time) {
	for _, p := range props {
		for value := range strings.SplitSeq(p.Value, ",") {
			value, _, _ = strings.Cut(strings.TrimSpace(value), "/")
			layout, zone := localFormat, f.set.Zone
			switch name := cmp.Or(p.Params.Get(ical.ParamTimezoneID), text(f.Data.Component, "X-WR-TIMEZONE")); {
			case len(value) == len(dateFormat):
				layout = dateFormat
			case len(value) == len(utcFormat):
				layout, zone = utcFormat, time.UTC
			case name != "":
				zone = f.zone(name)
			}
			t, err := time.ParseInLocation(layout, value, zone)
			all, f.err = append(all, t), cmp.Or(f.err, err)
		}
	}
	return all
}

// zone finds a zone by its IANA name or else, as for Outlook's, by its definition in the file.
func (f *file) zone(name string) *time.Location {
	zone, sought := f.zones[name]
	if !sought {
		defines := func(c *ical.Component) bool {
			return c.Name == ical.CompTimezone && text(c, ical.PropTimezoneID) == name
		}
		if zone, _ = time.LoadLocation(name); zone == nil {
			if i := slices.IndexFunc(f.Data.Children, defines); i >= 0 {
				zone, _ = time.LoadLocationFromTZData(name, tzif(f.Data.Children[i].Children))
			}
		}
		f.zones[name] = zone // also if there is none, or each of its events would search the file
	}
	if zone == nil {
		f.err = cmp.Or(f.err, fmt.Errorf("unknown time zone %s", name))
	}
	return cmp.Or(zone, time.UTC)
}

// tzif writes the parts of a zone's definition as in RFC 8536, the only form from which Go makes a zone.
func tzif(parts []*ical.Component) []byte {
	changes := map[int64]byte{}
	var times, kinds, offsets []byte
	for i, part := range parts {
		before, _ := time.Parse("-0700", text(part, ical.PropTimezoneOffsetFrom))
		after, _ := time.Parse("-0700", text(part, ical.PropTimezoneOffsetTo))
		_, offset := after.Zone()
		offsets = append(binary.BigEndian.AppendUint32(offsets, uint32(offset)), 0, 0)
		for _, t := range (Set{Zone: time.FixedZone(before.Zone())}).file(Calendar{}).starts(part, time.Time{}, time.Now().AddDate(50, 0, 0)) {
			changes[t.Unix()] = byte(i)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		times, kinds = binary.BigEndian.AppendUint64(times, uint64(at)), append(kinds, changes[at])
	}
	header := append([]byte("TZif2"), make([]byte, 39)...)
	counts, _ := binary.Append(nil, binary.BigEndian, []uint32{uint32(len(kinds)), uint32(len(parts)), 1})
	return slices.Concat(header, header[:32], counts, times, kinds, offsets, []byte{0})
}

func (f *file) time(c *ical.Component, name string) time.Time { return f.times(prop(c, name))[0] }

// starts returns when a component begins, at least within a period, before its exceptions.
func (f *file) starts(c *ical.Component, from, to time.Time) []time.Time {
	first := f.time(c, ical.PropDateTimeStart)
	all := append(f.times(c.Props[ical.PropRecurrenceDates]...), first)
	written := strings.Trim(text(c, ical.PropRecurrenceRule), "; ")
	if written == "" || c.Props.Get(ical.PropRecurrenceID) != nil {
		return all
	}
	options, err := rrule.StrToROptionInLocation(written, first.Location())
	if err != nil || frequentRE().MatchString(written) {
		f.err = fmt.Errorf("unsupported repeat %q", written)
		return nil
	}
	if u := options.Until; !u.IsZero() && (allDay(c) || strings.Contains(written+";", "UNTIL="+key(u, true)+";")) { // all of its last day counts
		options.Until = slices.MaxFunc([]time.Time{u, time.Date(u.Year(), u.Month(), u.Day(), 23, 59, 59, 0, first.Location())}, time.Time.Compare)
	}
	options.Dtstart, options.Until = first, cmp.Or(options.Until, to) // or it would end after 290 years, and Apple dates birthdays 1604
	rule, err := rrule.NewRRule(*options)
	if f.err = cmp.Or(f.err, err); err != nil {
		return nil
	}
	return append(all, rule.Between(from, to, true)...)
}

// end returns when an event that begins at start ends. Whole days follow the clock's changes.
func (f *file) end(c *ical.Component, start time.Time) time.Time {
	length, _ := new(prop(c, ical.PropDuration)).Duration() // zero if it has none
	if c.Props.Get(ical.PropDateTimeEnd) != nil {
		length = f.time(c, ical.PropDateTimeEnd).Sub(f.time(c, ical.PropDateTimeStart))
	}
	if allDay(c) {
		return start.AddDate(0, 0, max(1, int(length.Hours()/24+0.5)))
	}
	return start.Add(max(length, 0))
}

// occurrences returns those that overlap a period, and names the events that cannot be read.
func (f *file) occurrences(from, to time.Time) (found []occurrence, unread error) {
	series, changed, newest := map[string]*ical.Component{}, map[string][]ical.Prop{}, map[string]int{}
	for _, e := range f.Data.Events() {
		uid, id := text(e.Component, ical.PropUID), text(e.Component, ical.PropRecurrenceID)
		newest[uid+id] = max(newest[uid+id], sequence(e.Component)) // a file may keep older revisions
		changed[uid] = append(changed[uid], e.Props[ical.PropRecurrenceID]...)
		if id == "" {
			series[uid] = e.Component
		}
	}
	for _, e := range f.Data.Events() {
		f.err = nil
		c, uid, skipped := e.Component, text(e.Component, ical.PropUID), map[string]bool{}
		if id := c.Props.Get(ical.PropRecurrenceID); id == nil {
			for _, p := range slices.Concat(changed[uid], c.Props[ical.PropExceptionDates]) {
				for _, t := range f.times(p) {
					skipped[key(t, allDay(c) || !strings.Contains(p.Value, "T"))] = true
				}
			}
		} else if id.Params.Get(ical.ParamRange) != "" {
			f.err = errors.New("a change to all its later repeats is not shown")
		}
		for _, start := range f.starts(c, from.Add(-f.end(c, from).Sub(from)-time.Hour), to) {
			o := occurrence{f, c, cmp.Or(series[uid], c), start, f.end(c, start)}
			gone := skipped[key(start, true)] || skipped[key(start, false)] || text(c, ical.PropStatus) == string(ical.EventCancelled)
			if f.err == nil && !gone && sequence(c) == newest[uid+text(c, ical.PropRecurrenceID)] && start.Before(to) && (o.end.After(from) || start.Equal(from)) {
				found, skipped[key(start, false)] = append(found, o), true // a rule and a date can both name it
			}
		}
		if f.err != nil {
			unread = cmp.Or(unread, fmt.Errorf("%.80q: %w", text(c, ical.PropSummary), f.err))
		}
	}
	return found, unread
}

// key names an occurrence by its day or by its instant.
func key(t time.Time, byDay bool) string {
	if byDay {
		return t.Format(dateFormat)
	}
	return t.UTC().Format(utcFormat)
}

// component makes one from pairs of a name and a value, and leaves out the empty ones.
func component(name string, pairs ...string) *ical.Component {
	c := ical.NewComponent(name)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			c.Props.Set(&ical.Prop{Name: pair[0], Value: pair[1]})
		}
	}
	return c
}

// defineZone lists the changes of t's zone for twenty years, as servers need of a series.
func defineZone(t time.Time) *ical.Component {
	zone := component(ical.CompTimezone, ical.PropTimezoneID, t.Location().String())
	for at := t.AddDate(-1, 0, 0); !at.IsZero() && at.Year() <= t.Year()+20; _, at = at.AddDate(0, 0, 1).ZoneBounds() { // on the last day of a leap year, it would stand still
		kind, before := map[bool]string{false: ical.CompTimezoneStandard, true: ical.CompTimezoneDaylight}[at.IsDST()], at.Add(-time.Second)
		zone.Children = append(zone.Children, component(kind, ical.PropDateTimeStart, at.In(time.FixedZone(before.Zone())).Format(localFormat),
			ical.PropTimezoneOffsetFrom, before.Format("-0700"), ical.PropTimezoneOffsetTo, at.Format("-0700")))
	}
	return zone
}

// create fills a file with one event.
func (f *file) create(a args, start, end time.Time, wholeDays bool) occurrence {
	uid, rule := rand.Text(), strings.TrimPrefix(strings.ToUpper(a.Repeat), "RRULE:")
	c := component(ical.CompEvent, ical.PropUID, uid, ical.PropRecurrenceRule, rule,
		ical.PropSummary, escape.Replace(a.Title), ical.PropLocation, escape.Replace(a.Place), ical.PropDescription, escape.Replace(a.Notes))
	f.Path, f.Data = uid+".ics", &ical.Calendar{Component: component(ical.CompCalendar, ical.PropVersion, "2.0", ical.PropProductID, "justin")}
	if c.Props.SetDateTime(ical.PropDateTimeStart, start.UTC()); wholeDays {
		c.Props.SetDate(ical.PropDateTimeStart, start)
	} else if a.Repeat != "" && start.Location() != time.UTC { // it keeps its hour when the clocks change
		c.Props.SetDateTime(ical.PropDateTimeStart, start)
		f.Data.Children = append(f.Data.Children, defineZone(start))
	}
	f.Data.Children = append(f.Data.Children, c)
	f.place(c, start, end)
	f.starts(c, start, start) // to check the rule
	return occurrence{f, c, c, start, end}
}

// like writes a time as a component writes its start, which its exceptions must match.
func (f *file) like(c *ical.Component, name string, t time.Time) *ical.Prop {
	start := prop(c, ical.PropDateTimeStart)
	value := t.In(f.time(c, start.Name).Location()).Format(utcFormat)
	return &ical.Prop{Name: name, Params: start.Params, Value: value[:min(len(value), len(start.Value))]}
}

// place gives an event its times, and marks it as newer than its guests' copies.
func (f *file) place(c *ical.Component, start, end time.Time) {
	c.Props.Del(ical.PropDuration)
	c.Props.Set(f.like(c, ical.PropDateTimeEnd, end))
	c.Props.Set(f.like(c, ical.PropDateTimeStart, start))
	c.Props.Set(&ical.Prop{Name: ical.PropSequence, Value: strconv.Itoa(sequence(c) + 1)})
	c.Props.SetDateTime(ical.PropDateTimeStamp, time.Now().UTC())
}

// declined reports whether the owner has said no. Google names a calendar by its owner's address.
func (o occurrence) declined() bool {
	own := append([]string{o.file.User, text(o.file.Data.Component, "X-WR-CALNAME")}, o.file.set.Addresses...)
	return slices.ContainsFunc(o.event.Props[ical.PropAttendee], func(p ical.Prop) bool {
		guest := cmp.Or(p.Params.Get(ical.ParamEmail), strings.TrimPrefix(strings.ToLower(p.Value), "mailto:")) // iCloud's values are paths
		return p.Params.Get(ical.ParamParticipationStatus) == "DECLINED" && slices.ContainsFunc(own, func(a string) bool { return strings.EqualFold(a, guest) })
	})
}

func (o occurrence) repeats() bool { return text(o.series, "RRULE")+text(o.series, "RDATE") != "" }

func (o occurrence) cancel(series bool) {
	if f := o.file; !series && o.repeats() {
		planned := cmp.Or(o.event.Props.Get(ical.PropRecurrenceID), f.like(o.series, "", o.start))
		o.series.Props.Add(f.like(o.series, ical.PropExceptionDates, f.times(*planned)[0]))
		first := f.time(o.series, ical.PropDateTimeStart)
		f.place(o.series, first, f.end(o.series, first))
	}
	o.file.Data.Children = slices.DeleteFunc(o.file.Data.Children, func(c *ical.Component) bool {
		return series || c == o.event && (c != o.series || !o.repeats())
	})
}

// move moves one occurrence.
func (o occurrence) move(start, end time.Time) {
	c := o.event
	if c == o.series && o.repeats() {
		c = &ical.Component{Name: c.Name, Props: maps.Clone(c.Props), Children: c.Children}
		for _, name := range []string{ical.PropRecurrenceRule, ical.PropRecurrenceDates, ical.PropExceptionDates} {
			c.Props.Del(name)
		}
		c.Props.Set(o.file.like(c, ical.PropRecurrenceID, o.start))
		o.file.Data.Children = append(o.file.Data.Children, c)
	}
	o.file.place(c, start, end)
}

// moveSeries moves every occurrence as far as this one, by the clock. One that was moved by itself stays where it is.
func (o occurrence) moveSeries(start, end time.Time) error {
	f, first := o.file, o.file.time(o.series, ical.PropDateTimeStart)
	if o.event != o.series || o.series.Props[ical.PropRecurrenceDates] != nil {
		return errors.New("give the id of an unchanged repeat; a series with extra dates must be cancelled and created again")
	}
	shift := func(t, to time.Time) time.Time {
		clock := func(t time.Time) time.Time { return inZone(t.In(first.Location()), time.UTC) }
		return inZone(clock(t).Add(clock(to).Sub(clock(o.start))), first.Location())
	}
	want := f.starts(o.series, first, o.start.AddDate(100, 0, 0))
	for i, t := range want {
		want[i] = shift(t, start)
	}
	last := slices.MaxFunc(want, time.Time.Compare)
	moveRule(o.series, first, want[0], last)
	for _, e := range f.Data.Events() {
		c := e.Component
		if own := f.time(c, ical.PropDateTimeStart); c == o.series || own.Equal(f.time(c, ical.PropRecurrenceID)) {
			f.place(c, shift(own, start), shift(own, end))
		}
		for _, name := range []string{ical.PropRecurrenceID, ical.PropExceptionDates} {
			written := c.Props[name]
			c.Props.Del(name)
			for _, p := range written {
				for _, t := range f.times(p) {
					if allDay(o.series) || !strings.Contains(p.Value, "T") { // it names a day
						t = time.Date(t.Year(), t.Month(), t.Day(), first.Hour(), first.Minute(), first.Second(), 0, first.Location())
					}
					c.Props.Add(f.like(o.series, name, shift(t, start)))
				}
			}
		}
	}
	if !slices.EqualFunc(want, f.starts(o.series, want[0], last), time.Time.Equal) {
		return errors.New("its repeats cannot all move that far under its rule: cancel it and create another")
	}
	return nil
}

// inZone returns the time at which a zone's clocks show what t's do.
func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// moveRule rewrites the days that a series' rule names, for a new first and last occurrence.
func moveRule(series *ical.Component, old, first, last time.Time) {
	week := strings.Fields("SU MO TU WE TH FR SA")
	rule := strings.Trim(text(series, ical.PropRecurrenceRule), "; ")
	if strings.Contains(rule, "INTERVAL") && strings.Contains(rule, ",") && !strings.Contains(rule, "WKST") {
		rule += ";WKST=MO" // the default, which decides what days share a week, and so moves too
	}
	series.Props.Get(ical.PropRecurrenceRule).Value = namedDayRE().ReplaceAllStringFunc(rule, func(part string) string {
		switch name, _, _ := strings.Cut(part, "="); name {
		case "UNTIL":
			return name + "=" + key(last, allDay(series))
		case "BYMONTHDAY":
			return name + "=" + strconv.Itoa(first.Day())
		}
		return week[(slices.Index(week, part)+int(7+first.Weekday()-old.Weekday()))%7]
	})
}
