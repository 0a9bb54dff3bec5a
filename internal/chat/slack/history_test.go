package slack_test

import (
	"testing"

	"justin/internal/chat/chattest"
)

func TestAnUnknownBlockInHistoryDoesNotStopTheCatchUp(t *testing.T) {
	w, sink := newWorkspace(t), new(chattest.Sink)
	chattest.Start(t, w.adapter(), sink)()
	w.Write(ops, chattest.Fields(t, `{"user": "U00000BOT", "bot_id": "B2", "blocks": [{"type": "actions", "elements": [{"type": "lever"}]}]}`))
	w.Say(ops, owner, "meanwhile")
	sink = sink.Restarted()
	chattest.Start(t, w.adapter(), sink)
	sink.AwaitMessage(t, "meanwhile")
}
