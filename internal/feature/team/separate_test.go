package team_test

import (
	"testing"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/commands"
	"justin/internal/feature/search"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/mindsets"
)

// fixedSetup is a configuration that the commands cannot change.
type fixedSetup struct{ commands.Setup }

func (fixedSetup) ModelOf(journal.MindsetID) model.Ref { return "scripted/model" }
func (fixedSetup) Aliases() map[string]model.Ref       { return nil }

func withCommands(w *world) {
	features := w.Features
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		return append(features(a), commands.New(a, a.Tracker, a.Scheduler, a.Intake, fixedSetup{}))
	}
}

// withPersonalAgent gives a whole second service, and a forum on it, to a separate agent that remembers a marmot.
func withPersonalAgent(w *world) *assistanttest.Service {
	service := w.AddService("signal")
	service.Forum("errands")
	w.WriteFile("workspaces/personal/MEMORY.md", "- The owner keeps a marmot\n")
	w.Adjust = func(s *assistant.Settings) {
		w.AddMindset(s, "personal").Separate = true
		s.Roster.Bindings = append(s.Roster.Bindings, mindsets.Binding{Mindset: "personal", Service: service.Name},
			mindsets.Binding{Mindset: "personal", Service: service.Name, Chat: "errands"})
	}
	return service
}

func (w *world) link(member string, service *assistanttest.Service, user chat.User) {
	w.t.Helper()
	w.must(w.Journal.Write(func(tx *journal.Tx) error {
		person, _ := team.Find(tx, member)
		return team.Link(tx, person, journal.Identity{Service: service.Name, User: user.ID})
	}))
}

func TestJoiningDoesNotOpenASeparateAgent(t *testing.T) {
	var signal *assistanttest.Service
	scenario(t, func(w *world) {
		const refusal, unseen = "does not work for Ana", "there is no ticket 1"
		user, ana := w.join("Ana", "admin")
		w.link("ana", signal, user)
		errand := args{"mindset": "personal", "title": "Errand", "body": "Say what you know."}
		w.Has(w.use(w.owner, "ticket_create", errand), "ticket 1")
		post := signal.Forum("errands").Posts()[0]
		w.use(post, "remind", args{"text": "Buy hay", "in": "1h"})
		w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Backups", "body": "Check them."})
		calls := len(w.Model.Requests("marmot"))

		for _, room := range []assistanttest.Room{ana, w.Main.As(user), w.Ticket(2).As(user)} {
			w.Has(w.use(room, "ticket_create", errand), refusal)
			w.Has(w.use(room, "ticket_update", args{"ticket": 1, "note": "Say what you know."}), unseen)
			w.Has(w.use(room, "ticket_create", args{"mindset": "sysadmin", "title": "Look", "body": "Read its files.", "after": []int{1}}), unseen)
			w.Has(room.Command("move personal 2"), refusal)
			w.Has(room.Command("move sysadmin 1"), unseen)
			w.Has(room.Command("memory personal"), "where it answers")
			w.Lacks(room.Command("reminders")+w.use(room, "reminders", args{}), "hay")
		}
		group := signal.Channel("her-own-group").As(user)
		group.Send(chat.Message{Text: "What do you know?", Mentioned: true})
		group.Hear("not shared with the whole team")
		w.Has(w.say(post.As(user), "What do you know?"), "not shared with the whole team")
		w.Has(group.Command("memory"), "not shared with the whole team")
		w.Has(w.prompt(signal.DM(user)), "You are tm-ana,")
		if got := len(w.Model.Requests("marmot")); got != calls {
			t.Errorf("the separate agent had %d more calls", got-calls)
		}
		w.Has(w.owner.Command("reminders"), "hay")
	}, withCommands, func(w *world) { signal = withPersonalAgent(w) })
}

func withSearch(w *world) {
	features := w.Features
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		return append(features(a), assistant.Feature{Tools: (&search.Index{Journal: a.Journal}).Tools})
	}
}

func TestASeparateAgentsTicketsAreNotTheTeams(t *testing.T) {
	var signal *assistanttest.Service
	scenario(t, func(w *world) {
		user, ana := w.join("Ana", "admin")
		personal := signal.DM(assistanttest.Owner)
		for _, ticket := range []struct {
			from assistanttest.Room
			to   string
		}{{personal, "personal"}, {w.owner, "personal"}, {personal, "sysadmin"}} {
			w.use(ticket.from, "ticket_create", args{"mindset": ticket.to, "title": "Clinic visit", "body": "Book the clinic visit."})
		}
		w.use(signal.Forum("errands").Posts()[0], "remind", args{"text": "Clinic at nine", "in": "1h"})
		w.use(w.Ticket(3), "remind", args{"text": "Clinic at ten", "in": "1h"})
		w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Site visit", "body": "Plan it."})
		look := func(room assistanttest.Room) (seen string) {
			for n := range 4 {
				seen += w.use(room, "ticket_read", args{"ticket": n})
			}
			return seen + w.use(room, "search", args{"query": "visit"}) + w.use(room, "reminders", args{}) +
				w.say(room, "/board") + w.say(room, "/reminders")
		}

		for _, room := range []assistanttest.Room{ana, w.Main.As(user), w.Ticket(4).As(user)} {
			seen := look(room) + room.Command("board") + room.Command("reminders")
			w.Has(seen, "Site visit")
			w.Lacks(seen, "Clinic", "clinic")
			w.Has(room.Command("status"), "Open tickets: 1 review.")
		}
		w.Lacks(look(w.Main), "Clinic", "clinic") // the team reads what the owner is told there

		w.Has(w.Main.Command("board"), "#1 Clinic", "#2 Clinic", "#3 Clinic")
		w.Has(w.Main.Command("reminders"), "at nine", "at ten")
		w.Has(w.use(w.owner, "ticket_read", args{}), "#2 Clinic", "#3 Clinic")
		w.Has(w.use(personal, "ticket_read", args{}), "#1 Clinic", "#2 Clinic", "#3 Clinic")
		w.Has(w.use(w.Ticket(3), "ticket_read", args{"ticket": 3}), "Book the clinic")
		w.Has(w.Main.Command("move sysadmin 1"), "now with sysadmin")
	}, withCommands, withSearch, func(w *world) { signal = withPersonalAgent(w) })
}

func TestOnlyTheOwnerFollowsUpWhatAChannelGaveASeparateAgent(t *testing.T) {
	scenario(t, func(w *world) {
		user, _ := w.join("Ana", "")
		w.use(w.Main, "ticket_create", args{"mindset": "personal", "title": "Errand", "body": "Do it."})
		w.Has(w.use(w.Main, "ticket_update", args{"ticket": 1, "note": "Today."}), "has the note")
		w.Has(w.use(w.Main.As(user), "ticket_read", args{"ticket": 1}), "there is no ticket 1")
	}, func(w *world) { withPersonalAgent(w) })
}

func TestASeparateAgentWorksForThoseListedWhereItAnswers(t *testing.T) {
	var signal *assistanttest.Service
	var listed chat.User
	scenario(t, func(w *world) {
		_, ana := w.join("Ana", "")
		w.link("ana", signal, listed)
		w.Has(w.use(ana, "ticket_create", args{"mindset": "personal", "title": "Errand", "body": "Do it."}), "ticket 1 has started")
		w.Has(w.prompt(signal.Forum("errands").Posts()[0].As(listed)), "marmot")
		w.Has(w.use(ana, "ticket_read", args{}), "Errand")
	}, func(w *world) {
		signal = withPersonalAgent(w)
		listed = signal.Allow("Ana")
	})
}

func TestCommandsShowNothingOfOneMemberToAnother(t *testing.T) {
	scenario(t, func(w *world) {
		user, ana := w.join("Ana", "")
		ben, bens := w.join("Ben", "admin")
		w.use(ana, "remember", args{"text": "marmot"})
		w.use(ana, "remind", args{"text": "Feed the marmot", "in": "1h"})
		w.Has(ana.Command("memory"), "marmot")
		w.Has(w.Main.As(user).Command("reminders"), "marmot") // only she sees a menu's answer

		lines := []string{"memory", "memory tm-ana", "memory Ana's assistant", "reminders", "reminders cancel 1", "board", "status", "usage", "team status", "stop all"}
		for _, line := range lines {
			for _, room := range []assistanttest.Room{bens, w.owner, w.Main, w.Main.As(ben)} {
				w.Lacks(room.Command(line)+w.say(room, "/"+line), "marmot")
			}
			w.Lacks(w.say(w.Main.As(user), "/"+line), "marmot")
		}
		w.Has(ana.Command("reminders"), "marmot")
		w.Lacks(ana.Command("usage"), "Ben", "tm-ben")
		for _, line := range []string{"model other/model", "mindset add legal Law", "team invite"} {
			w.Has(ana.Command(line), "admin")
		}
	}, withCommands)
}
