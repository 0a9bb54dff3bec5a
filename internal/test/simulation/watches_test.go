package simulation_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox/sandboxtest"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/scheduler"
)

func TestWatchesAndKeptCommandsInAStorm(t *testing.T) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { onCall(t, plot{seed: seed, faults: true}) })
	}
}

func TestWatchesAndKeptCommandsCrashAtEveryCommit(t *testing.T) {
	if testing.Short() {
		t.Skip("it replays a day once for each commit")
	}
	for commit := range onCall(t, plot{seed: *sweep}) {
		for name, moment := range map[string]assistanttest.Moment{"before": assistanttest.Before, "after": assistanttest.After} {
			t.Run(fmt.Sprint(name, "/", commit+1), func(t *testing.T) { onCall(t, plot{seed: *sweep, crashAt: commit + 1, moment: moment}) })
		}
	}
}

// standBy is a model that sets up a server and a watch, and tries again what was cut off.
func standBy(r modeltest.Request) modeltest.Reply {
	results := strings.Join(r.Results(), "\n")
	switch _, news, woken := strings.Cut(r.Input(), "Reminder "); {
	case woken:
		return modeltest.Say("Seen: " + news)
	case !strings.Contains(results, "(kept command)"):
		return modeltest.Use("exec", modeltest.Args{"command": "serve", "keep": true})
	case !strings.Contains(results, "(watches"):
		return modeltest.Use("remind", modeltest.Args{"text": "Look", "every": "30m", "command": "probe"})
	}
	return modeltest.Say("Standing by")
}

// onCall plays a day on which a kept server fails and recovers, and a watch sees that. It returns the day's commits.
func onCall(t *testing.T, p plot) (commits int) {
	synctest.Test(t, func(t *testing.T) {
		var host sandboxtest.Host
		d := newDay(t, p)
		d.Pace = turn.Pace{Mode: turn.Steer}
		d.Script(standBy)
		adjust := d.Adjust
		d.Adjust = func(s *assistant.Settings) { adjust(s); s.MaxSteps = 20 }
		d.Features = func(a *assistant.Assistant) []assistant.Feature {
			sh := shell.New(a.Journal, a.Secrets, func(mindsets.Mindset) shell.Settings { return shell.Settings{Mode: shell.Host} })
			supervisor := sh.Supervisor(a.Scheduler, a.Scope)
			supervisor.Run = host.Run
			return []assistant.Feature{sh.Feature(), supervisor.Feature()}
		}
		// Each spell ends with the assistant up for long enough to notice what has changed.
		spell := func(length time.Duration) {
			for i := range 8 {
				if d.faults && i < 4 {
					d.upset()
				} else {
					d.Chat.Reconnect()
					d.revive(0, assistanttest.Before)
				}
				time.Sleep(about(d.dice, length/8))
				synctest.Wait()
			}
			if d.faults {
				d.Kill()
				d.revive(0, assistanttest.Before)
				time.Sleep(length)
			}
		}
		host.Set("serve", "port in use")
		host.Set("probe", "down")
		d.Start()
		d.Stop()
		d.StartDoomed(d.crashAt, d.moment)
		d.Chat.Forum("sysadmin").Post("Site", "Keep it up")
		spell(2 * time.Minute)
		host.Set("serve", "")
		for _, state := range []string{"up", "slow"} {
			host.Set("probe", state)
			spell(40 * time.Minute)
		}
		commits = d.Commits()
		d.revive(0, assistanttest.Before)
		time.Sleep(10 * time.Minute)
		synctest.Wait()
		d.revive(0, assistanttest.Before)
		synctest.Wait()

		d.Do(func(tx *journal.Tx) {
			if set, servers := scheduler.Commands(tx), host.Servers(); len(set) != 2 || len(servers) != 1 || host.MostServers() != 1 {
				t.Errorf("%d servers run, at most %d have, and these are set: %v", len(servers), host.MostServers(), set)
			}
			for _, news := range []string{"times in a row", "is now:\nup", "is now:\nslow"} {
				woken := journal.Get[int](tx, "SELECT count(*) FROM inbox WHERE instr(text, ?)", news)
				answered := journal.Get[int](tx, "SELECT count(*) FROM outbox WHERE text LIKE 'Seen:%' AND instr(text, ?)", news)
				if woken != 1 || answered != 1 {
					t.Errorf("%q woke the thread %d times, and was answered %d times", news, woken, answered)
				}
			}
		})
	})
	return commits
}
