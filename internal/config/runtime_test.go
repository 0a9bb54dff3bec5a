package config_test

import (
	"fmt"
	"strings"
	"testing"

	"justin/internal/config"
)

func TestARuntimeIsNamedGivenOrTakenFromOpenClaw(t *testing.T) {
	for own, want := range map[string]string{
		"":                                     "codex [codex-acp]",
		"runtime: Claude":                      "claude [claude-agent-acp]",
		"runtime: none":                        " []",
		"runtime: {command: [/opt/mine, acp]}": "mine [/opt/mine acp]",
		"runtime: {type: embedded}":            " []",
		"runtime: {type: acp, acp: {agent: gemini, backend: acpx, mode: persistent}}": "gemini [gemini --acp]",
	} {
		got := parse(t, "agents:\n  defaults: {runtime: codex}\n  list:\n    - id: dev\n      "+own).Mindset("dev").Runtime
		equal(t, fmt.Sprint(got.Name, " ", got.Command), want)
	}
}

func TestARuntimeThatCannotRunIsRefused(t *testing.T) {
	for runtime, want := range map[string]string{"claud": "claude", "{}": "runtime: {command", "{command: []}": "runtime: {command"} {
		_, err := config.Parse(t.TempDir(), "agents:\n  list: [{id: dev, runtime: "+runtime+"}]", nil, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("runtime: %s gave %v", runtime, err)
		}
	}
}
