package grants

import (
	"strings"
	"testing"

	"justin/internal/sandbox/network"
)

func TestAQuestionSaysWhatAnAddressOpens(t *testing.T) {
	signal, _ := network.ParsePlace("127.0.0.1:8080")
	for entry, want := range map[string]string{
		"localhost": "own machine, **on every port**", "lan:22": "every other machine", "127.0.0.1:8080": "Signal",
		"169.254.1.1:80": "credentials", "0.0.0.0/0": "credentials",
	} {
		if action, err := connecting(Settings{Closed: []network.Place{signal}}, entry); err != nil || !strings.Contains(action, want) {
			t.Errorf("%s: %q, %v", entry, action, err)
		}
	}
}
