package main

import (
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestInitTakesASubscriptionInPlaceOfAKey(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("OK")))
	delete(p.env, "ANTHROPIC_API_KEY")
	for _, typed := range []string{"claude\n", ""} {
		cmd := p.command("init")
		cmd.Stdin = strings.NewReader(typed)
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(printed))
		}
		wantIn(t, string(printed), "justin runtime login main")
	}
	wantIn(t, p.read("justin.yaml"), "runtime: claude")
}
