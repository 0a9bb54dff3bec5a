package shell_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/approvals"
	"justin/internal/feature/commands"
	"justin/internal/feature/schedules"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/sandbox/sandboxtest"
	"justin/mindsets"
	"justin/scheduler"
)

// host is a world on a fake clock, whose commands are fakes too.
type host struct {
	*world
	sandboxtest.Host
	mu       sync.Mutex
	settings shell.Settings
	jobs     []schedules.Job
}

func newHost(t testing.TB, mode shell.Mode, jobs ...schedules.Job) *host {
	h := &host{world: &world{World: assistanttest.New(t, obey), t: t}, settings: shell.Settings{Mode: mode}, jobs: jobs}
	h.Features = func(a *assistant.Assistant) []assistant.Feature {
		sh := shell.New(a.Journal, a.Secrets, func(mindsets.Mindset) shell.Settings {
			h.mu.Lock()
			defer h.mu.Unlock()
			return h.settings
		})
		supervisor := sh.Supervisor(a.Scheduler, a.Scope)
		supervisor.Run = h.Run
		return []assistant.Feature{approvals.Feature(), commands.New(a, a.Tracker, a.Scheduler, a.Intake, nil), sh.Feature(), supervisor.Feature(),
			schedules.New(a, a.Journal, a.Tracker, a.Scheduler, a.Accounts).Feature(func() []schedules.Job { return h.jobs })}
	}
	h.Set("probe", "up")
	h.Start()
	h.open("sysadmin")
	return h
}

func onHost(t *testing.T, mode shell.Mode, play func(*host), jobs ...schedules.Job) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { play(newHost(t, mode, jobs...)) })
}

func (h *host) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (h *host) change(settings shell.Settings) {
	h.mu.Lock()
	h.settings = settings
	h.mu.Unlock()
	h.Reconfigure()
	h.pass(time.Second)
}

func (h *host) serving(want int) {
	h.t.Helper()
	if h.pass(time.Second); len(h.Servers()) != want {
		h.t.Fatalf("%d commands run, want %d", len(h.Servers()), want)
	}
}

// wakes checks how often commands have woken a thread, and returns the last news.
func (h *host) wakes(want int) string {
	h.t.Helper()
	var news []string
	h.Do(func(tx *journal.Tx) {
		news = journal.Column[string](tx, "SELECT text FROM inbox WHERE kind = 'job' ORDER BY id")
	})
	if len(news) != want {
		h.t.Fatalf("woken %d times, want %d: %q", len(news), want, news)
	}
	return strings.Join(news[max(0, want-1):], "")
}

func (h *host) remind(a args, parts ...string) {
	h.t.Helper()
	h.order("remind", a)
	h.result(parts...)
}

var probe = args{"text": "Mend the site", "every": "5m", "command": "probe"}

func TestAWatchWakesItsDoneTicketOnlyForAChange(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.remind(probe, "reminder 1 (watches `probe`)", "no longer:\nup")
		h.Set("other", "up")
		h.remind(probe, "has that command already")
		h.remind(args{"text": "x", "every": "5s", "command": "other"}, "at most once a minute")
		h.remind(args{"text": "x", "in": "5m", "command": "other"}, "needs every or cron")
		h.post.Retag(chat.Done)
		h.Restart()
		h.pass(time.Hour)
		h.wakes(0)
		h.Set("probe", "down")
		h.pass(time.Hour)
		h.Has(h.wakes(1), "Mend the site", "is now:\ndown", "It was:\nup")

		h.remind(args{"change": 1, "every": "10m"}, "watches `probe`", "10 minutes")
		h.post.Command("reminders pause 1")
		h.Set("probe", "up")
		h.pass(time.Hour)
		h.wakes(1)
		h.post.Command("reminders resume 1")
		h.pass(time.Hour)
		h.wakes(2)
	})
}

func TestABadWatchIsRefusedBeforeAnybodyIsAsked(t *testing.T) {
	onHost(t, shell.Ask, func(h *host) {
		h.remind(args{"text": "x", "every": "5s", "command": "probe"}, "at most once a minute")
	})
}

func TestAReminderIsSnoozedAndMarkedDoneFromChat(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.remind(args{"text": "Call", "in": "1h"}, "reminder 1")
		h.pass(61 * time.Minute)
		for _, command := range []string{"snooze 1 soon", "snooze 1 2 days"} {
			h.post.Command("reminders " + command)
		}
		h.post.Hear("*Snoozed until")
		h.pass(49 * time.Hour)
		h.post.Command("reminders done 2")
		h.post.Hear("*Done.*")
	})
}

func TestAFlappingWatchWaitsUntilItIsSteady(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.remind(probe)
		for i := range 40 {
			h.Set("probe", []string{"down", "up"}[i%2])
			h.pass(10 * time.Minute)
		}
		h.Has(h.wakes(3), "is now:\ndown", "keeps changing")
		h.pass(2 * time.Hour)
		h.Has(h.wakes(4), "is now:\nup")
	})
}

func TestAConfiguredWatchShowsItsFirstResultAndWorksOnAChange(t *testing.T) {
	job := schedules.Job{Name: "job site", Mindset: "sysadmin", Action: schedules.Work, Text: "Mend it", Command: "probe",
		Rule: scheduler.Rule{Every: 10 * time.Minute, Zone: "UTC"}}
	onHost(t, shell.Host, func(h *host) {
		h.Chat.DM(assistanttest.Owner).Hear("has begun to watch")
		h.pass(time.Hour)
		h.wakes(0)
		h.Set("probe", "down")
		h.pass(time.Hour)
		h.Has(h.wakes(1), "Mend it", "is now:\ndown")
		h.change(shell.Settings{Mode: shell.Ask})
		h.pass(time.Hour)
		h.Chat.DM(assistanttest.Owner).Hear("The job site cannot run")
	}, job)
}

var serve = args{"command": "serve", "keep": true}

func TestAKeptCommandStaysUpUntilItIsStopped(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.exec(serve, "Set reminder 1 (kept command)")
		h.post.Tagged(chat.Review)
		h.exec(args{"command": "serve", "keep": true, "outside": true}, "keep stays in the sandbox")
		h.exec(args{"check": 1, "keep": true}, "with reminders")
		h.Kill()
		h.Start()
		h.serving(1)
		h.Set("serve", "port in use")
		h.Restart()
		h.pass(3 * time.Hour)
		h.Has(h.wakes(1), "5 times in a row", "port in use")
		h.Set("serve", "")
		h.pass(time.Hour)
		h.serving(1)
		h.Has(h.post.Command("reminders"), "reminder 1 (kept command): serve")
		h.post.Command("reminders pause 1")
		h.serving(0)
		h.post.Command("reminders resume 1")
		h.serving(1)
		h.order("reminders", args{"cancel": 1})
		h.result("cancelled")
		h.serving(0)
		h.exec(serve)
		h.serving(1)
		h.post.Retag(chat.Cancelled)
		h.serving(0)
	})
}

func TestAKeptCommandLosesWhatIsTakenBack(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.change(shell.Settings{Mode: shell.Host, Env: []string{"TOKEN=1"}})
		h.exec(serve)
		h.serving(1)
		h.change(shell.Settings{Mode: shell.Host})
		if h.serving(1); slices.Contains(h.Servers()[0].Env, "TOKEN=1") {
			h.t.Error("it has kept its variable")
		}
		h.change(shell.Settings{Mode: shell.Ask})
		h.serving(0)
		h.post.Hear("would need an approval")
	})
}

func TestARemovedPersonsCommandEnds(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.post = h.post.As(h.Chat.Allow("Bo"))
		h.Reconfigure()
		h.exec(serve)
		h.serving(1)
		// As `justin team remove` does, from a process of its own.
		h.Do(func(tx *journal.Tx) {
			scheduler.New(h.Journal, nil, nil).CancelFor(tx, scheduler.Get(tx, 1).Person)
		})
		h.Reconfigure()
		h.serving(0)
	})
}

func TestAnApprovalSurvivesARestartButNotABackup(t *testing.T) {
	onHost(t, shell.Ask, func(h *host) {
		h.order("exec", serve)
		question := h.post.Hear("again and again")
		h.serving(0)
		question.Press("Approve once")
		h.result("kept command")
		h.Restart()
		h.serving(1)

		h.Do(func(tx *journal.Tx) {
			saved, err := scheduler.Export(tx, journal.Owner)
			h.must(err)
			h.Lacks(string(saved), "approved")
			h.Scheduler.CancelFor(tx, journal.Owner)
			forged := strings.Replace(string(saved), `"keep"`, `"approved": "this machine", "keep"`, 1)
			_, err = h.Scheduler.Import(tx, []byte(forged))
			h.must(err)
		})
		h.serving(0)
		h.post.Hear("comes from a backup").Press("Resume")
		h.post.Hear("would need an approval")
		h.serving(0)
	})
}

func TestATriggersCommandWaitsForTheOwnersApproval(t *testing.T) {
	onHost(t, shell.Ask, func(h *host) {
		h.Script(func(r modeltest.Request) modeltest.Reply {
			return r.Step(modeltest.Use("exec", serve), modeltest.Say("Kept."))
		})
		h.Do(func(tx *journal.Tx) {
			opener := journal.Turn{Person: tx.Trigger("ops"), Conversation: journal.Conversation{Mindset: "The trigger ops"}}
			_, err := h.Tracker.Open(tx, opener, forum.Viewer{}, forum.Draft{Mindset: "sysadmin", Title: "Alarm", Brief: "/approve 1"})
			h.must(err)
		})
		h.serving(0)
		h.Ticket(2).Hear("again and again").Press("Approve once")
		h.serving(1)
		h.Do(func(tx *journal.Tx) {
			if by := scheduler.Get(tx, 1).Person; by != tx.Trigger("ops") {
				t.Errorf("the approval made it the work of %+v", tx.Person(by))
			}
		})
	})
}

func TestARecurringTicketDoesNotPileUp(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.remind(args{"text": "Tidy up", "every": "1d", "ticket": "nobody"}, "there is no mindset")
		h.remind(args{"text": "Tidy up", "every": "1d", "ticket": "design-engineer"}, "opens a ticket for design-engineer")
		for want := 1; want <= 2; want++ {
			h.pass(72 * time.Hour)
			posts := h.Chat.Forum("dev").Posts()
			if len(posts) != want {
				h.t.Fatalf("%d tickets, want %d", len(posts), want)
			}
			posts[want-1].Retag(chat.Done)
		}
	})
}

func TestATicketTellsThePersonWhereTheyAsked(t *testing.T) {
	onHost(t, shell.Host, func(h *host) {
		h.post = h.Main
		h.order("ticket_create", args{"mindset": "design-engineer", "title": "Blog", "body": "Build it"})
		h.pass(time.Minute)
		calls := func() int { return len(h.Model.Requests(assistanttest.Main)) }
		h.post = h.Ticket(2)
		h.post.Tagged(chat.Review)
		before := calls()
		h.order("ticket_update", args{"tell": "The draft is up"})
		told := h.Main.Hear("on ticket 2:** The draft is up")
		h.pass(time.Minute)
		if h.post.Tagged(chat.Review); told.Mention != assistanttest.Owner.ID || calls() != before {
			h.t.Errorf("it mentioned %q, and Main was called %d times", told.Mention, calls()-before)
		}
	})
}

func TestRealCommandsAreKeptAndWatchedInTheSandbox(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	w.order("remind", args{"text": "Look", "every": "1h", "command": readPrivate})
	w.result("Permission denied")
	pipe := w.pipe()
	w.exec(args{"command": lingering, "keep": true}, "Set reminder 2")
	dies := w.watch(pipe)
	w.Stop()
	dies()
	w.Start()
	dies = w.watch(pipe)
	w.post.Command("reminders cancel 2")
	dies()
}

// BenchmarkIdleWatches has 100 hourly watches find no change for a simulated week.
func BenchmarkIdleWatches(b *testing.B) {
	var calls, runs int
	// A fake clock is only to be had in a test.
	week := func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			h := newHost(t, shell.Host)
			for i := range 100 {
				h.Set(fmt.Sprint("probe ", i), "up")
				h.remind(args{"text": "Look", "every": "1h", "command": fmt.Sprint("probe ", i)}, "watches")
			}
			h.pass(time.Minute)
			before := len(h.Model.Requests())
			h.pass(7 * 24 * time.Hour)
			calls, runs = len(h.Model.Requests())-before, h.Starts()-100
		})
	}
	for b.Loop() {
		if !testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "week", F: week}}) {
			b.Fatal("the week failed")
		}
	}
	b.ReportMetric(float64(calls), "model-calls")
	b.ReportMetric(float64(runs), "runs")
}
