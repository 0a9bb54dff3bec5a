package mail

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"testing"

	rfc "github.com/emersion/go-message/mail"

	"justin/workspaces"
)

func TestAMailIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	subject, text := strings.Repeat("Grüße ", 100)+"aus Köln", strings.Repeat("é", 2000)+"\n.\nKim = me"
	m, err := compose(Account{Address: "kim@example.com", Name: "Kim Müller"},
		args{To: "Ann <ann@example.org>, bo@example.org", Bcc: "cy@example.org", Subject: subject, Text: text}, nil, workspaces.Reach{})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, asText(t, string(m.raw)), "From: Kim Müller <kim@example.com>\nTo: <ann@example.org>, <bo@example.org>\nDate: ", "Subject: "+subject+"\n", text)
	for line := range strings.Lines(string(m.raw)) {
		if len(line) > 998 || strings.ContainsFunc(line, func(r rune) bool { return r > '~' }) || strings.Contains(line, "cy@") {
			t.Errorf("it has the line %q", line)
		}
	}
	if _, err := compose(Account{}, args{To: "nobody:;"}, nil, workspaces.Reach{}); err == nil {
		t.Error("a mail to nobody was written")
	}
}

func TestFilesAreAttachedUnderTheirNames(t *testing.T) {
	t.Parallel()
	names := []string{"Übung 1.pdf", "old.eml", "a\"\r\nBcc: eve"}
	var files []part
	for _, name := range names {
		files = append(files, filePart(name, []byte("data")))
	}
	raw, err := encode(rfc.Header{}, "Hello", files)
	if err != nil {
		t.Fatal(err)
	}
	read, err := mail.ReadMessage(strings.NewReader(string(raw)))
	if err != nil {
		t.Fatal(err)
	}
	_, params, _ := mime.ParseMediaType(read.Header.Get("Content-Type"))
	var got []string
	for parts := multipart.NewReader(read.Body, params["boundary"]); ; {
		p, err := parts.NextPart()
		if err != nil {
			break
		}
		name, _ := new(mime.WordDecoder).DecodeHeader(p.FileName())
		content, _ := io.ReadAll(p)
		got = append(got, name+"="+string(content))
	}
	if !slices.Equal(got, []string{"=Hello", names[0] + "=ZGF0YQ==", names[1] + "=ZGF0YQ==", names[2] + "=ZGF0YQ=="}) {
		t.Errorf("got %q from:\n%s", got, raw)
	}
}

func TestOnlyAMailThatGetsNoAnswerIsInDoubt(t *testing.T) {
	t.Parallel()
	p, n, a := provider(t)
	m, err := compose(a, args{To: "ann@example.org", Text: "Hello"}, nil, workspaces.Reach{})
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{"250 ok": "<nil>", "554 spam": "554", "": "may have been sent"} {
		p.Answer(func() string { return answer })
		err := n.send(t.Context(), a, m)
		if wantIn(t, fmt.Sprint(err), want); errors.Is(err, errInDoubt) != (answer == "") {
			t.Errorf("after %q: %v", answer, err)
		}
	}
	m.recipients = append(m.recipients, "nobody@example.org")
	if wantIn(t, fmt.Sprint(n.send(t.Context(), a, m)), "nobody@example.org: 550"); len(p.Sent()) != 3 {
		t.Errorf("%d mails were handed over", len(p.Sent()))
	}
}
