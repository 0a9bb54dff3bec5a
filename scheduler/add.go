package scheduler

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"justin/internal/journal"
)

const (
	longestText = 8000 // characters
	// Each slot of a repeating job is a new request with fresh limits, so
	// these are what stop a job from multiplying itself. They are per person.
	mostRepeatingWork  = 25
	mostRepeatingPlain = 200
	// How often one repeating reminder may fire.
	mostWorkPerHour  = 12
	mostPlainPerHour = 60
)

// Spec asks for a reminder, in the words of the remind tool. It has exactly one
// of In, At and Cron.
type Spec struct {
	Text string `json:"text"`
	In   string `json:"in"`   // "90m", "80d", "2 weeks"
	At   string `json:"at"`   // "2030-01-31 09:00", RFC 3339, or the next "09:00"
	Cron string `json:"cron"` // five fields, "@daily" or "@every 90m"
	Zone string `json:"tz"`
	Work bool   `json:"work"`
}

// Add sets a reminder in a turn's conversation, for the turn's person. An error
// says what to ask for instead, and nothing has been stored.
func (s *Scheduler) Add(tx *journal.Tx, turn journal.Turn, spec Spec) (Reminder, error) {
	settings := s.settings()
	rule, err := spec.rule(tx.Now(), settings.Zone)
	if err != nil {
		return Reminder{}, err
	}
	r := Reminder{
		Conversation: turn.Conversation.ID, Person: turn.Person, request: turn.Request,
		Text: strings.TrimSpace(spec.Text), Work: spec.Work, Rule: rule, Next: rule.first(tx.Now()),
	}
	if err := r.check(tx); err != nil {
		return Reminder{}, err
	}
	if r.Work {
		used := journal.Get[int](tx, "SELECT used FROM reminder_allowances WHERE request = ?", r.request)
		if used >= settings.WorkPerRequest {
			return Reminder{}, fmt.Errorf("this request has set its %d work reminders; "+
				"tell the person where things stand, as their next message allows more", settings.WorkPerRequest)
		}
		tx.Exec("REPLACE INTO reminder_allowances VALUES (?, ?)", r.request, used+1)
	}
	return s.store(tx, r), nil
}

func (spec Spec) rule(now time.Time, zone *time.Location) (rule Rule, err error) {
	if name := strings.TrimSpace(spec.Zone); name != "" {
		if zone, err = loadZone(name); err != nil {
			return rule, err
		}
	}
	rule.Zone = zone.String()
	in, at, expr := strings.TrimSpace(spec.In), strings.TrimSpace(spec.At), strings.TrimSpace(spec.Cron)
	switch {
	case in != "" && at == "" && expr == "":
		rule.At, err = parseDelay(in, now.In(zone))
	case in == "" && at != "" && expr == "":
		rule.At, err = parseMoment(at, now.In(zone))
	case in == "" && at == "" && expr != "":
		rule.Cron = expr
		return rule.normalised()
	default:
		err = errors.New("give exactly one of in, at and cron")
	}
	if err == nil && !rule.At.After(now) {
		err = fmt.Errorf("%s is not in the future; it is now %s", rule.format(rule.At), rule.format(now))
	}
	return rule, err
}

func (r Reminder) check(tx *journal.Tx) error {
	switch {
	case r.Text == "":
		return errors.New("text is empty; say what the reminder is about")
	case utf8.RuneCountInString(r.Text) > longestText:
		return fmt.Errorf("text is longer than %d characters; keep the details in a file and name it", longestText)
	case r.Next.IsZero():
		return fmt.Errorf("cron %q never fires; check its day and month", r.Rule.Cron)
	case !r.Rule.Repeats():
		return nil
	}
	kind, most, mostPerHour := "plain", mostRepeatingPlain, mostPlainPerHour
	if r.Work {
		kind, most, mostPerHour = "work", mostRepeatingWork, mostWorkPerHour
	}
	if r.Rule.perHour() > float64(mostPerHour) {
		return fmt.Errorf("cron %q is too frequent; a %s reminder may fire at most %d times an hour", r.Rule.pattern(), kind, mostPerHour)
	}
	if journal.Get[int](tx, "SELECT count(*) FROM reminders WHERE repeats AND person = ? AND work = ?", r.Person, r.Work) >= most {
		return fmt.Errorf("this person already has %d repeating %s reminders; cancel one first", most, kind)
	}
	return nil
}
