package consent_test

import "testing"

func TestTheModelIsToldOfAnUndo(t *testing.T) {
	scenario(t, func(w *world) {
		w.turn(w.Main, "I drink tea", share("I drink tea"))
		w.Main.Hear("I drink tea").Press("Undo")
		w.turn(w.Main, "I drink coffee", share("I drink coffee"))
		w.Asked("Undone by Olive: your change to workspaces/USER.md")
		w.reads(user, rule+"- I drink coffee\n")
	})
}
