package turn_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

// meter bills requests as Anthropic does: $3 and $15 for a million tokens in and
// out, a third of that for the small model, a tenth for what the cache serves, and
// a premium for what it is asked to keep. Four bytes are a token.
type meter struct {
	mu     sync.Mutex
	cached map[string]time.Time // each prefix that ended at a mark, and when it expires
}

func (m *meter) bill(script modeltest.Script) modeltest.Script {
	m.cached = map[string]time.Time{}
	return func(r modeltest.Request) modeltest.Reply {
		m.mu.Lock()
		defer m.mu.Unlock()
		reply, prompt, read := script(r), r.Prompt(), 0
		for prefix, until := range m.cached {
			if time.Now().After(until) {
				delete(m.cached, prefix)
			} else if strings.HasPrefix(prompt, prefix) {
				read = max(read, len(prefix))
			}
		}
		price, premium, life := 3e-6, 1.25, 5*time.Minute
		switch r.Cache {
		case model.CacheHour:
			premium, life = 2, time.Hour
		case model.CacheNone:
			premium, life = 1, -1
		}
		if r.Small {
			price /= 3
		}
		r.Messages = nil
		m.cached[prompt], m.cached[r.Prompt()] = time.Now().Add(life), time.Now().Add(life)
		u := model.Usage{CacheRead: read / 4, CacheWrite: (len(prompt) - read) / 4, Output: len(reply.Text)/4 + 25*len(reply.Calls), Priced: true}
		u.Cost = price * (0.1*float64(u.CacheRead) + premium*float64(u.CacheWrite) + 5*float64(u.Output))
		reply.Usage = u
		return reply
	}
}

// spent is what the budget has counted.
func (w *world) spent() (dollars float64) {
	w.Do(func(tx *journal.Tx) {
		for _, s := range tx.Spent(time.Time{}.AddDate(1999, 0, 0), time.Now().Add(time.Hour)) {
			dollars += s.Cost
		}
	})
	return dollars
}

func words(bytes int) string { return strings.Repeat(" and so on", bytes/10) }

// chatty answers at length, after a lookup of 10 kB if it is asked for one, and takes notes of 300 words.
func chatty(r modeltest.Request) modeltest.Reply {
	switch {
	case r.Small:
		return modeltest.Say("The story so far." + words(2000))
	case r.Asked("look up") && len(r.Results()) == 0:
		return modeltest.Use("work", modeltest.Args{"bytes": 10_000})
	}
	return modeltest.Say("Well." + words(800))
}

// talk writes to Main, with each of the pauses in turn. Every sixth message needs a lookup.
func (w *world) talk(messages int, pauses ...time.Duration) {
	for n := range messages {
		pass(pauses[n%len(pauses)])
		w.Main.Say(fmt.Sprintf("Message %d: %s%s", n, map[bool]string{true: "look up"}[n%6 == 5], words(200)))
		w.WaitIdle()
	}
	pass(time.Second)
}

// day is the pauses before each of twelve messages.
var day = []time.Duration{10 * time.Hour, 30 * time.Second, 7 * time.Minute, 4 * time.Hour, 3 * time.Minute, time.Minute,
	90 * time.Minute, 25 * time.Minute, 8 * time.Hour, time.Minute, time.Minute, 2 * time.Minute}

// TestTheBill is the benchmark behind "The bill" in docs/performance.md. It is a
// test because only a test can have a fake clock. The ceilings allow for a longer prompt.
func TestTheBill(t *testing.T) {
	for _, c := range []struct {
		name    string
		ceiling float64
		play    func(w *world, m *meter)
	}{
		{"a month of chat", 8, func(w *world, _ *meter) { w.talk(30*len(day), day...) }},
		{"a sitting of 80 messages", 1.8, func(w *world, _ *meter) { w.talk(80, time.Minute, 2*time.Minute, 30*time.Second, 4*time.Minute) }},
		{"a ticket of 90 steps", 1.9, func(w *world, m *meter) {
			step := 0
			w.Script(m.bill(func(modeltest.Request) modeltest.Reply {
				if step++; step > 90 {
					return modeltest.Say("Finished.")
				}
				return modeltest.Use("work", modeltest.Args{"bytes": []int{300, 4000, 15_000}[step%3] + 2*step, "seconds": map[bool]int{true: 720}[step%30 == 15]})
			}))
			w.Chat.Forum("dev").Post("Title", "Do it.").Hear("Finished.")
		}},
		{"a week of hourly reminders", 3.5, func(w *world, m *meter) {
			w.talk(24, time.Minute)
			w.remindHourly(m.bill(chatty))
			pass(7 * 24 * time.Hour)
			w.Asked("Repeating reminder 1 is due")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			searchable(t, func(t *testing.T, w *world) {
				m := new(meter)
				w.Script(m.bill(chatty))
				c.play(w, m)
				dollars := w.spent()
				t.Logf("$%.2f", dollars)
				if dollars > c.ceiling {
					t.Errorf("that is over $%.2f", c.ceiling)
				}
			})
		})
	}
}

func TestTenTimesTheMessagesCostTenTimesAsMuch(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.Script(new(meter).bill(chatty))
		cost := func(days int) float64 {
			before := w.spent()
			w.talk(days*len(day), day...)
			return w.spent() - before
		}
		cost(2) // the first requests have less than eight exchanges to send
		// The allowance is for the numbers of entries, which gain a digit.
		if few, many := cost(5), cost(50); many > 10.02*few {
			t.Errorf("5 days cost $%.2f, and 50 days $%.2f", few, many)
		}
	})
}

func TestADetailOfTheFirstDayIsRecalledAfterAMonth(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.Script(new(meter).bill(chatty))
		w.Main.Say("About the boiler:" + words(3000) + ". Its serial number is KX-4471.")
		w.WaitIdle()
		w.talk(30*len(day), day...)
		w.Script(func(r modeltest.Request) modeltest.Reply {
			switch results := r.Results(); len(results) {
			case 0:
				equal(t, "the request holds the first day", r.Has("KX-4471"), false)
				return modeltest.Use("search", modeltest.Args{"query": "boiler"})
			case 1:
				return readEntry(results[0])
			default:
				return modeltest.Say(results[1][strings.LastIndex(results[1], "Its serial"):][:30])
			}
		})
		w.Main.Say("What was that serial number?")
		w.Main.Hear("KX-4471")
	})
}

// remindHourly has Main set a repeating work reminder, and then follow a script.
func (w *world) remindHourly(then modeltest.Script) {
	w.Script(func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Watch the site") && !r.Small { // a request for notes quotes it too
			return r.Step(modeltest.Use("remind", modeltest.Args{"text": "Check the site.", "cron": "@every 1h", "work": true}), modeltest.Say("I will."))
		}
		return then(r)
	})
	w.Main.Say("Watch the site")
	w.Main.Hear("I will.")
}
