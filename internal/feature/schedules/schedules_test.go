package schedules_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/feature/schedules"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/mindsets"
	"justin/scheduler"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var say, use = modeltest.Say, modeltest.Use

// world is an assistant with jobs, in a bubble whose clock starts at midnight.
type world struct {
	*assistanttest.World
	t      *testing.T
	adjust func(*assistant.Settings)
}

func scenario(t *testing.T, script modeltest.Script, jobs []schedules.Job, play func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{World: assistanttest.New(t, script), t: t, adjust: func(*assistant.Settings) {}}
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{schedules.New(a, a.Journal, a.Tracker, a.Scheduler, a.Accounts).Feature(func() []schedules.Job { return jobs })}
		}
		w.Adjust = func(s *assistant.Settings) { w.adjust(s) }
		play(w)
	})
}

// pass lets time go by, and a little more for the last slot to be dealt with.
func (w *world) pass(d time.Duration) {
	time.Sleep(d + 2*time.Minute)
	w.WaitIdle()
}

func (w *world) want(what string, got, want int) {
	w.t.Helper()
	if got != want {
		w.t.Fatalf("%s: %d, not %d", what, got, want)
	}
}

func (w *world) calls() int { return len(w.Model.Requests()) }

func (w *world) notices() assistanttest.Room { return w.Chat.DM(assistanttest.Owner) }

var bot = chat.Account{Service: "discord", ID: "default"}

func hourly(job schedules.Job) []schedules.Job {
	job.Rule.Every, job.Rule.Zone = time.Hour, "UTC"
	if job.Mindset == "" {
		job.Mindset = "main"
	}
	if job.Name = "job nightly"; job.Action == schedules.Heartbeat {
		job.Name = "heartbeat of " + string(job.Mindset)
	}
	return []schedules.Job{job}
}

var heartbeat = schedules.Job{Action: schedules.Heartbeat}

func (w *world) startWithChecklist() {
	w.WriteFile("workspaces/main/HEARTBEAT.md", "- [ ] Is the disk full?\n")
	w.Start()
}

func TestFiveMindsetsLeftIdleForAWeekCostNothing(t *testing.T) {
	scenario(t, modeltest.Sequence(say("Hello.")), nil, func(w *world) {
		w.adjust = func(s *assistant.Settings) { w.AddMindset(s, "pa"); w.AddMindset(s, "legal") }
		w.startWithChecklist()
		w.Main.Say("Hi")
		w.pass(week)
		w.want("calls", w.calls(), 1)
	})
}

func TestAHeartbeatStopsAtItsBudgetAndTheOwnerIsToldOnce(t *testing.T) {
	scenario(t, modeltest.Sequence(say("NO_REPLY")), hourly(heartbeat), func(w *world) {
		w.adjust = func(s *assistant.Settings) {
			s.Budget = func(journal.MindsetID) budget.Limits {
				return budget.Limits{Zone: time.UTC, Whole: budget.Limit{DailyUSD: 1e-9, DailyTokens: 1}}
			}
		}
		w.startWithChecklist()
		w.pass(23 * time.Hour)
		w.want("calls", w.calls(), 1)
		w.want("notices", w.notices().Times("is used up"), 1)
		w.pass(week - day)
		w.want("calls in a week of daily budgets", w.calls(), 7)
		w.want("notices in that week", w.Chat.Times("is used up"), 7)
		w.want("messages in the channel", len(w.Main.Messages()), 0)
	})
}

func TestAHeartbeatCostsTheSameEachTimeAndLeavesTheChannelAlone(t *testing.T) {
	script := func(r modeltest.Request) modeltest.Reply {
		switch {
		case !r.Asked("Is the disk full?"):
			return say("Hello.")
		case len(r.Results()) == 0:
			return modeltest.Reply{Text: "Let me look."}.And("ticket_read", nil)
		}
		return say("All is well. HEARTBEAT_OK")
	}
	scenario(t, script, hourly(heartbeat), func(w *world) {
		w.startWithChecklist()
		w.Main.Say("An old conversation")
		w.pass(2 * day)
		w.Restart()
		w.pass(day)
		beats := w.Model.Requests("Is the disk full?")
		w.want("calls for heartbeats", len(beats), 2*72)
		w.want("the size of the last", len(beats[len(beats)-2].Prompt()), len(beats[0].Prompt()))
		w.want("that resent the conversation", len(w.Model.Requests("Is the disk full?", "An old conversation")), 0)
		w.want("messages in the channel", len(w.Main.History()), 2)
		w.Main.Say("Still there?")
		w.want("messages in the next turn", len(w.Asked("Still there?").Messages), 3)
	})
}

func TestAnEmptyChecklistAndTheNightAreFree(t *testing.T) {
	job := heartbeat
	job.Rule.Hours = scheduler.Hours{Start: 8 * 60, End: 10 * 60}
	scenario(t, modeltest.Sequence(say("NO_REPLY")), hourly(job), func(w *world) {
		w.WriteFile("workspaces/main/HEARTBEAT.md", "# Checks\n<!-- add some -->\n- [ ]\n")
		w.Start()
		w.pass(day)
		w.want("calls for an empty checklist", w.calls(), 0)
		w.WriteFile("workspaces/main/HEARTBEAT.md", "- mail\n")
		w.pass(day)
		w.want("calls in two active hours", w.calls(), 2)
	})
}

func TestWhatAHeartbeatSaysCanBeAnsweredAndIsNotRepeated(t *testing.T) {
	scenario(t, modeltest.Sequence(say("The disk is at 91%."), say("The disk is at 99%."), say("NO_REPLY")), hourly(heartbeat), func(w *world) {
		w.startWithChecklist()
		w.pass(3 * time.Hour)
		w.want("alerts", w.Main.Times("The disk is at"), 2)
		w.want("beats that knew of the first", len(w.Model.Requests("do not repeat", "91%")), 1)
		w.Main.Say("Clean it up")
		if r := w.Asked("Clean it up"); !r.Has("99%") || r.Has("91%") || r.Has("Is the disk full?") {
			t.Errorf("the channel should know only the latest alert:\n%s", r.Input())
		}
	})
}

func TestASilentHeartbeatWorksAndSaysNothing(t *testing.T) {
	job := heartbeat
	job.Silent = true
	scenario(t, modeltest.Sequence(say("The disk is full.")), hourly(job), func(w *world) {
		w.startWithChecklist()
		w.pass(time.Hour)
		w.want("calls", w.calls(), 1)
		w.want("messages", w.Chat.Times(""), 0)
	})
}

func TestWhereAJobPosts(t *testing.T) {
	other := chat.Account{Service: "discord", ID: "other"}
	for name, c := range map[string]struct {
		job  schedules.Job
		room func(*world) assistanttest.Room
		by   chat.Account
	}{
		"its mindset's channel":        {schedules.Job{}, func(w *world) assistanttest.Room { return w.Main }, bot},
		"the default's, from a forum":  {schedules.Job{Mindset: "sysadmin"}, func(w *world) assistanttest.Room { return w.Main }, bot},
		"the owner's DM, if separate":  {schedules.Job{Mindset: "loner"}, (*world).notices, bot},
		"the owner's DM, if asked for": {schedules.Job{To: schedules.Destination{Owner: true}}, (*world).notices, bot},
		"an unbound channel, as another bot": {schedules.Job{To: schedules.Destination{Account: other, Chat: "news"}},
			func(w *world) assistanttest.Room { return w.Chat.Channel("news") }, other},
		"someone's DM": {schedules.Job{To: schedules.Destination{Account: bot, User: "sam"}},
			func(w *world) assistanttest.Room { return w.Chat.DM(assistanttest.User("Sam")) }, bot},
	} {
		t.Run(name, func(t *testing.T) {
			c.job.Action, c.job.Text = schedules.Post, "Stand-up."
			scenario(t, nil, hourly(c.job), func(w *world) {
				w.adjust = func(s *assistant.Settings) { w.AddMindset(s, "loner").Separate = true }
				w.Chat.AddAccount(other.ID)
				room := c.room(w)
				w.Start()
				w.Chat.FailNext(assistanttest.Direct, assistanttest.Dropped())
				w.pass(2 * time.Hour)
				w.want("posts there", room.Times("Stand-up."), 2)
				w.want("messages anywhere", w.Chat.Times(""), 2)
				if by := room.Hear("Stand-up.").Account; by != c.by {
					t.Errorf("it was posted by %s", by)
				}
			})
		})
	}
}

func TestNothingOfMainsGoesOutUnderASeparateAgentsBot(t *testing.T) {
	for says, to := range map[string]schedules.Destination{"Stand-up.": {Owner: true}, "was not found": {Account: bot, Chat: "nowhere"}} {
		scenario(t, nil, hourly(schedules.Job{Action: schedules.Post, Text: "Stand-up.", To: to}), func(w *world) {
			w.adjust = func(s *assistant.Settings) {
				w.AddMindset(s, "loner").Separate = true
				s.Roster.Bindings = append(s.Roster.Bindings, mindsets.Binding{Mindset: "loner", Service: bot.Service, Account: bot.ID})
			}
			second := w.Chat.AddAccount("second")
			w.Start()
			w.pass(2 * time.Hour)
			w.Chat.DMWith(second, assistanttest.Owner).Hear(says)
			w.want("messages from the separate agent's bot", w.notices().Times(""), 0)
		})
	}
}

func TestADestinationThatCannotBeHadIsToldOnce(t *testing.T) {
	for says, to := range map[string]schedules.Destination{
		`"nowhere" was not found`:           {Account: bot, Chat: "nowhere"},
		"is a forum":                        {Account: bot, Chat: "dev"},
		"there is no account slack/default": {Account: chat.Account{Service: "slack", ID: "default"}, Chat: "news"},
	} {
		scenario(t, nil, hourly(schedules.Job{Action: schedules.Work, Text: "Report.", To: to}), func(w *world) {
			w.Start()
			w.pass(day)
			w.want(says, w.notices().Times(says), 1)
			w.want("calls", w.calls(), 0)
		})
	}
}

func TestAJobWaitsOutAnOutageAndHappensOnce(t *testing.T) {
	job := hourly(schedules.Job{Action: schedules.Work, Text: "Summarise the news."})
	scenario(t, modeltest.Sequence(say("Nothing but rain.")), job, func(w *world) {
		w.Start()
		w.Kill()
		time.Sleep(150 * time.Minute)
		w.Start()
		w.pass(0)
		w.want("reports", w.Main.Times("Nothing but rain."), 1)
		w.want("calls that were told it is late", len(w.Model.Requests("Summarise the news.", "Late:")), 1)
	})
}

func TestAJobOpensATicketUnlessItsLastIsUnderWay(t *testing.T) {
	var hold chan struct{}
	script := func(r modeltest.Request) modeltest.Reply {
		if len(r.Results()) == 0 {
			return use("ticket_update", modeltest.Args{"status": "done"})
		}
		return modeltest.Reply{Text: "Updated.", Hold: hold}
	}
	job := schedules.Job{Action: schedules.Ticket, Mindset: "sysadmin", Title: "Updates", Text: "Apply them.", To: schedules.Destination{Account: bot, Chat: "justin"}}
	scenario(t, script, hourly(job), func(w *world) {
		hold = make(chan struct{})
		w.adjust = func(s *assistant.Settings) { s.TurnTimeout = day }
		w.Start()
		time.Sleep(150 * time.Minute)
		close(hold)
		w.Ticket(1).Tagged(chat.Done)
		w.pass(30 * time.Minute)
		w.Ticket(2).Tagged(chat.Done)
		w.want("posts", len(w.Chat.Forum("sysadmin").Posts()), 2)
		w.want("links in the channel", w.Main.Times("Updates"), 2)
		w.want("calls for main", len(w.Model.Requests(assistanttest.Main)), 0)
	})
}

func TestTheDigestNeedsNoModelAndSkipsAnEmptyBoard(t *testing.T) {
	digest := schedules.Job{Name: "digest", Mindset: "main", Action: schedules.Digest, Rule: scheduler.Rule{Cron: "0 8 * * *", Zone: "UTC"}}
	scenario(t, modeltest.Sequence(say("Which colour?")), []schedules.Job{digest}, func(w *world) {
		w.Start()
		w.pass(day)
		w.want("digests of an empty board", len(w.Main.Messages()), 0)
		w.Chat.Forum("dev").Post("Paint the shed", "Please.").Tagged(chat.Review)
		w.pass(day)
		if m := w.Main.Hear("Paint the shed"); !strings.Contains(m.Text, "review") || m.At.UTC().Hour() != 8 {
			t.Errorf("at %v the digest was:\n%s", m.At, m.Text)
		}
		w.want("calls", w.calls(), 1)
	})
}

func TestAJobWithNoDestinationStaysOutOfGroups(t *testing.T) {
	for _, name := range []string{"listed", "bound", "listed on the board's service"} {
		t.Run(name, func(t *testing.T) {
			scenario(t, nil, hourly(schedules.Job{Action: schedules.Post, Text: "Your balance."}), func(w *world) {
				service := w.Chat
				if name != "listed on the board's service" {
					service = w.AddService("telegram")
					service.Plain = true
				}
				group, account := service.Channel("family"), service.Account()
				w.adjust = func(s *assistant.Settings) {
					s.Roster.Bindings = nil
					s.Access[account] = intake.Access{Rules: []chat.Rule{{Chat: "family"}}}
					if name == "bound" {
						s.Roster.Bindings = []mindsets.Binding{{Mindset: "main", Service: account.Service, Chat: "family"}}
					}
				}
				w.Start()
				w.pass(time.Hour)
				w.want("posts in the group", group.Times(""), 0)
				w.want("posts to the owner", w.notices().Times("Your balance."), 1)
			})
		})
	}
}

func TestAJobForAnOwnerWhoIsNotKnownGoesToTheLocalBoard(t *testing.T) {
	telegram := chat.Account{Service: "telegram", ID: "default"}
	for _, to := range []schedules.Destination{{Account: telegram}, {Account: telegram, Owner: true}} {
		scenario(t, nil, hourly(schedules.Job{Action: schedules.Post, Text: "Your balance.", To: to}), func(w *world) {
			service, board := w.AddService(telegram.Service), w.AddService("board")
			service.Plain = true
			group, home := service.Channel("family"), board.Channel("main")
			w.adjust = func(s *assistant.Settings) {
				s.Accounts[2].Local = true
				s.Access[telegram] = intake.Access{Rules: []chat.Rule{{Chat: "family"}}}
				s.Roster.Bindings = []mindsets.Binding{{Mindset: "main", Service: "board", Chat: "main"}}
			}
			w.Start()
			w.Do(func(tx *journal.Tx) {
				tx.Unlink(journal.Identity{Service: telegram.Service, User: assistanttest.Owner.ID}, journal.Owner)
			})
			w.pass(time.Hour)
			w.want("posts in the group", group.Times(""), 0)
			w.want("posts on the board", home.Times("Your balance."), 1)
		})
	}
}
