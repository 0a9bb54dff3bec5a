package telegram_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/telegram/telegramtest"
)

func TestRefusalsAreClassifiedAndHoldNoToken(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		outcome    chat.Outcome
		wait       time.Duration
	}{
		{400, `{"description": "upgraded", "parameters": {"migrate_to_chat_id": -1009}}`, "supergroup -1009", chat.Gone, 0},
		{429, `{"description": "slow down", "parameters": {"retry_after": 30}}`, "slow down", chat.Later, 30 * time.Second},
		{409, `{"description": "terminated by other getUpdates request"}`, "another program", chat.Later, 5 * time.Second},
		{400, `{"description": "bad ` + telegramtest.Token + `"}`, "bad ***", chat.Permanent, 0},
		{404, "a proxy has no /bot" + telegramtest.Token, "404", chat.Unknown, 0},
		{200, "", "unreadable", chat.Unknown, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := connect(server.URL, telegramtest.Token).Send(t.Context(), chat.Outgoing{To: group, Text: "hello"})
		server.Close()
		outcome, wait := chat.Classify(err)
		if err == nil || outcome != c.outcome || wait != c.wait || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), telegramtest.Token) {
			t.Errorf("%d %s: %v (outcome %d, wait %v)", c.status, c.body, err, outcome, wait)
		}
	}
}
