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
