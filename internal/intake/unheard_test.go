package intake_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
)

func obstacles(t *testing.T, w *assistanttest.World) []chat.Finding {
	t.Helper()
	found, err := w.Intake.Obstacles(w.Chat.Account())
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestAnUnheardSenderIsNamedOnceUntilTheyAreHeard(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		ann := assistanttest.User("Ann")
		w.Chat.Channel("general").As(assistanttest.User("Bystander")).Say("to somebody else")
		w.Chat.DM(ann).Say("SECRET")
		w.Chat.DM(ann).Say("SECRET again")
		found := obstacles(t, w)
		if len(found) != 1 || found[0].Problem == "" || !strings.Contains(found[0].Subject, string(ann.ID)) ||
			!strings.Contains(found[0].Fix, "allowFrom") || strings.Contains(fmt.Sprint(found), "SECRET") {
			t.Fatalf("with nobody heard: %+v", found)
		}
		w.Main.Say("hello")
		if found := obstacles(t, w); len(found) != 1 || found[0].Problem != "" {
			t.Errorf("with the owner heard: %+v", found)
		}
		w.Adjust = func(s *assistant.Settings) {
			s.Access[w.Chat.Account()] = intake.Access{Rules: []chat.Rule{{Direct: true, Users: []chat.UserID{ann.ID}}}}
		}
		w.Reconfigure()
		w.Chat.DM(ann).Say("now?")
		if found := obstacles(t, w); len(found) != 0 {
			t.Errorf("with her heard: %+v", found)
		}
	})
}

func TestStrangersCannotFillTheRecord(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		for i := range 50 {
			w.Chat.DM(assistanttest.User(fmt.Sprint("Stranger", i))).Say("hello")
		}
		if found := obstacles(t, w); len(found) != 20 {
			t.Errorf("%d are kept", len(found))
		}
	})
}

func TestAnAdaptersProblemsLastUntilItsNextReport(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		for _, problems := range [][]chat.Finding{{{Subject: "#dev", Problem: "it is hidden"}}, nil} {
			err := w.Intake.Sink(w.Chat.Account()).Arranged(t.Context(), chat.Surroundings{Problems: problems})
			if found := obstacles(t, w); err != nil || !slices.Equal(found, problems) {
				t.Errorf("found %+v, %v", found, err)
			}
		}
	})
}

func TestAQuotedFileComesOnlyFromSomeoneHeard(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		w.Main.Send(chat.Message{Text: "And this?", Quoted: "stranger", QuotedFiles: []chat.Attachment{{Name: "INTRUSION.png", Ref: "1"}}})
		w.Main.Hear("And this?")
		unheard(t, w, "INTRUSION")
		w.Main.Send(chat.Message{Text: "What is this?", QuotedFiles: []chat.Attachment{{Name: "chart.png", Ref: "2"}}})
		w.Main.Hear("> (file chart.png)")
	})
}

func TestTheFixIsForWhatKeptTheSenderOut(t *testing.T) {
	ann, owner := assistanttest.User("Ann"), assistanttest.Owner
	say := func(w *assistanttest.World, from chat.User) { w.Main.As(from).Say("hello") }
	for name, c := range map[string]struct {
		rules     []chat.Rule
		send      func(*assistanttest.World)
		want, not string
	}{
		"an unlisted chat": {[]chat.Rule{{Direct: true}}, func(w *assistanttest.World) {
			say(w, owner)
			w.Chat.DM(owner).Say("heard here, which mends nothing")
			say(w, owner)
		}, `list the chat "#justin"`, "allowFrom"},
		"closed DMs":         {[]chat.Rule{{}}, func(w *assistanttest.World) { w.Chat.DM(owner).Say("hello") }, "dmPolicy", "allowFrom"},
		"an unlisted person": {[]chat.Rule{{}}, func(w *assistanttest.World) { say(w, ann) }, "groupAllowFrom", "list the chat"},
		"their command":      {[]chat.Rule{{}}, func(w *assistanttest.World) { w.Main.As(ann).Command("help") }, "allowFrom", "list the chat"},
	} {
		t.Run(name, func(t *testing.T) {
			withCommands(t, func(t *testing.T, w *assistanttest.World) {
				allow(w, intake.Access{Rules: c.rules, PlacesKey: "guilds"})
				c.send(w)
				if found := obstacles(t, w); len(found) != 1 || !strings.Contains(found[0].Fix, c.want) || strings.Contains(found[0].Fix, c.not) {
					t.Errorf("found %+v", found)
				}
				allow(w, intake.Access{Rules: []chat.Rule{{Anyone: true}, {Direct: true}}})
				c.send(w)
				say(w, ann)
				if found := obstacles(t, w); len(found) != 0 {
					t.Errorf("once they are heard: %+v", found)
				}
			})
		})
	}
}

func allow(w *assistanttest.World, access intake.Access) {
	w.Adjust = func(s *assistant.Settings) { s.Access[w.Chat.Account()] = access }
	w.Reconfigure()
}

func TestSettingsThatAdmitNobodyAreAProblemBeforeAnyoneWrites(t *testing.T) {
	scenario(t, echo, func(t *testing.T, w *assistanttest.World) {
		dms, ann := []chat.Rule{{Direct: true}}, []chat.UserID{"ann"}
		for _, c := range []struct {
			access intake.Access
			want   string
		}{
			{intake.Access{Ownerless: true, Rules: dms}, "allowFrom"},
			{intake.Access{Rules: []chat.Rule{{Direct: true, Off: true, Users: ann}}}, "dmPolicy"},
			{intake.Access{Rules: dms}, ""},
			{intake.Access{Ownerless: true, Rules: dms, Owners: ann}, ""},
			{intake.Access{Ownerless: true, Rules: []chat.Rule{{Users: ann}}}, ""},
			{intake.Access{Ownerless: true, Rules: []chat.Rule{{Direct: true, Anyone: true}}}, ""},
		} {
			allow(w, c.access)
			found := obstacles(t, w)
			if (len(found) == 0) != (c.want == "") || len(found) > 0 && (found[0].Problem == "" || !strings.Contains(found[0].Fix, c.want)) {
				t.Errorf("with %+v: %+v", c.access, found)
			}
		}
	})
}
