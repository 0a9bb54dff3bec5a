package sandbox

import (
	"fmt"
	"testing"
)

func TestAScriptTakesItsVariablesAsTextAndStopsAtAFailure(t *testing.T) {
	const name = `it's $HOME; "a b"`
	output, err := RunScript(t.Context(), Spec{Dir: t.TempDir()}, `echo "$name"; false; echo further`, map[string]string{"name": name})
	if output != name || fmt.Sprint(err) != name {
		t.Errorf("it printed %q, and failed with %v", output, err)
	}
}

func TestAFailureAlwaysHasAReason(t *testing.T) {
	for want, result := range map[string]Result{
		"<nil>":                {Output: "fine"},
		"the limit":            {Code: 137, Exceeded: "the limit", Output: "Killed"},
		"no such branch":       {Code: 1, Output: "no such branch\n"},
		"it ended with code 3": {Code: 3},
	} {
		if got := fmt.Sprint(result.Err()); got != want {
			t.Errorf("%+v gives %q, want %q", result, got, want)
		}
	}
}
