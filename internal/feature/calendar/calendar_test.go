package calendar

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/test/cputime"
	"justin/internal/test/loopback"
	"justin/internal/test/radicale"
	"justin/internal/tools"
	"justin/internal/turn"
)

var berlin, _ = time.LoadLocation("Europe/Berlin")

// ics makes a file from events whose lines are separated by " + ".
func ics(events ...string) string {
	file := "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n"
	for _, e := range events {
		file += "BEGIN:VEVENT\nUID:one\nDTSTAMP:20300101T000000Z\n" + strings.ReplaceAll(e, " + ", "\n") + "\nEND:VEVENT\n"
	}
	return strings.ReplaceAll(file+"END:VCALENDAR\n", "\n", "\r\n")
}

const pacific = `BEGIN:VTIMEZONE
TZID:Pacific Standard Time
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0700
TZOFFSETTO:-0800
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0800
TZOFFSETTO:-0700
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
`

type diary struct {
	testing.TB
	Set
}

func feed(t testing.TB, body string) diary {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
	t.Cleanup(server.Close)
	return diary{t, Set{[]Calendar{{Name: "work", URL: server.URL + "/private-key"}}, berlin, loopback.Client(), []string{"kim@example.com"}}}
}

func account(t *testing.T) (diary, radicale.Server) {
	server := radicale.Start(t)
	found, err := Find(t.Context(), loopback.Client(),
		Calendar{Name: "home", URL: server.URL, User: radicale.User, Password: radicale.Password, Mindsets: []journal.MindsetID{"main"}})
	if err != nil || len(found) != 1 || found[0].Name != "home-diary" {
		t.Fatal(found, err)
	}
	return diary{t, Set{found, berlin, loopback.Client(), []string{"kim@example.com"}}}, server
}

func (d diary) try(a args) (string, error) {
	p, err := d.plan(d.Context(), turn.Call{}, a)
	if err == nil && p.file != nil {
		err = p.file.save(d.Context())
	}
	return p.text, err
}

func (d diary) do(a args) string {
	d.Helper()
	text, err := d.try(a)
	if err != nil {
		d.Fatal(err)
	}
	return text
}

func (d diary) idOn(day string) string {
	return strings.Fields(strings.Split(d.do(args{Action: "list", Start: day}), "\n")[1])[0]
}

// want checks every event of spring 2030, in which Europe's clocks change on 31 March and America's on 10 March.
func (d diary) want(lines ...string) {
	d.Helper()
	got := d.show(d.Context(), "", time.Date(2030, 3, 1, 0, 0, 0, 0, berlin), time.Date(2030, 5, 1, 0, 0, 0, 0, berlin))
	if got = strings.ReplaceAll(got, "2030-", ""); got != strings.Join(lines, "\n") {
		d.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(lines, "\n"))
	}
}

func TestFilesAsProgramsWriteThem(t *testing.T) {
	for name, test := range map[string][]string{
		"Outlook's zone": {strings.Replace(ics(`SUMMARY:Sync + DTSTART;TZID="Pacific Standard Time":20300305T090000 + DURATION:PT1H + RRULE:FREQ=WEEKLY;COUNT=2`),
			"BEGIN:VEVENT", pacific+"BEGIN:VEVENT", 1),
			"Tue 03-05 18:00 to 19:00 | Sync", "Tue 03-12 17:00 to 18:00 | Sync"},
		"a mark, commas and no zone": {"\ufeff" + ics(`SUMMARY:Tea, cake\; more + LOCATION:1\, High\nSt + DTSTART:20300305T090000 + DTEND:20300306T100000`),
			"Tue 03-05 09:00 to Wed 03-06 10:00 | Tea, cake; more | at 1, High St"},
		"days across the change": {ics("SUMMARY:Trip + DTSTART;VALUE=DATE:20300330 + DTEND;VALUE=DATE:20300401"), "Sat 03-30 all day to Sun 03-31 all day | Trip"},
		"a birthday":             {ics("SUMMARY:Born + DTSTART;VALUE=DATE:19500402 + RRULE:FREQ=YEARLY"), "Tue 04-02 all day | Born"},
		"a birthday of no year":  {ics("SUMMARY:Born + DTSTART;VALUE=DATE:16040402 + RRULE:FREQ=YEARLY"), "Tue 04-02 all day | Born"},
		"begun before":           {ics("SUMMARY:Away + DTSTART:20290220 + DTEND:20290303 + RRULE:FREQ=YEARLY"), "Wed 02-20 all day to Sat 03-02 all day | Away"},
		"exceptions": {ics(
			"SUMMARY:Gym + DTSTART;TZID=Europe/Berlin:20300301T070000 + DURATION:PT1H + RRULE:FREQ=DAILY;UNTIL=20300306 + EXDATE:20300301T060000Z,20300302T060000Z + EXDATE;VALUE=DATE:20300303",
			"SUMMARY:Late + RECURRENCE-ID:20300304T060000Z + DTSTART:20300401T100000Z + DURATION:PT1H",
			"STATUS:CANCELLED + RECURRENCE-ID:20300305T060000Z + DTSTART:20300305T060000Z"),
			"Wed 03-06 07:00 to 08:00 | Gym", "Mon 04-01 12:00 to 13:00 | Late"},
		"Outlook's changed day": {ics("SUMMARY:Bins + DTSTART;VALUE=DATE:20300304 + RRULE:FREQ=WEEKLY;COUNT=1",
			"SUMMARY:Bins + RECURRENCE-ID;TZID=Asia/Tokyo:20300304T000000 + DTSTART;VALUE=DATE:20300305"), "Tue 03-05 all day | Bins"},
		"older revisions": {ics("SUMMARY:Old + DTSTART:20300304 + SEQUENCE:9", "SUMMARY:New + DTSTART:20300305 + RDATE:20300305 + SEQUENCE:10"), "Tue 03-05 all day | New"},
		"the file's zone": {strings.Replace(ics("SUMMARY:X + DTSTART:20300305T090000 + DURATION:PT1H"), "VERSION", "X-WR-TIMEZONE:Europe/London\r\nVERSION", 1), "Tue 03-05 10:00 to 11:00 | X"},
		"an unknown zone": {ics("SUMMARY:X + DTSTART;TZID=Mars:20300305T090000", "SUMMARY:Y + DTSTART;TZID=Mars:20300306T090000"), `Warning: events in work may be missing: "X": unknown time zone Mars`},
		"an endless rule": {ics("SUMMARY:X + DTSTART:20000305T090000 + RRULE:FREQ=SECONDLY"), `Warning: events in work may be missing: "X": unsupported repeat "FREQ=SECONDLY"`},
		"a broken line":   {ics("SUMMARY;A=b"), "Warning: events in work may be missing: it is not valid iCalendar"},
	} {
		t.Run(name, func(t *testing.T) { feed(t, test[0]).want(test[1:]...) })
	}
}

func TestFreeTime(t *testing.T) {
	got := feed(t, ics("DTSTART:20300305T080000 + DURATION:PT4H", "DTSTART:20300305T100000 + DURATION:PT1H", "DTSTART:20300305T140000 + DURATION:PT1H",
		"DTSTART:20300305 + TRANSP:TRANSPARENT")).do(args{Action: "free", Start: "2030-03-05 09:00", End: "2030-03-05 17:00"})
	if !strings.HasSuffix(got, ".\nfree Tue 2030-03-05 12:00 to 14:00\nfree Tue 2030-03-05 15:00 to 17:00") {
		t.Error(got)
	}
}

func TestAnAddressIsReadOnlyAndSecret(t *testing.T) {
	d := feed(t, ics("DTSTART:20300305"))
	if _, err := d.try(args{Action: "cancel", ID: d.idOn("2030-03-05")}); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Error(err)
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	d.Calendars[0].URL = gone.URL + "/private-key"
	if got := d.do(args{Action: "free", Start: "2030-03-05"}); !strings.Contains(got, "Warning") || strings.Contains(got, "private-key") {
		t.Error(got)
	}
	if offered := d.Tools("main", nil); offered != nil {
		t.Error("the tool is offered without a grant")
	}
}

func TestASeriesAndItsOccurrencesChange(t *testing.T) {
	d, _ := account(t)
	d.do(args{Action: "create", Title: "Choir; bass", Start: "2030-03-19 18:00", End: "2030-03-19 19:00", Repeat: "FREQ=WEEKLY;COUNT=4"})
	d.do(args{Action: "move", Series: true, ID: d.idOn("2030-04-02"), Start: "2030-04-02 20:00", End: "2030-04-02 20:30"})
	d.do(args{Action: "cancel", ID: d.idOn("2030-03-26")})
	d.do(args{Action: "move", ID: d.idOn("2030-04-02"), Start: "2030-04-03 09:00", End: "2030-04-03 10:00", Zone: "Europe/London"})
	d.do(args{Action: "move", Series: true, ID: d.idOn("2030-03-19"), Start: "2030-03-21 08:00", End: "2030-03-21 09:00"})
	d.want("Thu 03-21 08:00 to 09:00 | Choir; bass", "Wed 04-03 10:00 to 11:00 | Choir; bass", "Thu 04-11 08:00 to 09:00 | Choir; bass")
	d.do(args{Action: "move", Series: true, ID: d.idOn("2030-04-11"), Start: "2030-04-09 20:00", End: "2030-04-09 20:30"})
	d.want("Tue 03-19 20:00 to 20:30 | Choir; bass", "Wed 04-03 10:00 to 11:00 | Choir; bass", "Tue 04-09 20:00 to 20:30 | Choir; bass")
	d.do(args{Action: "cancel", ID: d.idOn("2030-04-03")})
	d.want("Tue 03-19 20:00 to 20:30 | Choir; bass", "Tue 04-09 20:00 to 20:30 | Choir; bass")
	d.do(args{Action: "cancel", Series: true, ID: d.idOn("2030-04-09")})

	d.do(args{Action: "create", Title: "Bins", Start: "2030-03-24", Repeat: "FREQ=WEEKLY;COUNT=3"})
	d.do(args{Action: "move", ID: d.idOn("2030-03-31"), Start: "2030-04-01", End: "2030-04-02"})
	d.do(args{Action: "cancel", ID: d.idOn("2030-03-24")})
	for _, bad := range []args{
		{Action: "create", Title: "X", Start: "tomorrow"},
		{Action: "create", Title: "X", Start: "2030-03-05 10:00", End: "2030-03-05 09:00"},
		{Action: "create", Title: "X", Start: "2030-03-05", Repeat: "weekly"},
		{Action: "move", ID: d.idOn("2030-04-01"), Start: "2030-04-08", Series: true},
		{Action: "cancel"},
	} {
		if _, err := d.try(bad); err == nil {
			t.Errorf("%+v was done", bad)
		}
	}
	d.want("Mon 04-01 all day to Tue 04-02 all day | Bins", "Sun 04-07 all day | Bins")
}

func TestANewerChangeIsKept(t *testing.T) {
	d, server := account(t)
	for _, action := range []string{"move", "cancel"} {
		server.Do("PUT", "a.ics", ics("SUMMARY:Dentist + DTSTART:20300305T090000Z + DURATION:PT1H"))
		a := args{Action: action, ID: d.idOn("2030-03-05"), Start: "2030-03-06 09:00", End: "2030-03-06 10:00"}
		p, err := d.plan(t.Context(), turn.Call{}, a)
		if err != nil {
			t.Fatal(err)
		}
		server.Do("PUT", "a.ics", ics("SUMMARY:Dentist + DTSTART:20300305T130000Z + DURATION:PT1H"))
		if _, stale := d.try(a); stale == nil || p.file.save(t.Context()) == nil {
			t.Errorf("%s was done to an older copy", action)
		}
		d.want("Tue 03-05 14:00 to 15:00 | Dentist")
	}
}

func TestOnlyWhatReachesOthersWaitsForTheOwner(t *testing.T) {
	d, server := account(t)
	w := assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 {
			return modeltest.Say("Result: " + results[0])
		}
		var a modeltest.Args
		_, fields, _ := strings.Cut(r.Input(), "{")
		if err := json.Unmarshal([]byte("{"+fields), &a); err != nil {
			t.Error(err)
		}
		return modeltest.Use("calendar", a)
	})
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		return []assistant.Feature{approvals.Feature(), {Tools: func(_ context.Context, s *tools.Scope) []turn.Tool { return d.Tools(s.Mindset.ID, a.Secrets) }}}
	}
	w.Start()
	w.Main.Say(`{"action":"create","title":"Alone","start":"2030-03-04"}`)
	w.Main.Hear("Result: Done")
	server.Do("PUT", "a.ics", ics("SUMMARY:Party + DTSTART;VALUE=DATE:20300305 + ATTENDEE:mailto:ann@example.com"))
	w.Main.Say(`{"action":"move","start":"2030-03-06","id":"` + d.idOn("2030-03-05") + `"}`)
	question := w.Main.Hear("to Wed 2030-03-06 all day\nReaches: ann@example.com")
	d.want("Mon 03-04 all day | Alone", "Tue 03-05 all day | Party")
	question.Press("Approve once")
	w.Main.Hear("Result: Done: move")
	w.Main.Say(`{"action":"cancel","id":"` + d.idOn("2030-03-06") + `"}`)
	w.Main.Hear("cancel only Wed")
	d.want("Mon 03-04 all day | Alone", "Wed 03-06 all day | Party")
}

func TestASeriesMovesToOtherDays(t *testing.T) {
	d, server := account(t)
	const timed = "DTSTART:20300305T090000Z + DURATION:PT1H + RRULE:"
	for _, test := range [][]string{ // the event, its new start and end, and the result
		{timed + "FREQ=WEEKLY;BYDAY=TU;UNTIL=20300319T090000Z + EXDATE;VALUE=DATE:20300312", "2030-03-07 15:00", "2030-03-07 16:00", "Thu 03-07 15:00 to 16:00 | X", "Thu 03-21 15:00 to 16:00 | X"},
		{timed + "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;COUNT=3", "2030-03-06 10:00", "2030-03-06 11:00", "Wed 03-06 10:00 to 11:00 | X", "Mon 03-11 10:00 to 11:00 | X", "Wed 03-20 10:00 to 11:00 | X"},
		{"DTSTART;VALUE=DATE:20300305 + RRULE:FREQ=MONTHLY;BYMONTHDAY=5", "2030-03-02", "2030-03-02", "Sat 03-02 all day | X", "Tue 04-02 all day | X"},
		{"DTSTART;VALUE=DATE:20300305 + RRULE:FREQ=WEEKLY;UNTIL=20300312", "2030-03-31", "2030-03-31", "Sun 03-31 all day | X", "Sun 04-07 all day | X"},
	} {
		server.Do("PUT", "a.ics", ics("SUMMARY:X + "+test[0]))
		d.do(args{Action: "move", Series: true, ID: d.idOn("2030-03-05"), Start: test[1], End: test[2]})
		d.want(test[3:]...)
	}
	server.Do("PUT", "a.ics", ics("SUMMARY:X + DTSTART;VALUE=DATE:20300305 + RRULE:FREQ=MONTHLY;BYDAY=1TU"))
	if _, err := d.try(args{Action: "move", Series: true, ID: d.idOn("2030-03-05"), Start: "2030-03-06"}); err == nil {
		t.Error("a series left its rule behind")
	}
	d.want("Tue 03-05 all day | X", "Tue 04-02 all day | X")
}

func TestOnlyWhatTheOwnerDeclinedIsFree(t *testing.T) {
	const no = " + DURATION:PT1H + ATTENDEE;PARTSTAT=DECLINED"
	d := feed(t, ics("DTSTART:20300305T090000"+no+":MAILTO:Kim@example.com", "DTSTART:20300305T100000"+no+";EMAIL=kim@example.com:/1/principal/",
		"DTSTART:20300305T110000"+no+":mailto:ann@example.com + ATTENDEE;PARTSTAT=ACCEPTED:mailto:kim@example.com"))
	if got := d.do(args{Action: "free", Start: "2030-03-05 09:00", End: "2030-03-05 12:00"}); !strings.HasSuffix(got, ".\nfree Tue 2030-03-05 09:00 to 11:00") {
		t.Error(got)
	}
	if got := d.do(args{Action: "list", Start: "2030-03-05"}); strings.Count(got, "| declined") != 2 {
		t.Error(got)
	}
}

func TestCalendarsWithOneNameAreBothFound(t *testing.T) {
	d, server := account(t)
	server.Do("MKCALENDAR", "../other/", `<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav"><set xmlns="DAV:"><prop><displayname>diary</displayname></prop></set></mkcalendar>`)
	found, err := Find(t.Context(), d.HTTP, Calendar{Name: "home", URL: server.URL, User: radicale.User, Password: radicale.Password})
	if err != nil || len(found) != 2 || found[0].Name != "home-diary" || found[1].Name != "home-diary-2" {
		t.Error(found, err)
	}
}

func TestASeriesIsMadeInTheMachinesZone(t *testing.T) {
	if link, _ := os.Readlink("/etc/localtime"); !strings.Contains(link, "zoneinfo/") {
		t.Skip("this machine does not name its zone")
	}
	d, _ := account(t)
	d.Zone = time.Local
	d.do(args{Action: "create", Title: "Yoga", Start: "2030-03-04 18:00", End: "2030-03-04 19:00", Repeat: "FREQ=WEEKLY"})
	if got := d.do(args{Action: "list", Start: "2030-04-08"}); !strings.Contains(got, "18:00 to 19:00 | Yoga") {
		t.Error(got)
	}
}

// BenchmarkWeek lists a week of an iCalendar address, which brings its whole past:
// three events a day, and one in fifty a weekly series that never ends.
func BenchmarkWeek(b *testing.B) {
	for name, zone := range map[string]string{"iana": "Europe/Berlin", "outlook": "Pacific Standard Time", "unknown": "Mars"} {
		for _, events := range []int{1000, 10_000} {
			var file strings.Builder
			file.WriteString("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n" + pacific)
			for i := range events {
				start := time.Date(2030, 3, 10, 9, 0, 0, 0, time.UTC).Add(time.Duration(-8*i) * time.Hour)
				fmt.Fprintf(&file, "BEGIN:VEVENT\nUID:%d\nSUMMARY:Meeting\nDTSTART;TZID=%s:%s\nDURATION:PT1H\n", i, zone, start.Format(localFormat))
				if i%50 == 0 {
					file.WriteString("RRULE:FREQ=WEEKLY\n")
				}
				file.WriteString("END:VEVENT\n")
			}
			d := feed(b, file.String()+"END:VCALENDAR\n")
			b.Run(fmt.Sprint(name, "/events=", events), func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					if got := d.do(args{Action: "list", Start: "2030-03-04", End: "2030-03-10"}); !strings.Contains(got, "Meeting") {
						b.Fatal(got)
					}
				}
			})
		}
	}
}
