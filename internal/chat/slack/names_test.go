package slack_test

import (
	"strings"
	"testing"

	"justin/internal/chat"
)

func TestTheCheckFindsAMisspeltEntry(t *testing.T) {
	anywhere := []chat.SpaceID{""}
	layout := chat.Layout{Channels: []chat.Want{{Ref: "ops", RuledIn: anywhere}, {Ref: "opps", RuledIn: anywhere}, {Ref: "dev-forum"}}}
	var problems []chat.Finding
	for _, f := range newWorkspace(t).adapter().Check(t.Context(), layout) {
		if f.Problem != "" {
			problems = append(problems, f)
		}
	}
	if len(problems) != 1 || !strings.Contains(problems[0].Subject, "opps") || !strings.Contains(problems[0].Fix, `did you mean "ops"`) {
		t.Errorf("the problems are %+v", problems)
	}
}

func TestTheCheckNamesAMissingScope(t *testing.T) {
	w := newWorkspace(t)
	w.Scopes = "chat:write, files:read,files:write,users:read,im:write,channels:read,groups:read,im:read,mpim:read,channels:history,groups:history"
	if problem := w.adapter().Check(t.Context(), chat.Layout{})[0].Problem; problem != "the app lacks the scopes im:history, mpim:history" {
		t.Errorf("the problem is %q", problem)
	}
}
