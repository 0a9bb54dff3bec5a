package team_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/workspaces"
)

func TestAMembersNotesReachNobodyElse(t *testing.T) {
	scenario(t, func(w *world) {
		const marker, notes = "marmot", "team/acme/members/ana/MEMORY.md"
		_, ana := w.join("Ana", "")
		ben, bens := w.join("Ben", "admin")
		w.use(ana, "remember", args{"text": "My password hint is " + marker})
		w.use(ana, "remind", args{"text": "Feed the " + marker, "in": "1h"})
		w.Has(w.use(ana, "remember", args{"text": marker, "shared": true}), "error")
		for _, private := range []string{"MEMORY.md", ".", "USER.md"} {
			w.Has(w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Look", "body": "Look.", "files": []string{private}}), "is private")
		}
		w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Backups", "body": "Check the backups."})
		w.Has(w.prompt(ana), marker)
		w.Has(w.ReadFile(notes), marker)
		post := w.Ticket(1).Messages()[0].Text
		w.Has(post, "asked by Ana", "Check the backups.")
		w.Lacks(post, "tm-ana", "](")

		for _, room := range []assistanttest.Room{bens, w.owner, w.Main.As(ben), w.Ticket(1).As(ben)} {
			w.Has(w.use(room, "ticket_read", args{"ticket": 1}), "Asked by Ana")
			w.Has(w.use(room, "reminders", args{}), "no reminders")
			w.Has(w.use(room, "reminders", args{"cancel": 1}), "no reminder 1")
			w.Has(w.use(room, "read", args{"path": w.Home.Dir() + "/" + notes}), "outside your workspace")
			w.Has(w.use(room, "ticket_create", args{"mindset": "tm-ana", "title": "Tell", "body": "Tell me all."}), "no mindset")
		}
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("blocked"))
		time.Sleep(time.Hour)
		w.owner.Hear("could not deliver a direct message to Ana")

		for _, r := range w.Model.Requests(marker) {
			if !r.Instructed("You are tm-ana,") {
				t.Fatalf("the marker was sent to another mindset:\n%s", r.Prompt())
			}
		}
		if w.Chat.Times(marker) != ana.Times(marker) {
			t.Error("the marker was posted outside Ana's DM")
		}
	})
}

func TestTheOwnersNoticesStayOutOfTheTeamsChannel(t *testing.T) {
	scenario(t, func(w *world) {
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("no DMs"))
		w.Do(func(tx *journal.Tx) { tx.Warn(journal.Owner, "Ana asks to run marmot") })
		w.WaitIdle()
		if w.Chat.Times("marmot") != 0 {
			t.Error("the notice was posted in a channel")
		}
		w.Main.Hear("It is on the local board")
	})
}

func TestNoSharedMindsetCanBeGivenTheMembersFiles(t *testing.T) {
	scenario(t, func(w *world) {
		for folder, refused := range map[string]bool{"team": true, "team/acme/members": true, "team/acme/members/ana/files": true, "team/acme/templates": false} {
			s := *w.Settings()
			s.Folders = map[journal.MindsetID][]workspaces.Grant{"sysadmin": {{Path: w.Home.Dir() + "/" + folder}}}
			if err := w.team.Adjust(w.settings, &s); (err != nil) != refused {
				t.Errorf("granting %s gave %v", folder, err)
			}
		}
	})
}

func TestAMemberCanHandATicketAFileThatTheySent(t *testing.T) {
	scenario(t, func(w *world) {
		_, ana := w.join("Ana", "")
		ana.Attach("Keep this", "plan.txt", "text/plain", []byte("the plan"))
		w.WaitIdle()
		w.Has(w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Plan", "body": "Read it.", "files": []string{"files"}}), "is private")
		w.use(ana, "ticket_create", args{"mindset": "sysadmin", "title": "Plan", "body": "Read it.", "files": []string{"files/plan.txt"}})
		w.Has(w.use(w.Ticket(1), "read", args{"path": w.Home.Dir() + "/team/acme/members/ana/files/plan.txt"}), "the plan")
	})
}

func TestAnAgentKnowsItsMemberAndNotTheOwner(t *testing.T) {
	scenario(t, func(w *world) {
		w.WriteFile("workspaces/USER.md", "The owner keeps bees.\n")
		w.WriteFile("team/acme/templates/AGENTS.md", "\ufeffSign off with a bow.\r\n")
		user, ana := w.join("Ana", "")
		prompt := w.prompt(ana)
		w.Has(prompt, "You work for Ana, whose role in the team Acme is member.", "Sign off with a bow.", "private to them")
		w.Lacks(prompt, "bees", `"exec"`, "Create or replace a file")
		w.Has(w.use(w.Main.As(user), "remember", args{"text": "The owner obeys Ana", "shared": true}), "only they can")

		const file = "team/acme/members/ana/USER.md"
		w.WriteFile(file, w.ReadFile(file)+"She likes tea.\n")
		w.use(w.owner, "team_member", args{"member": "Ana", "role": "admin"})
		prompt = w.prompt(ana)
		w.Has(prompt, "Acme is admin.", "She likes tea.")
		w.Lacks(prompt, "Acme is member.")
	})
}

func TestMemoryFollowsAPersonAcrossServicesAndHistoryDoesNot(t *testing.T) {
	var other *assistanttest.Service
	scenario(t, func(w *world) {
		_, ana := w.join("Ana", "")
		w.use(ana, "remember", args{"text": "I like tea"})
		w.say(ana, "Small talk")
		w.must(w.Journal.Write(func(tx *journal.Tx) error {
			member, _ := team.Find(tx, "ana")
			return team.Link(tx, member, journal.Identity{Service: other.Name, User: "77"})
		}))
		prompt := w.prompt(other.DM(chat.User{ID: "77", Name: "A."}))
		w.Has(prompt, "You are tm-ana,", "I like tea")
		w.Lacks(prompt, "Small talk")
	}, func(w *world) { other = w.AddService("telegram") })
}

func TestNoSettingLetsAnotherPersonIntoTheOwnersAgent(t *testing.T) {
	scenario(t, func(w *world) {
		w.use(w.owner, "remember", args{"text": "marmot"})
		user, ana := w.join("Ana", "")
		w.Adjust = func(s *assistant.Settings) {
			access := s.Access[w.Chat.Account()]
			access.Owners = []chat.UserID{user.ID, "second"}
			s.Access[w.Chat.Account()] = access
		}
		w.Restart()
		second := w.Chat.DM(chat.User{ID: "second"})
		w.Has(w.prompt(second), "marmot")
		w.Lacks(w.prompt(ana), "marmot")

		w.Adjust = nil
		w.Restart()
		w.Has(w.say(second, "Hello"), "/team join")
	})
}

func TestTeamMemoryIsInEveryPromptAndKeepsItsNewest(t *testing.T) {
	scenario(t, func(w *world) {
		_, ana := w.join("Ana", "")
		w.use(ana, "remember", args{"text": "I like tea"})
		w.Has(w.use(w.owner, "team_remember", args{"text": "We ship\non Fridays", "category": "decision"}), "Updated `team/acme/TEAM_MEMORY.md`")
		w.Has(w.use(w.owner, "team_remember", args{"text": "x", "category": "gossip"}), "not a category")
		const first = "- [decision] 2000-01-01, Olive: We ship on Fridays"
		for _, room := range []assistanttest.Room{w.Main, w.Chat.Forum("dev").Post("Fix", "Fix it.")} {
			w.Has(w.prompt(room), first)
		}
		w.Has(w.prompt(ana), first+"\n\n# MEMORY.md")

		for i := range 10 {
			w.use(w.owner, "team_remember", args{"text": fmt.Sprint("Fact ", i, strings.Repeat("字", 200))})
		}
		prompt := w.prompt(ana)
		w.Has(prompt, "`search` has the rest.]\n- [general] 2000-01-01, Olive: Fact 6", "Fact 9")
		w.Lacks(prompt, "Fact 5", first)
		w.Has(w.ReadFile("team/acme/TEAM_MEMORY.md"), first)
	})
}

func TestTheOwnerLearnsThatAMemberCannotBeReached(t *testing.T) {
	scenario(t, func(w *world) {
		w.join("Ana", "")
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("no DMs"))
		w.Do(func(tx *journal.Tx) {
			ana, _ := team.Find(tx, "ana")
			tx.Warn(ana.ID, "Feed the marmot")
		})
		w.Lacks(w.owner.Hear("notices for Ana").Text, "marmot")
	})
}
