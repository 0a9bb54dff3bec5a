package openclaw_test

import (
	"path/filepath"
	"testing"

	"justin/internal/feature/schedules"
)

func TestThinkingLevelsAndTheModelsOfJobsComeAlong(t *testing.T) {
	got := bring(t, folder(t, files{
		"openclaw.json": `{agents: {defaults: {thinkingDefault: "xhigh", heartbeat: {every: "1h", model: "ollama/tiny"}}}}`,
		"cron/jobs.json": `{"jobs": [
			{"id": "a", "schedule": {"everyMs": 60000}, "payload": {"message": "x", "model": "groq/llama", "thinking": "minimal"}},
			{"id": "b", "schedule": {"everyMs": 60000}, "payload": {"message": "x", "model": "nobody/cheap"}}]}`,
	}), filepath.Join(t.TempDir(), "home"))

	equal(t, string(got.Mindsets[0].Effort), "high")
	equal(t, lines(got.Jobs, func(j schedules.Job) []any { return []any{j.Name, j.Model, j.Effort} }),
		[]string{"heartbeat of main ollama/tiny", "job a groq/llama low"})
	got.reports(t, `"nobody/cheap"`)
}
