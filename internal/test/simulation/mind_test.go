package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

var (
	// A question follows a message's heading. One in a quoted brief is not being asked.
	asking       = regexp.MustCompile(`[\])]\nask (q\d+x)`)
	ticketNumber = regexp.MustCompile(`(?i)ticket (\d+)`)
)

// answering begins a final answer, and is followed by the words that it answers.
const answering = "Answering"

// runaway in a brief has its mindset pass the work on for ever.
const runaway = "Pass it on."

// think is the model: it does something plausible at random, and in the end
// names the questions that it was asked.
func (d *day) think(r modeltest.Request) (reply modeltest.Reply) {
	dice, calm := d.diceFor(r.Instructed(assistanttest.Main), r.Input(), r.Results())
	id := fmt.Sprintf("n%xx", dice.Uint64()>>16)
	if !calm && dice.IntN(100) < 8 {
		d.count("model faults", 1)
		return modelFault(dice, r)
	}
	steps := len(r.Results())
	if r.Asked(runaway) && steps == 0 {
		return modeltest.Use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": id, "body": runaway}).
			And("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": id, "body": runaway})
	}
	if dice.IntN(100) < 70-15*steps {
		reply = use(dice, r, id)
		if dice.IntN(4) == 0 {
			reply.Calls = append(reply.Calls, use(dice, r, "m"+id).Calls...)
		}
		reply.Text = pick(dice, "", "", "Working on "+id, prose(dice, id))
	} else {
		reply = conclude(dice, r, id)
	}
	reply.Delay = about(dice, 0, 100*time.Millisecond, time.Second, 7*time.Second)
	reply.Pause = closedAfter(about(dice, 0, 0, 2*time.Second, 5*time.Second))
	return reply
}

func closedAfter(d time.Duration) <-chan struct{} {
	done := make(chan struct{})
	time.AfterFunc(d, func() { close(done) })
	return done
}

func modelFault(dice *rand.Rand, r modeltest.Request) modeltest.Reply {
	faults := []modeltest.Reply{
		modeltest.Fail(http.StatusServiceUnavailable, "overloaded"),
		modeltest.Stall(prose(dice, "stalled")),
		{Text: prose(dice, "cut"), Cut: true},
		{Calls: []model.Call{{Tool: "pay", Args: `{"id": "bro`}}},
		modeltest.Use("no_such_tool", nil),
	}
	if len(r.Results()) == 0 {
		faults = append(faults, modeltest.Reply{})
	}
	return pick(dice, faults...)
}

func use(dice *rand.Rand, r modeltest.Request, id string) modeltest.Reply {
	known := []int{1 + dice.IntN(6)}
	for _, match := range ticketNumber.FindAllStringSubmatch(r.Input()+strings.Join(r.Results(), "\n"), -1) {
		var n int
		_, _ = fmt.Sscan(match[1], &n)
		known = append(known, n)
	}
	throw := dice.IntN(100)
	if r.Instructed(assistanttest.Main) {
		throw = throw * 7 / 10 // it has no status of its own to set
	}
	switch {
	case throw < 25:
		ticket := modeltest.Args{"mindset": pick(dice, "design-engineer", "sysadmin"), "title": id, "body": pick(dice, "Do it.", "Do it well.", prose(dice, id))}
		if dice.IntN(12) == 0 {
			ticket["body"] = runaway
		}
		if dice.IntN(3) == 0 {
			ticket["after"] = []int{pick(dice, known...)}
		}
		ticket["start"], ticket["due"], ticket["priority"] = pick(dice, "", "", "", "2m"), pick(dice, "", "", "1m"), pick(dice, "", "high", "low")
		return modeltest.Use("ticket_create", ticket)
	case throw < 35:
		return modeltest.Use("ticket_update", modeltest.Args{"ticket": pick(dice, known...), "note": id, "status": pick(dice, "", "", "", "cancelled", "done")})
	case throw < 47:
		return modeltest.Use("remind", modeltest.Args{"text": id, "in": pick(dice, "1m", "2m", "20m"), "work": dice.IntN(2) == 0})
	case throw < 70:
		return modeltest.Use(pick(dice, "pay", "pay", "pay", "pay_if_approved"), modeltest.Args{"id": id, "seconds": pick(dice, 0, 1, 12)})
	}
	return modeltest.Use("ticket_update", modeltest.Args{"status": pick(dice, "done", "done", "done", "review", "blocked"), "note": id, "answers": []string{"Yes", "No"}[:dice.IntN(3)]})
}

func conclude(dice *rand.Rand, r modeltest.Request, id string) modeltest.Reply {
	words := []string{answering}
	for _, match := range asking.FindAllStringSubmatch(r.Input(), -1) {
		words = append(words, match[1])
	}
	if len(words) == 1 && dice.IntN(8) == 0 {
		return modeltest.Say("NO_REPLY")
	}
	return modeltest.Say(strings.Join(words, " ") + " in " + id + "\n" + pick(dice, "", "", prose(dice, id)))
}

// prose is long enough for a draft, and may fill several messages.
func prose(dice *rand.Rand, id string) string {
	var text strings.Builder
	for i := range pick(dice, 5, 5, 35, 70) {
		fmt.Fprintf(&text, "Line %d of %s, which-goes-on-for-a-while-before-it-ends.\n", i, id)
	}
	return text.String()
}
