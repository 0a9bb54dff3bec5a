package schedules_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/calendar"
	"justin/internal/feature/schedules"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/mindsets"
	"justin/scheduler"
)

// slowFeed is a calendar with one daily event.
type slowFeed struct{}

func (slowFeed) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(10 * time.Second)
	const file = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Physio ```\nDTSTART:19990101T090000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n"
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(file))}, nil
}

func TestTheDigestHasTheDaysEventsWhichATeamDoesNotSee(t *testing.T) {
	for _, team := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			w := &world{World: assistanttest.New(t, modeltest.Sequence()), t: t}
			w.Features = func(a *assistant.Assistant) []assistant.Feature {
				jobs := schedules.New(a, a.Journal, a.Tracker, a.Scheduler, a.Accounts)
				jobs.Calendars = func() calendar.Set {
					return calendar.Set{Calendars: []calendar.Calendar{{URL: "https://feed.test"}}, Zone: time.UTC, HTTP: &http.Client{Transport: slowFeed{}}}
				}
				return []assistant.Feature{jobs.Feature(func() []schedules.Job {
					return []schedules.Job{{Name: "digest", Mindset: "main", Action: schedules.Digest, Rule: scheduler.Rule{Cron: "0 8 * * *", Zone: "UTC"}}}
				})}
			}
			there, elsewhere := w.Main, w.notices()
			if team {
				w.Adjust = func(s *assistant.Settings) {
					s.Member = func(journal.Person) (mindsets.Mindset, error) { return mindsets.Mindset{}, nil }
				}
				there, elsewhere = elsewhere, there
			}
			w.Start()
			w.pass(2 * day)
			there.Hear("```\n09:00 to 10:00 | Physio '''\n```")
			w.want("agendas", len(there.Messages()), 2)
			w.want("messages elsewhere", len(elsewhere.Messages()), 0)
			w.want("calls", w.calls(), 0)
		})
	}
}
