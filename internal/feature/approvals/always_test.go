package approvals_test

import (
	"testing"

	"justin/internal/assistant/assistanttest"
)

func TestOnlyTheOwnerAllowsAlwaysAndOnlyWhereItIsOffered(t *testing.T) {
	scenario(t, func(w *world) {
		owners := w.Chat.DM(assistanttest.Owner)
		owners.Say("Run a")
		owners.Hear("Approval 1.")
		owners.Say("/approve 1 always")
		owners.Hear("cannot be allowed always")
		w.hasRun("")

		w.question.Always = "It launches unasked."
		admins := w.Chat.DM(w.admin)
		admins.Say("Run b")
		w.Has(admins.Hear("It launches unasked.").Press("Always allow this program"), "only the owner")
		w.hasRun("")

		post := w.ticket("Run c")
		post.Hear("Approval 3.")
		post.Say("/approve 3 always")
		w.closed(post, "Approved always by")
		w.hasRun("c")
	})
}
