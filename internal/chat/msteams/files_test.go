package msteams_test

import (
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/msteams/msteamstest"
)

func TestButtonsNeverGoOutAheadOfTheirFile(t *testing.T) {
	server, adapter, sink := start(t)
	server.Say(dm, owner, "hello")
	sink.AwaitMessage(t, "hello")
	for _, at := range []chat.Address{dm, {Chat: msteamstest.Channel}} {
		_, err := adapter.Send(t.Context(), chat.Outgoing{Key: "question", To: at, Text: "May I?",
			File: &chat.File{Name: "approval-1.sh", Data: []byte("reboot")}, Buttons: []chat.Button{{Label: "Approve", Command: "approve 1"}}})
		if outcome, _ := chat.Classify(err); outcome != chat.Permanent {
			t.Errorf("in %s: %v", at.Chat, err)
		}
	}
}
