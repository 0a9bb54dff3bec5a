package main

import (
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestAnAlwaysAllowedProgramIsStoredForOneMindsetUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) == 2 {
			return modeltest.Say("It said: " + strings.Join(results, " "))
		}
		_, command, _ := strings.Cut(r.Input(), "Run ")
		return shellCall(command + strings.Repeat(" again", len(r.Results())))
	})
	settings := strings.ReplaceAll(threeMindsets, "{id: ", "{exec: {mode: ask, allow: [env]}, id: ")
	p.write("justin.yaml", settings)
	p.start()
	ask := func(mindset, thread, text string, code int) string {
		t.Helper()
		return p.begin("", "ask", "-m", mindset, "-t", thread, text).exits(t, code).stdout.String()
	}

	wantIn(t, ask("sysadmin", "a", "Run echo 'one two'", exitWaiting), "runs `echo` unasked", "/approve 1 always")
	wantIn(t, ask("sysadmin", "a", "/approve 1 always", 0), "It said: one two one two again")
	wantIn(t, p.read("justin.yaml"), `allow: [env, "echo"]}, id: sysadmin`)
	wantIn(t, ask("sysadmin", "b", "Run echo three", 0), "It said: three")
	ask("design-engineer", "c", "Run echo four", exitWaiting)
	for thread, command := range map[string]string{"d": "echo five >note", "e": "env true"} {
		if question := ask("sysadmin", thread, "Run "+command, exitWaiting); strings.Contains(question, "always") {
			t.Errorf("%s can be allowed always: %s", command, question)
		}
	}

	p.stop()
	p.write("justin.yaml", settings)
	p.start()
	ask("sysadmin", "f", "Run echo six", exitWaiting)
	report, _ := p.try("doctor")
	wantIn(t, report, `"env" is not known to be harmless`)
}
