// Package schedules acts on what the configuration schedules: heartbeats, jobs
// and the digest.
//
// Each has a conversation of its own at its destination, begun afresh for every
// slot, so a slot costs the same on its thousandth day as on its first. The
// people's conversation there learns only what it last posted, so that they can
// answer it. A slot with nothing to do calls no model, and one with nothing to
// say posts nothing.
package schedules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/feature/calendar"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/workers"
	"justin/mindsets"
	"justin/scheduler"
)

// Action is what a job does.
type Action string

// The actions.
const (
	Post      Action = "post"      // send the text as it is
	Work      Action = "work"      // start a turn with the text
	Ticket    Action = "ticket"    // open a ticket with the text as its brief
	Heartbeat Action = "heartbeat" // start a turn with HEARTBEAT.md, and the text if there is one
	Digest    Action = "digest"    // send the overview of tickets
)

// Job is something that happens on a schedule, with the owner's authority.
type Job struct {
	Name    string // unique and lasting, in words for people: "job backups"
	Rule    scheduler.Rule
	Mindset journal.MindsetID
	Action  Action
	Title   string // of a ticket
	Text    string
	Command string // if set, the job acts only when its result changes
	To      Destination
	Silent  bool // a heartbeat's answers are sent nowhere
	// Model and Effort, if set, take the place of the mindset's.
	Model  model.Ref
	Effort model.Effort
}

// Assistant is what the jobs need of the assistant.
type Assistant interface {
	Settings() *assistant.Settings
	Viewer(m mindsets.Mindset, from journal.Conversation) forum.Viewer
	BoardPlace(id journal.MindsetID) (place chat.Place, known bool)
	AccountsFor(id journal.MindsetID) []accounts.State
}

// Jobs are the jobs in the configuration.
type Jobs struct {
	assistant Assistant
	journal   *journal.Journal
	tracker   *forum.Tracker
	scheduler *scheduler.Scheduler
	declared  atomic.Pointer[map[string]Job]
	dms       dmFinder
	agendas   sync.Map // of the latest digest's slot to its events, which are fetched outside its transaction
	// Calendars are those whose events the digest has.
	Calendars func() calendar.Set
}

// New returns an empty set of jobs.
func New(a Assistant, store *journal.Journal, t *forum.Tracker, s *scheduler.Scheduler, m *accounts.Manager) *Jobs {
	j := &Jobs{assistant: a, journal: store, tracker: t, scheduler: s, dms: dmFinder{manager: m}}
	j.dms.pool = workers.New(func() int { return 1 }, j.dms.lookUp)
	j.declared.Store(&map[string]Job{})
	return j
}

// Feature runs the jobs that next returns whenever settings are prepared.
func (j *Jobs) Feature(next func() []Job) assistant.Feature {
	var current atomic.Pointer[[]Job]
	return assistant.Feature{Fire: j.fire, Ending: j.ending, Run: j.dms.pool.Run,
		Prepare: func(s *assistant.Settings) (func(), error) {
			jobs := next()
			s.Destinations = map[chat.Account][]string{}
			for _, job := range jobs {
				s.Destinations[job.To.Account] = append(s.Destinations[job.To.Account], job.To.Chat)
			}
			return func() { current.Store(&jobs) }, nil
		},
		Reconcile: func() error { return j.declare(*current.Load()) },
	}
}

func (j *Jobs) declare(jobs []Job) error {
	byName, rules := map[string]Job{}, make([]scheduler.Job, len(jobs))
	for i, job := range jobs {
		byName[job.Name], rules[i] = job, scheduler.Job{Key: job.Name, Rule: job.Rule}
		if job.Command != "" {
			rules[i].Task = scheduler.Task{Mindset: job.Mindset, Command: job.Command}
		}
	}
	return j.journal.Write(func(tx *journal.Tx) error {
		err := j.scheduler.Declare(tx, rules)
		if err == nil {
			j.declared.Store(&byName) // not after the commit, when a slot could get in first
		}
		return err
	})
}

func (j *Jobs) fire(tx *journal.Tx, name string, slot scheduler.Slot) (done bool) {
	job, declared := (*j.declared.Load())[name]
	if r := slot.Reminder; name == "" {
		job = Job{Name: r.Name(), Action: Ticket, Mindset: r.Task.Mindset, Title: r.Text, Text: r.Text}
	} else if !declared {
		return true
	}
	err := tx.Try(func() error { return j.act(tx, job, slot) })
	// What has only just been configured may be found in a moment.
	if errors.Is(err, errNotYet) || errors.Is(err, errNotFound) && slot.Late == "" {
		return false
	}
	if err != nil {
		tx.Warn(journal.Owner, fmt.Sprintf("The %s cannot run: %v. Mend it in justin.yaml.", job.Name, err))
	}
	return true
}

func (j *Jobs) act(tx *journal.Tx, job Job, slot scheduler.Slot) error {
	text := job.Text
	switch job.Action {
	case Ticket:
		return j.openTicket(tx, job, slot)
	case Heartbeat:
		text = j.checklist(tx, job)
	case Digest:
		if err := j.postAgenda(tx, job, slot); err != nil {
			return err
		}
		text = j.digest(tx, job)
	case Work:
		text = fmt.Sprintf("The %s is due. Only your last message is posted; %s posts nothing. Do this now:\n%s", job.Name, silence, text)
	}
	if text == "" {
		return nil
	}
	c, err := j.conversation(tx, job)
	switch {
	case err != nil:
		return err
	case job.Action == Post || job.Action == Digest:
		tx.Say(journal.Output{Conversation: c.ID, Key: slot.Source, Text: slot.WithLateNote(text)})
		copyPost(tx, c, text)
	default:
		if !tx.Busy(c.ID) {
			tx.Forget(c.ID)
		}
		tx.SetModel(c.ID, job.Model, job.Effort)
		slot.Start(tx, c.ID, journal.Owner, text)
	}
	return nil
}

// openTicket opens a ticket that reports to nobody, unless the last is still being worked on.
// One that was set from chat also waits until a person has closed the last.
func (j *Jobs) openTicket(tx *journal.Tx, job Job, slot scheduler.Slot) error {
	last := forum.Get(tx, latest[forum.Number](tx, job.Name, "ticket"))
	unread := slot.Reminder.Key == "" && last.Exists() && !last.Status.Closed()
	if last.Status == chat.Todo || last.Status == chat.InProgress || unread {
		if slot.News != "" {
			return errNotYet // a later run brings it again
		}
		return nil
	}
	opener := journal.Turn{Person: cmp.Or(slot.Reminder.Person, journal.Owner), Conversation: journal.Conversation{Mindset: journal.MindsetID("The " + job.Name)}}
	draft := forum.Draft{Mindset: job.Mindset, Title: job.Title, Brief: slot.WithLateNote(job.Text)}
	t, err := j.tracker.Open(tx, opener, forum.Viewer{}, draft)
	if err != nil {
		return err
	}
	tx.SetModel(t.Conversation, job.Model, job.Effort)
	setLatest(tx, job.Name, "ticket", t.Number)
	if nowhere := (Destination{Account: job.To.Account}); job.To == nowhere {
		return nil
	}
	c, err := j.conversation(tx, job)
	if err == nil {
		link := journal.Link{Label: t.String(), To: t.Conversation}
		tx.Say(journal.Output{Conversation: c.ID, Key: slot.Source, Extras: journal.Extras{Links: []journal.Link{link}}})
	}
	if errors.Is(err, errNotYet) {
		return err
	}
	return nil // the ticket is the point, and stands without its announcement
}

// conversation returns a job's own conversation, at today's destination.
func (j *Jobs) conversation(tx *journal.Tx, job Job) (journal.Conversation, error) {
	place, audience, err := j.resolve(tx, job)
	if err != nil {
		return journal.Conversation{}, err
	}
	c := tx.Conversation(latest[journal.ConversationID](tx, job.Name, "conversation"))
	if c.Gone || c.Address != place.Address || c.Mindset != job.Mindset || c.Audience != audience {
		c = tx.AddConversation(journal.Conversation{
			Address: place.Address, Kind: place.Kind, Name: place.Name, Mindset: job.Mindset, Audience: audience, Job: job.Name,
		})
		setLatest(tx, job.Name, "conversation", c.ID)
	}
	return c, nil
}

func (j *Jobs) ending(tx *journal.Tx, turn journal.Turn, end *journal.Ending) {
	c := turn.Conversation
	if c.Job == "" {
		return
	}
	if turn.Cause == journal.Job {
		job := (*j.declared.Load())[c.Job]
		dropUnsentText(end, job.Silent)
	}
	if end.Said != "" && end.Reply.Text != "" {
		copyPost(tx, c, end.Said)
	}
}

// copyLimit bounds what a job adds to the transcript of the place where it posts.
const copyLimit = 4000

// copyPost lets the next turn in a job's destination see its latest post, and no earlier one.
func copyPost(tx *journal.Tx, from journal.Conversation, text string) {
	tx.Take(lastCopy(tx, from.Job), 0)
	there := intake.ConversationAt(tx, chat.Place{Address: from.Address, Kind: from.Kind, Name: from.Name}, from.Mindset, from.Audience)
	id := tx.Enqueue(journal.Input{Conversation: there.ID, Kind: journal.Aside, Person: journal.Owner,
		Text: fmt.Sprintf("The %s posted this:\n%s", from.Job, clip.Middle(text, copyLimit))})
	setLatest(tx, from.Job, "echo", id)
}

func lastCopy(tx *journal.Tx, job string) journal.Input {
	return tx.Input(latest[journal.InputID](tx, job, "echo"))
}

const markScope = "standing"

// setLatest stores the ID of a job's latest ticket, conversation or copied post.
func setLatest[ID ~int64](tx *journal.Tx, job, what string, id ID) {
	journal.SetRecord(tx, markScope, what+"/"+job, id)
}

func latest[ID ~int64](tx *journal.Tx, job, what string) ID {
	return journal.GetRecord[ID](tx, markScope, what+"/"+job)
}

// digest returns the overview of tickets, or "" if nothing is open or has been closed in the last day.
func (j *Jobs) digest(tx *journal.Tx, job Job) string {
	m, _ := j.assistant.Settings().Roster.Get(job.Mindset)
	viewer := j.assistant.Viewer(m, journal.Conversation{}) // as if in the open, since it may be posted there
	news := forum.Filter{Viewer: viewer, ClosedWithin: 24 * time.Hour}
	if !slices.ContainsFunc(chat.Statuses, func(status chat.Status) bool { return forum.Count(tx, status, news) > 0 }) {
		return ""
	}
	return "The board today.\n\n" + viewer.Digest(tx)
}

// postAgenda posts the day's events, in the owner's DM if others read the digest. No model is given a copy.
func (j *Jobs) postAgenda(tx *journal.Tx, job Job, slot scheduler.Slot) error {
	if j.Calendars == nil || len(j.Calendars().Calendars) == 0 {
		return nil
	}
	stored, asked := j.agendas.Load(slot.Source)
	if now := tx.Now(); !asked {
		j.agendas.Clear()
		j.agendas.Store(slot.Source, nil)
		go func() { j.agendas.Store(slot.Source, j.Calendars().Agenda(context.Background(), now)) }()
	}
	text, fetched := stored.(string)
	if !fetched {
		return errNotYet
	} else if text == "" {
		return nil
	}
	c, err := j.conversation(tx, job)
	if err == nil && c.Audience != journal.Owner && (c.Audience != journal.Everyone || j.assistant.Settings().Member != nil) {
		c, err = j.conversation(tx, Job{Name: "agenda", Mindset: job.Mindset, To: Destination{Owner: true}})
	}
	if err == nil { // fenced, as strangers write titles
		tx.Say(journal.Output{Conversation: c.ID, Key: slot.Source + "/agenda", Text: "Your calendar today:\n```\n" + strings.ReplaceAll(text, "`", "'") + "\n```"})
	}
	return err
}
