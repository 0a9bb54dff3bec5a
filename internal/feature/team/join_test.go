package team_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/team"
	"justin/internal/journal"
)

func TestAStrangerGetsOneHintAndCostsNoModelCall(t *testing.T) {
	scenario(t, func(w *world) {
		stranger := assistanttest.User("Sam")
		dm := w.Chat.DM(stranger)
		w.Has(w.say(dm, "Hello?"), "Acme", "/team join CODE")
		w.Restart()
		more := w.say(dm, "Anyone?") + w.say(dm, "/team status") + w.say(dm, "/team invite") + w.say(w.Main.As(stranger), "Hello?")
		if more != "" || len(w.Model.Requests()) != 0 {
			t.Errorf("a stranger was told %q, and cost %d calls", more, len(w.Model.Requests()))
		}
	})
}

func TestACodeWorksOnceAndForADay(t *testing.T) {
	scenario(t, func(w *world) {
		code, late := w.invite("admin"), w.invite("")
		ana, ben := w.Main.As(assistanttest.User("Ana")), w.Chat.DM(assistanttest.User("Ben"))
		time.Sleep(23 * time.Hour)
		w.Has(w.say(ana, "/TEAM Join  `"+strings.ToLower(code)+"`."), "Welcome to Acme, Ana")
		w.Has(w.say(ben, "/team join "+code), "wrong, used or")
		time.Sleep(time.Hour)
		w.Has(w.say(ben, "/team join "+late), "wrong, used or")
		w.Has(w.status(), "Ana (`ana`), admin", "Open invitations: 0")
		w.Lacks(w.status(), "Ben")
		w.Has(w.prompt(ana), assistanttest.Main)
	})
}

func TestACodeIsNeverStoredPostedInPublicOrShownToAModel(t *testing.T) {
	scenario(t, func(w *world) {
		w.Has(w.say(w.Main, "/team invite"), "in a DM")
		w.Has(w.use(w.Main, "team_invite", args{}), "in a DM")
		w.Has(w.status(), "Open invitations: 0")

		codes := []string{w.invite(""), w.codeIn(w.say(w.owner, "/team invite")), w.codeIn(w.use(w.owner, "team_invite", args{}))}
		for i, code := range codes {
			w.Has(w.say(w.Chat.DM(assistanttest.User(fmt.Sprint("Guest", i))), "/team join "+code), "Welcome")
		}
		w.Lacks(w.prompt(w.owner), codes...)
		files, _ := filepath.Glob(filepath.Join(w.Dir, "state", "journal.db*"))
		var stored string
		for _, file := range files {
			stored += w.ReadFile("state/" + filepath.Base(file))
		}
		for _, code := range codes {
			if !strings.Contains(stored, "Guest2") || strings.Contains(stored, code) {
				t.Errorf("the journal holds %s, or was not read", code)
			}
		}
	})
}

func TestACodeThatOthersHaveSeenIsVoid(t *testing.T) {
	scenario(t, func(w *world) {
		code := w.invite("admin")
		w.Has(w.say(w.Main, "/team join "+code), "already")
		w.Has(w.say(w.Chat.DM(assistanttest.User("Sam")), "/team join "+code), "wrong, used or")
	})
}

func TestOneSendersGuessesAreLimitedAcrossARestart(t *testing.T) {
	scenario(t, func(w *world) {
		code, dm := w.invite(""), w.Chat.DM(assistanttest.User("Sam"))
		for range 20 {
			dm.Say("/team join AAAAA1")
		}
		w.Restart()
		w.say(dm, "/team join "+code)
		if dm.Times("wrong, used or") != 5 || dm.Times("too many") != 1 || dm.Times("") != 6 {
			t.Error("there should be five refusals, and one word to wait")
		}
		w.Has(dm.Command("team join "+code), "too many")
		w.join("Ana", "")
		time.Sleep(time.Hour)
		w.Has(w.say(dm, "/team join "+code), "Welcome")
	})
}

func TestManyStrangersCanNeitherGuessFreelyNorFloodAChannel(t *testing.T) {
	scenario(t, func(w *world) {
		code := w.invite("")
		for i := range 60 {
			room := w.Main.As(assistanttest.User(fmt.Sprint("Stranger", i)))
			room.Say("/team join")
			room.Say("/team join AAAAA1")
		}
		w.WaitIdle()
		if said := w.Main.Times(""); said == 0 || said > 5 {
			t.Errorf("the channel got %d answers", said)
		}
		dm := w.Chat.DM(assistanttest.User("Ana"))
		w.Has(w.say(dm, "/team join "+code), "too many")
		time.Sleep(time.Hour)
		w.Has(w.say(dm, "/team join "+code), "Welcome")
	})
}

func TestANameGivesNobodyAnothersFiles(t *testing.T) {
	scenario(t, func(w *world) {
		w.WriteFile("team/acme/members/ana/MEMORY.md", "- marmot\n")
		w.join("Ana", "")
		for i, name := range []string{"ANA", "../ana", "安娜"} {
			dm := w.Chat.DM(chat.User{ID: chat.UserID(fmt.Sprint(i)), Name: name})
			w.say(dm, "/team join "+w.invite(""))
			w.Lacks(w.prompt(dm), "marmot")
		}
		w.Has(w.status(), "`ana-2`", "`ana-3`", "`ana-4`", "安娜 (`member`)")
	})
}

func TestAnAllowlistCountsOnlyIfJoiningIsOptional(t *testing.T) {
	var guest chat.User
	scenario(t, func(w *world) {
		dm := w.Chat.DM(guest)
		w.Has(w.say(dm, "Hello"), "/team join")
		w.settings.MembersOnly = false
		w.Reconfigure()
		w.Has(w.prompt(dm), assistanttest.Main)
		w.Has(w.use(dm, "team_invite", args{}), "for admins")
		w.say(dm, "/team join "+w.invite(""))
		w.Has(w.prompt(dm), "You are tm-gus,")
	}, func(w *world) { guest = w.Chat.Allow("Gus") })
}

func TestWithoutATeamNothingOfItIsOffered(t *testing.T) {
	scenario(t, func(w *world) {
		w.Lacks(w.prompt(w.owner), "team_", "tm-")
		if said := w.say(w.Chat.DM(assistanttest.User("Sam")), "/team join AAAAAA"); said != "" {
			t.Errorf("a stranger was told %q", said)
		}
		for _, command := range w.Intake.Layout(w.Chat.Account()).Commands {
			if name := command.Name; name != "accept" && name != "reject" && name != "undo" {
				t.Errorf("the menu has %v", command)
			}
		}
	}, func(w *world) { w.settings.ID = "" })
}

func TestAnImportKeepsHandlesAndCanBeRepeated(t *testing.T) {
	member := func(handle string, role journal.Role, user chat.UserID) team.Member {
		return team.Member{Person: journal.Person{Name: strings.ToUpper(handle), Handle: handle, Role: role}, Identities: []journal.Identity{{Service: "discord", User: user}}}
	}
	w := &world{World: assistanttest.Start(t, obey), t: t}
	load := func(members ...team.Member) (listed string, err error) {
		w.Do(func(tx *journal.Tx) { err, listed = team.Import(tx, members), fmt.Sprint(team.Members(tx)) })
		return listed, err
	}
	const want = "[{{1 B2 owner b2 false} [{discord owner}]} {{2 A1 admin a1 false} [{discord 1}]}]"
	for range 2 {
		listed, err := load(member("a1", journal.RoleAdmin, "1"), member("b2", journal.RoleMember, assistanttest.Owner.ID))
		w.must(err)
		w.Has(listed, want)
	}
	other := member("a1", journal.RoleMember, "9")
	other.Name = "Someone else"
	for _, clash := range []team.Member{other, member("d4", journal.RoleMember, "1")} {
		if listed, err := load(member("c3", journal.RoleMember, "3"), clash); err == nil || listed != want {
			t.Errorf("importing %v gave %v, and left %s", clash, err, listed)
		}
	}
}

func TestACodeCanBePastedAsItWasShown(t *testing.T) {
	scenario(t, func(w *world) {
		for name, form := range map[string]string{"Ana": "`/team join CODE`", "Ben": "`/justin team join CODE`", "Cy": " /team join `CODE`"} {
			w.Has(w.say(w.Chat.DM(assistanttest.User(name)), strings.Replace(form, "CODE", w.invite(""), 1)), "Welcome to Acme, "+name)
		}
	})
}

func TestAnIncompleteCommandListsItsChoicesAndCostsNoModelCall(t *testing.T) {
	scenario(t, func(w *world) {
		for _, line := range []string{"/team", "/team joim " + w.invite("")} {
			w.Has(w.say(w.owner, line), "/team join", "/team status")
		}
		if calls := len(w.Model.Requests()); calls != 0 {
			t.Errorf("the model was called %d times", calls)
		}
	})
}
