package forum_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

type (
	world   = assistanttest.World
	request = modeltest.Request
	reply   = modeltest.Reply
)

var say = modeltest.Say

func open(mindset, brief string, after ...int) reply {
	return modeltest.Use("ticket_create", modeltest.Args{"mindset": mindset, "title": "Job", "body": brief, "after": after})
}

func status(status, note string) reply {
	return modeltest.Use("ticket_update", modeltest.Args{"status": status, "note": note})
}

func note(ticket int, text string) reply {
	return modeltest.Use("ticket_update", modeltest.Args{"ticket": ticket, "note": text})
}

func slowly(r reply) reply {
	r.Delay = time.Minute
	return r
}

// obey is a mindset that does what the input says.
func obey(r request) reply {
	switch {
	case r.Asked("Report on"):
		return say("Reported.")
	case r.Asked("finish slowly"):
		return r.Step(slowly(status("done", "the late result")), say("Finished."))
	case r.Asked("finish"):
		return r.Step(status("done", "the result"), say("Finished."))
	case r.Asked("ask"):
		return r.Step(status("review", "Which colour?"), say("Tell me which."))
	case r.Asked("give up"):
		return r.Step(status("blocked", "No access."), say("I cannot."))
	case r.Asked("dawdle"):
		return slowly(say("Too late."))
	}
	return say("Noted.")
}

// when makes these calls for an input that holds cue, and otherwise does as then does.
func when(cue string, then modeltest.Script, calls ...reply) modeltest.Script {
	return func(r request) reply {
		if r.Asked(cue) {
			return r.Step(slices.Concat(calls, []reply{say("Arranged.")})...)
		}
		return then(r)
	}
}

// scenario runs a conversation on a fake clock.
func scenario(t *testing.T, script modeltest.Script, converse func(*testing.T, *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.New(t, script)
		w.Patience = time.Hour
		w.Start()
		converse(t, w)
	})
}

// rest lets a day go by, so that whatever was going to happen has happened.
func rest(w *world) {
	time.Sleep(24 * time.Hour)
	w.WaitIdle()
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// lastResult is what the last tool call was answered with.
func lastResult(w *world) string {
	requests := w.Model.Requests()
	for i := len(requests) - 1; ; i-- {
		if results := requests[i].Results(); len(results) > 0 {
			return results[len(results)-1]
		}
	}
}
