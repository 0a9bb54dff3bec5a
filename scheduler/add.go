package scheduler

import (
	"cmp"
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

// Spec asks for a reminder, in the words of the remind tool. It has one of In, At,
// Cron and Every, or Every with its first time in At or In.
type Spec struct {
	Text  string
	In    string // "90m", "80d", "2 weeks"
	At    string // "2030-01-31 09:00", RFC 3339, or the next "09:00"
	Cron  string // five fields, "@daily" or "@every 90m"
	Every string // as In
	Zone  string
	Work  bool
	Task  Task // which counts as work
	State State
}

// Add sets a reminder in a turn's conversation, for the turn's person. An error
// says what to ask for instead, and nothing has been stored.
func (s *Scheduler) Add(tx *journal.Tx, turn journal.Turn, spec Spec) (Reminder, error) {
	r, err := s.Draft(tx, turn, spec)
	if err != nil {
		return Reminder{}, err
	}
	if r.Work {
		tx.Exec("INSERT INTO reminder_allowances VALUES (?, 1) ON CONFLICT DO UPDATE SET used = used + 1", r.request)
	}
	return s.store(tx, r), nil
}

// Draft returns what [Scheduler.Add] would set, or its error, and stores nothing.
func (s *Scheduler) Draft(tx *journal.Tx, turn journal.Turn, spec Spec) (Reminder, error) {
	settings := s.settings()
	rule, err := spec.rule(tx.Now(), settings.Zone)
	if err != nil {
		return Reminder{}, err
	}
	r := Reminder{
		Conversation: turn.Conversation.ID, Person: turn.Person, request: turn.Request,
		Text: strings.TrimSpace(spec.Text), Work: spec.Work || spec.Task != Task{}, Task: spec.Task, State: spec.State,
		Rule: rule, Next: rule.first(tx.Now()),
	}
	if r.Work && journal.Get[int](tx, "SELECT used FROM reminder_allowances WHERE request = ?", r.request) >= settings.WorkPerRequest {
		err = fmt.Errorf("this request has set its %d work reminders; "+
			"tell the person where things stand, as their next message allows more", settings.WorkPerRequest)
	}
	return r, cmp.Or(s.permit(tx, r), r.check(tx), err)
}

func (spec Spec) rule(now time.Time, zone *time.Location) (rule Rule, err error) {
	if name := strings.TrimSpace(spec.Zone); name != "" {
		if zone, err = loadZone(name); err != nil {
			return rule, err
		}
	}
	rule.Zone = zone.String()
	in, at, expr, every := strings.TrimSpace(spec.In), strings.TrimSpace(spec.At), strings.TrimSpace(spec.Cron), strings.TrimSpace(spec.Every)
	now = now.In(zone)
	switch {
	case spec.Task.Keep:
		return Rule{At: now, Zone: rule.Zone}, nil
	case !exactlyOne(in != "", at != "", expr != "", every != "" && in+at == "") || expr != "" && every != "":
		return rule, errors.New("give exactly one of in, at and cron; or every, with its first time in at")
	case expr != "":
		rule.Cron = expr
		if rule, err = rule.normalised(); err != nil || rule.Cron == "" {
			return rule, err
		}
		return rule, vetCron(expr, rule.calendar())
	}
	gap, err := parseDelay("every", every)
	if err != nil {
		return rule, err
	}
	wait, err := parseDelay("in", in)
	if rule.At = cmp.Or(wait, gap).after(now); at != "" {
		rule.At, err = parseMoment(at, now)
	}
	switch {
	case err != nil:
		return rule, err
	case !rule.At.After(now):
		return rule, fmt.Errorf("%s is not in the future; it is now %s", rule.format(rule.At), rule.format(now))
	case every == "":
		return rule, nil
	}
	return rule.repeating(gap)
}

// repeating turns a one-off into the first slot of a series.
func (r Rule) repeating(gap delay) (Rule, error) {
	r.From, r.At = r.At.UTC().Truncate(time.Microsecond), time.Time{}
	switch {
	case gap.Months > 0 && (gap.Days > 0 || gap.rest > 0):
		return r, errors.New("every takes whole months, or else a shorter unit")
	case gap.rest > 0:
		r.Every = time.Duration(gap.Days)*day + gap.rest
	default:
		r.Step = gap.Step
	}
	return r.normalised()
}

// Change gives a reminder the text or the schedule that a spec has, and keeps
// its number. It is allowed as [Scheduler.Cancel] is, but work is done with the
// authority of whoever set it, so only they can change that.
func (s *Scheduler) Change(tx *journal.Tx, turn journal.Turn, id ID, spec Spec) (Reminder, error) {
	r, err := controlled(tx, turn.Conversation.Audience, turn.Person, id)
	switch {
	case err != nil:
		return r, err
	case r.Task.Keep:
		return r, errors.New("a kept command cannot be changed; cancel it and keep another")
	case spec.Work && !r.Work:
		return r, errors.New("a reminder cannot become work; cancel it and set another")
	case r.Work && (r.Person != turn.Person || tx.Conversation(r.Conversation).Mindset != turn.Conversation.Mindset):
		return r, fmt.Errorf("reminder %d is work for another person or mindset; cancel it and set another", id)
	case r.Rule.Repeats() && spec.In+spec.At != "" && spec.Every == "":
		return r, fmt.Errorf("reminder %d repeats %s; give cron, or every with at. For a single time, set another", id, r.words())
	}
	r.Text = cmp.Or(strings.TrimSpace(spec.Text), r.Text)
	if spec.In+spec.At+spec.Cron+spec.Every+spec.Zone != "" {
		if r.Rule, err = spec.rule(tx.Now(), r.Rule.zone()); err != nil {
			return r, err
		}
		if r.Rule.Step != (Step{}) && spec.In+spec.At == "" {
			r.Rule.From = r.Next.UTC() // a new gap alone keeps the day and the time
		}
		r.Next, r.Paused = r.Rule.first(tx.Now()), false
	}
	if err := cmp.Or(s.permit(tx, r), r.check(tx)); err != nil {
		return r, err
	}
	return s.store(tx, r), nil
}

func (s *Scheduler) permit(tx *journal.Tx, r Reminder) error {
	if r.Work && r.Rule.Repeats() && s.settings().OnlyAdmins && !tx.Person(r.Person).Admin() {
		return errors.New("only the owner or an admin may set work that repeats (limits.repeatingWork in justin.yaml); a plain reminder is allowed")
	}
	return nil
}

func (r Reminder) check(tx *journal.Tx) error {
	switch {
	case r.Text == "":
		return errors.New("text is empty; say what the reminder is about")
	case utf8.RuneCountInString(r.Text) > longestText:
		return fmt.Errorf("text is longer than %d characters; keep the details in a file and name it", longestText)
	case r.Next.IsZero():
		return fmt.Errorf("cron %q never fires; check its day and month", r.Rule.Cron)
	case r.Task != Task{} && !r.Task.Keep && !r.Rule.Repeats():
		return errors.New("a command or a ticket needs every or cron")
	case r.Task.Command != "":
		return r.checkCommand(tx)
	case !r.Rule.Repeats():
		return nil
	}
	kind, most, mostPerHour := "plain", mostRepeatingPlain, mostPlainPerHour
	if r.Work {
		kind, most, mostPerHour = "work", mostRepeatingWork, mostWorkPerHour
	}
	if r.Rule.perHour() > float64(mostPerHour) {
		return fmt.Errorf("%s is too frequent; a %s reminder may fire at most %d times an hour", r.words(), kind, mostPerHour)
	}
	others := "SELECT count(*) FROM reminders WHERE repeats AND person = ? AND work = ? AND id != ? AND NOT " + hasCommand
	if journal.Get[int](tx, others, r.Person, r.Work, r.ID) >= most {
		return fmt.Errorf("this person already has %d repeating %s reminders; cancel one first", most, kind)
	}
	return nil
}
