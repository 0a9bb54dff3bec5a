package team_test

import (
	"testing"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/mindsets"
)

func TestASeparateAgentKeepsItsTicketsOutOfAChannel(t *testing.T) {
	var signal *assistanttest.Service
	scenario(t, func(w *world) {
		personal, group := signal.DM(assistanttest.Owner), signal.Channel("everyone")
		w.use(personal, "ticket_create", args{"mindset": "personal", "title": "Clinic visit", "body": "Book the clinic visit."})
		w.use(signal.Forum("errands").Posts()[0], "remind", args{"text": "Clinic at nine", "in": "1h"})
		w.use(group, "ticket_create", args{"mindset": "personal", "title": "Site visit", "body": "Plan it."})

		seen := w.use(group, "ticket_read", args{}) + w.use(group, "ticket_read", args{"ticket": 1}) +
			w.use(group, "search", args{"query": "visit"}) + w.use(group, "reminders", args{}) +
			w.say(group, "/board") + w.say(group, "/reminders")
		w.Has(seen, "Site visit")
		w.Lacks(seen, "Clinic", "clinic")

		w.Has(group.Command("board"), "Clinic visit") // only the owner sees a menu's answer
		w.Has(w.use(personal, "ticket_read", args{}), "Clinic visit", "Site visit")
	}, withCommands, withSearch, func(w *world) {
		signal = withPersonalAgent(w)
		signal.Channel("everyone")
		adjust := w.Adjust
		w.Adjust = func(s *assistant.Settings) {
			s.Roster.Bindings = append(s.Roster.Bindings, mindsets.Binding{Mindset: "personal", Service: signal.Name, Chat: "everyone"})
			adjust(s)
		}
	})
}
