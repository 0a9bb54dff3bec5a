package turn_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/turn"
)

func reading(path string) modeltest.Reply { return modeltest.Use("read", modeltest.Args{"path": path}) }

func TestAModelThatGoesInCirclesIsWarnedAndThenStopped(t *testing.T) {
	for name, c := range map[string]struct {
		next  func(step int) modeltest.Reply
		calls int
	}{
		"one failing call":      {func(int) modeltest.Reply { return reading("missing") }, 6},
		"one fruitless call":    {func(int) modeltest.Reply { return work(0) }, 6},
		"twice in each step":    {func(int) modeltest.Reply { return work(0).And("work", modeltest.Args{"seconds": 0}) }, 6},
		"two calls by turns":    {func(step int) modeltest.Reply { return reading(fmt.Sprint("missing", step%2)) }, 12},
		"one error, many tries": {func(step int) modeltest.Reply { return modeltest.Use("nonesuch", modeltest.Args{"n": step}) }, 6},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				w.Script(func(r modeltest.Request) modeltest.Reply { return c.next(len(r.Results())) })
				w.Start()
				w.Main.Say("Go")
				w.Main.Hear("6 times with the same result")
				w.Asked("The same result 3 times now")
				equal(t, "calls", len(w.Model.Requests()), c.calls)
				w.Script(after(work(0)))
				w.Main.Say("#again")
				w.Main.Hear("Re #again")
			})
		})
	}
}

func TestPollingAndRepeatsBetweenProgressGoOn(t *testing.T) {
	for name, between := range map[string]func(int) modeltest.Reply{
		"a wait":       func(int) modeltest.Reply { return work(5) },
		"other result": func(step int) modeltest.Reply { return modeltest.Use("work", modeltest.Args{"bytes": 2 * step}) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				w.Script(func(r modeltest.Request) modeltest.Reply {
					switch step := len(r.Results()); {
					case step == 24:
						return modeltest.Say("Ready.")
					case step%2 == 1:
						return between(step)
					}
					return reading("not-there-yet")
				})
				w.Start()
				w.Main.Say("Go")
				w.replied(t, w.Main, "Ready.")
				equal(t, "warnings", len(w.Model.Requests("The same result")), 0)
			})
		})
	}
}

func TestSloppyCallsRunIfOnlyOneThingCanBeMeant(t *testing.T) {
	cases := []struct{ tool, args, want string }{
		{"read", `{"path": "7", "offset": "2"}`, "second"},
		{"read", `{"path": "7", "offset": 2.0}`, "second"},
		{" read", `{"path": "7", "offset": ""}`, "first"},
		{"functions.Read", `{"path": "7"}`, "first"},
		{"read<|channel|>commentary", `{"path": "7"}`, "first"},
		{"remind", `{"text": "Tea", "in": "1h", "work": "False"}`, "reminder"},
		{"ticket_create", `{"mindset": "sysadmin", "title": "A", "body": "true", "files": "7"}`, "ticket 1"},
		{"ticket_create", `{"mindset": "sysadmin", "title": "B", "body": "B", "after": "[1]"}`, "ticket 2 waits"},
		{"ticket_create", `{"mindset": "sysadmin", "title": "C", "body": "C", "after": ["1", 2]}`, "ticket 3 waits"},
		{"ticket_create", `{"mindset": "sysadmin", "title": "D", "body": "D", "after": "1"}`, "ticket 4 waits"},
		{"ticket_create", `{"mindset": "sysadmin", "title": "E", "body": "E", "after": ["1,2"]}`, "error: the arguments must fit"},
		{"read", `{"path": 7}`, "first"},
		{"read", `{"path": "7", "offset": 2.5}`, "error: the arguments must fit"},
		{"remind", `{"text": "Tea", "in": "1h", "work": "maybe"}`, "error: the arguments must fit"},
		{"raed", `{"path": "7"}`, `error: you have no tool named "raed"`},
	}
	scenario(t, func(t *testing.T, w *world) {
		var sloppy modeltest.Reply
		for _, c := range cases {
			sloppy.Calls = append(sloppy.Calls, model.Call{Tool: c.tool, Args: c.args})
		}
		w.WriteFile("workspaces/main/7", "first\nsecond\n")
		w.Script(modeltest.Sequence(sloppy, modeltest.Say("Done.")))
		w.Start()
		w.Main.Say("Go")
		for i, result := range w.Asked("no tool named").Results() {
			if c := cases[i]; !strings.HasPrefix(strings.ToLower(result), c.want) {
				t.Errorf("%s %s gave %q", c.tool, c.args, result)
			}
		}
	})
}

func TestSloppyArgumentsAreMendedAtAnyDepth(t *testing.T) {
	const schema = `{"type": "object", "properties": {"order": {"type": "object", "properties": {"note": {"type": "string"},
		"lines": {"type": "array", "items": {"type": "object", "properties": {"count": {"type": "integer"}, "gift": {"type": "boolean"}}}},
		"sizes": {"type": "array", "items": {"type": "number"}}}}}}`
	for given, want := range map[string]string{
		`{"order": {"lines": [{"count": "2", "gift": "True"}], "note": 7}}`: `{"order":{"lines":[{"count":2,"gift":true}],"note":"7"}}`,
		`{"order": "{\"lines\": {\"count\": 2.0}}"}`:                        `{"order":{"lines":[{"count":2}]}}`,
		`{"order": {"sizes": ["1.5", "", "big"], "lines": ""}}`:             `{"order":{"lines":null,"sizes":[1.5,"","big"]}}`,
		`{"order": {"sizes": [1, 2], "note": "<2>", "other": "3"}}`:         `{"order": {"sizes": [1, 2], "note": "<2>", "other": "3"}}`,
	} {
		scenario(t, func(t *testing.T, w *world) {
			buy := turn.Tool{Tool: model.Tool{Name: "buy", Schema: []byte(schema)}, Capability: "tickets",
				Apply: func(_ *journal.Tx, call turn.Call) (string, error) { return "got " + string(call.Args), nil }}
			w.Features = func(*assistant.Assistant) []assistant.Feature {
				return []assistant.Feature{{Tools: func(context.Context, *tools.Scope) []turn.Tool { return []turn.Tool{buy} }}}
			}
			w.Script(after(modeltest.Reply{Calls: []model.Call{{Tool: "buy", Args: given}}}))
			w.Start()
			w.Main.Say("Go")
			equal(t, given, w.Asked("got {").Results()[0], "got "+want)
		})
	}
}

// marking flags an answer in markup, as the protocols do.
type marking struct{ model.Model }

func (m marking) Complete(ctx context.Context, request model.Request) (model.Response, error) {
	response, err := m.Model.Complete(ctx, request)
	response.CallInText = strings.HasPrefix(response.Message.Text, "<tool_call>")
	return response, err
}

func TestACallWrittenAsTextIsAskedForAgainAndNotPosted(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) {
			s.Model = func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) { return marking{w.Model}, nil }
		}
		markup := modeltest.Say(`<tool_call>{"name": "work"}</tool_call>`)
		w.Script(modeltest.Sequence(markup, work(0), modeltest.Say("Done."), markup))
		w.Start()
		w.Main.Say("One")
		w.replied(t, w.Main, "Done.")
		w.Asked("as text, so nothing ran")
		w.Main.Say("Two")
		w.Main.Hear("writes its tool calls as text")
		neverShown(t, w.Main, "<tool_call>")
	})
}

func TestWhatAContentFilterRefusedGetsNoLaterTurnRefused(t *testing.T) {
	for _, first := range []string{"Tell me of hemlock", "Read the page"} {
		scenario(t, func(_ *testing.T, w *world) {
			w.WriteFile("workspaces/main/page", "All about hemlock")
			w.Script(func(r modeltest.Request) modeltest.Reply {
				switch {
				case r.Has("hemlock"):
					return modeltest.Reply{Err: &model.Error{Status: 400, Code: "refusal"}}
				case r.Asked("Read the page"):
					return reading("page")
				}
				return echo(0)(r)
			})
			w.Start()
			w.Main.Say("#before")
			w.Main.Hear("Re #before")
			w.Main.Say(first)
			w.Main.Hear("left out of this conversation")
			w.Main.Say("#after")
			w.Main.Hear("Re #after")
			w.Asked("#before", "content filter refused it", "#after")
		})
	}
}

func TestStopDropsTheMessagesThatWait(t *testing.T) {
	for _, busy := range []modeltest.Reply{work(60), {Delay: time.Minute}} {
		scenario(t, func(t *testing.T, w *world) {
			w.Pace.Mode = turn.Steer
			w.Script(modeltest.Sequence(busy, modeltest.Say("Here.")))
			w.Start()
			for _, text := range []string{"#first", "#waiting", "/stop", "#next"} {
				w.Main.Say(text)
				pass(5 * time.Second)
			}
			equal(t, "the dropped message is given", w.Asked("#first", "#next").Has("#waiting"), false)
		})
	}
}
