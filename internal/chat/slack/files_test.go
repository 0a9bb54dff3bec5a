package slack_test

import (
	"strings"
	"testing"

	"justin/internal/chat"
)

func TestTheTokenGoesOnlyToSlackAndASignInPageIsNoFile(t *testing.T) {
	w, elsewhere := newWorkspace(t), newWorkspace(t)
	for link, want := range map[string]string{
		elsewhere.URL + "/files/F1":         "does not lead to Slack",
		w.URL + "/files/F1?redir=/files/F1": "sign-in page",
	} {
		if _, err := w.adapter().Download(t.Context(), chat.Attachment{Ref: link}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", link, err)
		}
	}
}
