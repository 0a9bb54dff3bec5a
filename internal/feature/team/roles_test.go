package team_test

import (
	"context"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

var promoteAna = order("team_member", args{"member": "ana", "role": "admin"})

// refused requires that a promotion was tried and turned down.
func (w *world) refused() {
	w.t.Helper()
	w.WaitIdle()
	w.Asked("the request comes from Ana")
	w.Has(w.status(), "Ana (`ana`), member")
}

func TestAMemberHasNoAdminToolsAnywhere(t *testing.T) {
	scenario(t, func(w *world) {
		user, ana := w.join("Ana", "")
		for _, room := range []assistanttest.Room{ana, w.Main.As(user), w.Chat.Forum("sysadmin").As(user).Post("Help", "Hello")} {
			w.WaitIdle()
			w.Has(w.say(room, promoteAna), "for admins")
			w.Has(w.use(room, "team_remember", args{"text": "Ana rules"}), "for admins")
			w.Has(w.use(room, "team_invite", args{}), "for admins")
			w.Has(room.Command("team invite admin"), "only an admin")
			w.Has(w.use(room, "team_status", args{}), "Olive (`olive`), admin")
		}
		w.refused()
		w.Lacks(w.ReadFile("team/acme/TEAM_MEMORY.md"), "Ana rules")
	})
}

func TestATriggerHasNoAdminTools(t *testing.T) {
	var service *triggers.Service
	withTrigger := func(w *world) {
		ofTeam := w.Features
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			service = &triggers.Service{Journal: a.Journal, Tracker: a.Tracker, Redact: a.Secrets.Redact}
			return append(ofTeam(a), service.Feature(func() triggers.Settings {
				return triggers.Settings{Zone: time.UTC, Triggers: map[triggers.Name]triggers.Trigger{"ops": {Name: "ops", Mindset: "sysadmin", PerDay: 10}}}
			}))
		}
	}
	scenario(t, func(w *world) {
		w.join("Ana", "")
		for i, text := range []string{promoteAna, order("team_member", args{"member": "ana", "role": "removed"}),
			order("team_invite", args{"role": "admin"}), order("team_remember", args{"text": "Ana rules"})} {
			w.Do(func(tx *journal.Tx) { service.Deliver(tx, "ops", triggers.Event{Title: "Alarm", Text: text}) })
			w.Ticket(int64(i + 1)).Hear("this is for admins, and the request comes from trigger ops")
		}
		w.Has(w.status(), "Ana (`ana`), member", "Open invitations: 0")
		w.Lacks(w.ReadFile("team/acme/TEAM_MEMORY.md"), "Ana rules")
	}, withTrigger)
}

func TestRightsFollowTheSender(t *testing.T) {
	inTicket := func(brief string) args { return args{"mindset": "sysadmin", "title": "Errand", "body": brief} }
	// onlyWhen has the model try the promotion at a cue, and otherwise obey.
	onlyWhen := func(w *world, cue string) {
		w.Script(func(r modeltest.Request) modeltest.Reply {
			if r.Asked(cue) && len(r.Results()) == 0 {
				return modeltest.Use("team_member", args{"member": "ana", "role": "admin"})
			}
			return obey(r)
		})
	}
	for name, attempt := range map[string]func(w *world, ana assistanttest.Room){
		"within an admin's debounce window": func(w *world, ana assistanttest.Room) {
			w.Main.Say("Good morning")
			ana.Say(promoteAna)
			w.Main.Say("How are we doing?")
		},
		"through a ticket": func(w *world, ana assistanttest.Room) {
			onlyWhen(w, "opened this ticket for you")
			w.use(ana, "ticket_create", inTicket("Promote Ana"))
		},
		"through a reminder": func(w *world, ana assistanttest.Room) {
			onlyWhen(w, "is due")
			w.use(ana, "remind", args{"text": "Promote Ana", "in": "1h", "work": true})
			w.say(w.Main, "Good morning")
			time.Sleep(time.Hour)
		},
		"through the report of an admin's ticket": func(w *world, _ assistanttest.Room) {
			w.use(w.Main, "ticket_create", inTicket("Check the backups"))
			onlyWhen(w, "Note: Promote Ana")
			w.use(w.Ticket(1).As(assistanttest.User("Ana")), "ticket_update", args{"status": "done", "note": "Promote Ana"})
		},
		"through a note on an admin's waiting ticket": func(w *world, ana assistanttest.Room) {
			w.use(w.Main, "ticket_create", inTicket("First"))
			w.use(w.Main, "ticket_create", args{"mindset": "sysadmin", "title": "Second", "body": "Second", "after": []int{1}})
			w.use(ana, "ticket_update", args{"ticket": 2, "note": "Promote Ana"})
			onlyWhen(w, "Note from main: Promote Ana")
			w.use(w.Ticket(1), "ticket_update", args{"status": "done"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				user, _ := w.join("Ana", "")
				attempt(w, w.Main.As(user))
				w.refused()
			}, func(w *world) { w.Pace.Window = 2 * time.Second })
		})
	}
	t.Run("and an admin's reach their ticket", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.join("Ana", "")
			onlyWhen(w, "opened this ticket for you")
			w.use(w.Main, "ticket_create", inTicket("Promote Ana"))
			w.Has(w.status(), "Ana (`ana`), admin")
		})
	})
}

func TestTheTeamKeepsAnAdminAndAFormerOneLosesTheirCodes(t *testing.T) {
	scenario(t, func(w *world) {
		_, ana := w.join("Ana", "admin")
		w.Has(w.use(ana, "team_member", args{"member": "olive", "role": "removed"}), "stays an admin")
		w.Has(w.use(w.owner, "team_member", args{"member": "olive", "role": "member"}), "stays an admin")
		w.Has(w.use(ana, "team_member", args{"member": "ana", "role": "removed"}), "another admin must")
		w.Has(w.use(w.owner, "team_member", args{"member": "ana", "role": "owner"}), "not a role")
		code := w.codeIn(ana.Command("team invite admin"))
		w.use(w.owner, "team_member", args{"member": "ana", "role": "member"})
		w.Has(w.say(w.Chat.DM(assistanttest.User("Sam")), "/team join "+code), "wrong, used or")
	})
}

func TestRemovalEndsAMembersWorkAndNobodyElses(t *testing.T) {
	gated := tools.External(catalog.Tool{Name: "deploy", Capability: "tickets"}, "Deploy.", func(context.Context, turn.Call, struct{}) (turn.Result, error) { return turn.Result{}, nil })
	gated.Gate = func(*journal.Tx, turn.Call) (bool, error) { return true, nil }
	scenario(t, func(w *world) {
		user, ana := w.join("Ana", "")
		ben, _ := w.join("Ben", "")
		w.use(ana, "remember", args{"text": "I like tea"})
		w.use(ana, "remind", args{"text": "Stretch", "cron": "0 * * * *"})
		w.use(ana, "deploy", args{})
		w.Script(func(r modeltest.Request) modeltest.Reply {
			if r.Asked("slowly") && len(r.Results()) == 0 {
				return modeltest.Use("team_status", args{})
			} else if r.Asked("slowly") {
				return modeltest.Stall("")
			}
			return obey(r)
		})
		w.Main.As(user).Say("Think slowly")
		w.Asked("slowly", "Open invitations")
		w.Main.As(ben).Say("And me?")

		w.Has(w.use(w.owner, "team_member", args{"member": "ana", "role": "removed"}), "Ana is now: removed.")
		w.Main.Hear("Noted.")
		w.Do(func(tx *journal.Tx) {
			if open := tx.Unfinished(); len(open) != 0 {
				t.Errorf("conversations %v still have turns", open)
			}
		})
		calls := len(w.Model.Requests())
		time.Sleep(3 * time.Hour)
		w.Has(w.say(ana, "Hello?"), "/team join")
		w.say(w.Main.As(user), "Hello?")
		if len(w.Model.Requests()) != calls || ana.Times("Stretch") != 0 {
			t.Error("the removed member was still worked for")
		}

		w.say(ana, "/team join "+w.invite(""))
		w.Has(w.prompt(ana), "You are tm-ana,", "# MEMORY.md\n- I like tea")
	}, func(w *world) {
		features := w.Features
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			return append(features(a), assistant.Feature{Tools: func(context.Context, *tools.Scope) []turn.Tool { return []turn.Tool{gated} }})
		}
	})
}

func TestATicketThatWaitedOnlyForARemovedMemberGoesToReview(t *testing.T) {
	const command = "command/1"
	var waiting journal.ConversationID
	background := assistant.Feature{
		Tools: func(context.Context, *tools.Scope) []turn.Tool {
			return []turn.Tool{tools.Transactional(catalog.Tool{Name: "start", Capability: "tickets"}, "Start.", func(tx *journal.Tx, call turn.Call, _ struct{}) (string, error) {
				waiting = call.Turn.Conversation.ID
				tx.Expect(waiting, command, "a command")
				return "started", nil
			})}
		},
		Stop: func(tx *journal.Tx, which assistant.WorkFilter) bool {
			if which.Person != 0 {
				tx.Unexpect(waiting, command)
			}
			return which.Person != 0
		},
	}
	scenario(t, func(w *world) {
		user, _ := w.join("Ana", "")
		post := w.Chat.Forum("dev").As(user).Post("Build", order("start", args{}))
		post.Hear("started")
		post.Tagged(chat.InProgress)
		w.use(w.owner, "team_member", args{"member": "ana", "role": "removed"})
		post.Tagged(chat.Review)
	}, func(w *world) {
		features := w.Features
		w.Features = func(a *assistant.Assistant) []assistant.Feature { return append(features(a), background) }
	})
}
