package main

import "testing"

func TestImportedJobsAreListedBeforeTheFirstRun(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("../.openclaw/openclaw.json", `{}`)
	p.write("../.openclaw/cron/jobs.json", `{jobs: [{id: "disks", schedule: {expr: "0 9 * * *"}, payload: {message: "Check"}},
		{id: "mail", schedule: {everyMs: 3600000}, payload: {message: "Check"}}]}`)
	p.do("import", "openclaw")
	listed := p.do("reminders")
	wantIn(t, listed, "job disks")
	wantIn(t, listed, "job mail")
}
