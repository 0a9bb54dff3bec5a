package mail

import (
	"strings"
	"testing"

	"justin/workspaces"
)

func TestAMailIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	subject, text := strings.Repeat("Grüße ", 100)+"aus Köln", strings.Repeat("é", 2000)+"\n.\nKim = me"
	m, _, err := compose(Account{Address: "kim@example.com", Name: "Kim Müller"},
		args{To: "Ann <ann@example.org>, bo@example.org", Bcc: "cy@example.org", Subject: subject, Text: text}, nil, workspaces.Reach{})
	if err != nil {
		t.Fatal(err)
	}
	var raw strings.Builder
	if _, err := m.WriteTo(&raw); err != nil {
		t.Fatal(err)
	}
	wantIn(t, asText(t, raw.String()), "From: Kim Müller <kim@example.com>\nTo: <ann@example.org>, <bo@example.org>\nDate: ", "Subject: "+subject+"\n", text)
	for line := range strings.Lines(raw.String()) {
		if len(line) > 998 || strings.ContainsFunc(line, func(r rune) bool { return r > '~' }) || strings.Contains(line, "cy@") {
			t.Errorf("it has the line %q", line)
		}
	}
	if _, _, err := compose(Account{Address: "kim@example.com"}, args{To: "nobody:;"}, nil, workspaces.Reach{}); err == nil {
		t.Error("a mail to nobody was written")
	}
}
