package forum_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

func limit(w *world, limits forum.Settings) {
	w.Adjust = func(s *assistant.Settings) { s.Tickets = limits }
	w.Reconfigure()
}

func posts(w *world) int {
	return len(w.Chat.Forum("dev").Posts()) + len(w.Chat.Forum("sysadmin").Posts())
}

func TestOneMessageOpensOnlySoManyTicketsAndAnotherRenewsThat(t *testing.T) {
	job := open("sysadmin", "finish")
	scenario(t, when("Go", obey, job, job, job, job), func(t *testing.T, w *world) {
		limit(w, forum.Settings{Tickets: 2, Depth: 4, Turns: 60})
		w.Main.Say("Go")
		rest(w)
		want(t, "tickets", posts(w), 2)
		want(t, "notices", w.Main.Times("limits.tickets"), 1)

		w.Main.Say("Go on")
		rest(w)
		want(t, "tickets", posts(w), 4)
	})
}

func TestDelegationGoesOnlySoDeep(t *testing.T) {
	scenario(t, when("pass it on", obey, open("sysadmin", "pass it on")), func(t *testing.T, w *world) {
		w.Main.Say("pass it on")
		rest(w)
		want(t, "tickets", posts(w), 4)
		w.Ticket(4).Hear("limits.depth")
	})
}

func TestMindsetsThatKeepAnsweringEachOtherAreStopped(t *testing.T) {
	script := when("Go", func(r request) reply {
		if r.Instructed(assistanttest.Main) {
			return r.Step(note(1, "Try again."), say("Asked again."))
		}
		return r.Step(status("blocked", "Still stuck."), say("I cannot."))
	}, open("sysadmin", "work"))
	scenario(t, script, func(t *testing.T, w *world) {
		limit(w, forum.Settings{Tickets: 20, Depth: 4, Turns: 9})
		w.Main.Say("Go")
		rest(w)
		want(t, "turns", w.Chat.Times("Arranged.")+w.Chat.Times("Asked again.")+w.Chat.Times("I cannot."), 9)
		want(t, "notices", w.Chat.Times("limits.turns"), 1)
		w.Ticket(1).Tagged(chat.Blocked)
	})
}

func TestWhatTheToolsRefuse(t *testing.T) {
	for name, c := range map[string]struct {
		call reply
		says string
	}{
		"an unknown mindset":       {open("lawyer", "work"), "design-engineer, sysadmin"},
		"an unknown ticket":        {open("sysadmin", "work", 9), "no ticket 9"},
		"waiting for its opener":   {open("sysadmin", "work", 2), "cycle"},
		"an empty brief":           {open("sysadmin", " "), "needs a body"},
		"a huge brief":             {open("sysadmin", strings.Repeat("x", 100_001)), "in a file"},
		"an unknown status":        {status("finished", ""), "not a status"},
		"a note on a closed one":   {note(1, "again"), "only a person can reopen"},
		"a file outside its reach": {modeltest.Use("ticket_update", modeltest.Args{"files": []string{"../sysadmin/SOUL.md"}}), "error"},
		"a misnamed argument":      {modeltest.Use("ticket_update", modeltest.Args{"state": "done"}), `unknown field "state"`},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, when("Try", obey, c.call), func(t *testing.T, w *world) {
				w.Chat.Forum("sysadmin").Post("Old", "finish").Tagged(chat.Done)
				w.Chat.Forum("dev").Post("Job", "Try it").Hear("Arranged.")
				w.Has(lastResult(w), "error: ", c.says)
				want(t, "tickets", posts(w), 2)
			})
		})
	}
}

func TestOnlyThoseInvolvedCanCloseATicket(t *testing.T) {
	cancel := modeltest.Use("ticket_update", modeltest.Args{"ticket": 1, "status": "cancelled"})
	scenario(t, when("Cancel", obey, cancel), func(_ *testing.T, w *world) {
		theirs := w.Chat.Forum("sysadmin").Post("Theirs", "Hello")
		theirs.Tagged(chat.Review)
		w.Chat.Forum("dev").Post("Mine", "Cancel it").Hear("Arranged.")
		w.Has(lastResult(w), "send a note instead")

		w.Main.Say("Cancel it")
		theirs.Tagged(chat.Cancelled)
	})
}

func TestFilesAreReadOnlyAndOnlyForThoseInvolved(t *testing.T) {
	script := func(r request) reply {
		_, site, _ := strings.Cut(r.Input(), "File: ")
		site, _, _ = strings.Cut(site, "\n")
		switch {
		case r.Asked("Go"):
			return r.Step(open("design-engineer", "build"), open("sysadmin", "deploy", 1), say("Arranged."))
		case r.Instructed(assistanttest.Engineer):
			return r.Step(modeltest.Use("write", modeltest.Args{"path": "dist/index.html", "content": "<h1>Hi</h1>"}),
				modeltest.Use("ticket_update", modeltest.Args{"status": "done", "files": []string{"dist"}}), say("Built."))
		}
		return r.Step(modeltest.Use("read", modeltest.Args{"path": site + "/index.html"}),
			modeltest.Use("write", modeltest.Args{"path": site + "/index.html", "content": "defaced"}), say("Saw: "+strings.Join(r.Results(), " / ")))
	}
	scenario(t, script, func(t *testing.T, w *world) {
		w.Main.Say("Go")
		w.Has(w.Ticket(2).Hear("Saw:").Text, "<h1>Hi</h1>", "error")
		w.Has(w.Main.Hear("Saw:").Text, "<h1>Hi</h1>")
		other := w.Chat.Forum("sysadmin").Post("Other", fmt.Sprintf("File: %s/workspaces/design-engineer/dist", w.Home.Dir()))
		want(t, "an unrelated ticket can read it", strings.Contains(other.Hear("Saw:").Text, "<h1>"), false)
		want(t, "the file", w.ReadFile("workspaces/design-engineer/dist/index.html"), "<h1>Hi</h1>")
	})
}

func TestASeparateAgentSeesOnlyItsOwnTickets(t *testing.T) {
	read := modeltest.Use("ticket_read", nil)
	scenario(t, when("Look", obey, read), func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.Roster.Mindsets[2].Separate = true }
		w.Reconfigure()
		w.Chat.Forum("dev").Post("PRIVATE-PROJECT", "ask").Tagged(chat.Review)

		w.Chat.Forum("sysadmin").Post("Its own", "Look").Hear("Arranged.")
		w.Has(lastResult(w), "Its own")
		want(t, "it sees another's ticket", strings.Contains(lastResult(w), "PRIVATE-PROJECT"), false)

		w.Main.Say("Look")
		w.Main.Hear("Arranged.")
		w.Has(lastResult(w), "#1 PRIVATE-PROJECT", "design-engineer", "Which colour?")
		want(t, "main sees its ticket", strings.Contains(lastResult(w), "Its own"), false)
	})
}

func TestAMovedTicketKeepsItsContext(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		old := w.Chat.Forum("dev").Post("Job", "The DISK is full")
		old.Tagged(chat.Review)
		w.Do(func(tx *journal.Tx) { w.Tracker.Move(tx, forum.Get(tx, 1), "sysadmin") })

		old.Hear("Moved to sysadmin")
		old.Tagged(chat.Cancelled)
		w.Ticket(1).Hear("Noted.")
		want(t, "posts in the new forum", len(w.Chat.Forum("sysadmin").Posts()), 1)
		w.Has(w.Asked(assistanttest.Sysadmin).Prompt(), "The DISK is full", "moved this ticket")
	})
}

func TestALimitWakesNobodyAndTheWorkCanGoOn(t *testing.T) {
	work := func(r request) reply {
		switch {
		case r.Asked("spin"):
			return slowly(modeltest.Use("reminders", nil))
		case r.Asked("Report on") && r.Instructed(assistanttest.Engineer):
			return r.Step(status("done", "shipped"), say("Shipped."))
		}
		return obey(r)
	}
	script := when("Go", when("get help", work, open("sysadmin", "spin")), open("design-engineer", "get help"), open("sysadmin", "finish", 1))
	scenario(t, script, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.MaxSteps = 5 }
		w.Reconfigure()
		w.Main.Say("Go")
		rest(w)
		want(t, "reports", len(w.Model.Requests("Report on")), 0)
		spinning := w.Chat.Forum("sysadmin").Posts()
		spinning = slices.DeleteFunc(spinning, func(post assistanttest.Room) bool { return post.Times("limit of 5 steps") == 0 })
		want(t, "who is told", spinning[0].Hear("is blocked").Mention, assistanttest.Owner.ID)
		w.Ticket(1).Tagged(chat.Review)

		spinning[0].Say("Just finish")
		w.Main.Hear("Reported.")
	})
}
