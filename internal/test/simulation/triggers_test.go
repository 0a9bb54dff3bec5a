package simulation_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"justin/internal/assistant"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// outside is a sender that repeats each event until it has been acknowledged, and sometimes after.
type outside struct {
	triggers *triggers.Service
	events   []*event
}

type event struct {
	word, body string
	stored     bool
}

func (d *day) addTrigger() {
	d.Script(func(r modeltest.Request) modeltest.Reply {
		if !d.faults && r.Asked("The trigger ops") { // which keeps a day short that is played so often
			return modeltest.Say("Seen.")
		}
		return d.think(r)
	})
	others := d.Features
	d.Features = func(a *assistant.Assistant) []assistant.Feature {
		d.triggers = &triggers.Service{Journal: a.Journal, Tracker: a.Tracker, Redact: a.Secrets.Redact}
		return append(others(a), d.triggers.Feature(func() triggers.Settings {
			return triggers.Settings{Zone: time.UTC, Triggers: map[triggers.Name]triggers.Trigger{"ops": {Name: "ops", Mindset: "sysadmin", PerDay: 50, Secret: "s"}}}
		}))
	}
}

// raiseEvent begins each day with one event, and now and then adds one or a storm.
func (d *day) raiseEvent() {
	dice, _ := d.diceFor("event")
	n, subject := pick(dice, 1, 1, 1, 7), pick(dice, "", "disk", "site")
	if len(d.events) == 0 {
		n = 1
	} else if !d.faults || dice.IntN(12) > 0 {
		n = 0 // a day without faults is played again for each of its commits
	}
	for range n {
		word := fmt.Sprintf("e%dx", len(d.events))
		d.events = append(d.events, &event{word: word, body: fmt.Sprintf(`{"id": %q, "title": "Alarm", "word": %q}`, subject, word)})
	}
	d.postEvent(pick(dice, d.events...))
	d.postEvents()
}

func (d *day) postEvents() {
	for _, e := range d.events {
		if !e.stored {
			d.postEvent(e)
		}
	}
}

func (d *day) postEvent(e *event) {
	request, answer := httptest.NewRequest(http.MethodPost, triggers.Path+"ops", strings.NewReader(e.body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer s")
	request.Header.Set("Idempotency-Key", e.word)
	d.triggers.ServeHTTP(answer, request)
	e.stored = e.stored || answer.Code == http.StatusAccepted && d.Running() // a process that dies gives no answer
}

func (e *event) inputs(tx *journal.Tx) []journal.PersonID {
	return journal.Column[journal.PersonID](tx, "SELECT person FROM inbox WHERE instr(text, ?)", `"`+e.word+`"`)
}

func (d *day) eventsPassedOn() bool {
	all, _ := journal.View(d.Journal, func(tx *journal.Tx) bool { // it fails if the assistant is down
		for _, e := range d.events {
			if len(e.inputs(tx)) == 0 {
				return false
			}
		}
		return true
	})
	return all
}

// checkEvents: an event reaches one ticket once, and nothing that stems from it has a person's authority.
func (b books) checkEvents() {
	for _, e := range b.events {
		b.count("events", 1)
		if from := e.inputs(b.tx); len(from) != 1 || !b.tx.IsTrigger(from[0]) {
			b.t.Errorf("triggers: %s was passed on for the origins %v", e.word, from)
		}
	}
	for _, endings := range b.endings {
		t := endings[0].turn
		if request := b.tx.Input(journal.InputID(t.Request)); t.Cause == journal.Note && b.tx.IsTrigger(request.Person) && t.Person != request.Person {
			b.t.Errorf("triggers: turn %d stems from an event, and acted for person %d", t.ID, t.Person)
		}
	}
}
