package signal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/signal/signaltest"
)

func TestAnInvitationIsAcceptedOrExplained(t *testing.T) {
	stranger := signaltest.Person{UUID: "0a1b2c3d-0000-4000-8000-000000000009"}
	for name, c := range map[string]struct {
		from            signaltest.Person
		nameless, joins bool
	}{
		"from a listed person": {from: owner, joins: true},
		"from a stranger":      {from: stranger},
		"without a profile":    {from: owner, nameless: true},
	} {
		t.Run(name, func(t *testing.T) {
			server, sink := start(t, chat.Layout{People: []chat.UserID{chat.UserID(owner.UUID)}})
			server.Nameless.Store(c.nameless)
			server.Invite(group, c.from)
			server.Say("", owner, "invited")
			sink.AwaitMessage(t, "invited")
			server.Say(group, owner, "in the group")
			server.Say("", owner, "done")
			sink.AwaitMessage(t, "done")

			r := sink.Record()
			if slices.Contains(r.Texts(), "in the group") != c.joins {
				t.Errorf("heard %q", r.Texts())
			}
			if strings.Contains(fmt.Sprint(r.Warnings), "could not join") != c.nameless {
				t.Errorf("warned of %q", r.Warnings)
			}
			found := fmt.Sprint(connect(server.URL, signaltest.Number).Check(t.Context(), chat.Layout{}))
			if explained := strings.Contains(found, "updateProfile") && strings.Contains(found, "updateGroup -g "+string(group)); explained == c.joins {
				t.Errorf("the check found %s", found)
			}
		})
	}
}
