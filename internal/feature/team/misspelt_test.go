package team_test

import (
	"testing"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/intake"
)

func TestAMisspeltEntryThatClosesAChannelLeavesOnlyTheOwnerHeard(t *testing.T) {
	scenario(t, func(w *world) {
		user, _ := w.join("Ana", "")
		w.Has(w.say(w.Main.As(user), "Hello"), "Noted.")
		w.Accounts.Update(w.Chat.Account(), func(st *accounts.State) { st.Found.Unknown = []string{"justn"} })
		w.Lacks(w.say(w.Main.As(user), "Hello"), "Noted.")
		w.Has(w.say(w.Main, "Hello"), "Noted.")
	}, func(w *world) {
		w.Adjust = func(s *assistant.Settings) {
			s.Access[w.Chat.Account()] = intake.Access{Rules: []chat.Rule{{Direct: true}, {Chat: "justn", Off: true}, {}}}
		}
	})
}
