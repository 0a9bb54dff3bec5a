package chattest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"justin/internal/chat"
)

// Run checks an adapter against the contract of package chat. The checks run in
// parallel, each on a harness of its own, where Person has said hello.
func Run(t *testing.T, setup func(t *testing.T) Harness) {
	for name, check := range map[string]func(*session){
		"hears a person":                hearsPerson,
		"drops no content":              dropsNoContent,
		"notes unknown content":         notesUnknownContent,
		"keeps strikethrough":           keepsStrikethrough,
		"marks a forward":               marksForward,
		"hears each edit":               hearsEachEdit,
		"hears a vote":                  hearsVote,
		"brings a quoted file":          bringsQuotedFile,
		"hears nobody else":             hearsNobodyElse,
		"stores before acknowledging":   storesBeforeAcknowledging,
		"catches up":                    catchesUp,
		"reconnects":                    reconnects,
		"gives up on a refused login":   givesUpWhenRefused,
		"an address outlives a restart": addressOutlivesRestart,
		"long text fits":                longTextFits,
		"pings only the mentioned":      pingsOnlyMentioned,
		"has no address fetched":        fetchesNothing,
		"reports a misspelt name":       reportsMisspeltName,
		"classifies failures":           classifiesFailures,
		"offers buttons":                offersButtons,
		"uploads":                       uploads,
		"downloads":                     downloads,
		"edits and deletes":             editsAndDeletes,
		"finds a doubtful send":         findsDoubtfulSend,
		"types":                         types,
		"reaches a person":              reachesPerson,
		"checks its set-up":             checksSetUp,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &session{T: t, Harness: setup(t)}
			s.sink = &Sink{Wants: s.Layout}
			s.start()
			s.hear("hello")
			check(s)
			s.stop()
			s.noSecrets(s.sink.Record())
		})
	}
}

func (s *session) noSecrets(in any) {
	s.Helper()
	text := fmt.Sprintf("%+v", in)
	for _, secret := range s.Secrets {
		if strings.Contains(text, secret) {
			s.Errorf("a secret is in %s", text)
		}
	}
}

func hearsPerson(s *session) {
	first, second := s.hear("1 < 2 & naïve 你好 👋"), s.hear("/status now")
	if first.Place.Address != s.At || first.Sender.ID != s.Person || first.Place.Kind == "" || first.At.IsZero() || first.Own {
		s.Errorf("heard %+v, want %s at %+v, with a kind and a time", first, s.Person, s.At)
	}
	if first.ID == "" || first.ID == second.ID {
		s.Errorf("two messages have the IDs %q and %q", first.ID, second.ID)
	}
	if s.sink.Record().Early {
		s.Error("something was reported before Arranged")
	}
}

// heardWith returns the text and quote of the one message that send brings.
func (s *session) heardWith(send func()) string {
	s.Helper()
	before := len(s.sink.Record().Messages)
	send()
	s.hear(rand.Text())
	got := s.sink.Record().Messages[before:]
	if len(got) != 2 {
		s.Fatalf("heard %+v, want one message before the last", got)
	}
	return got[0].Text + "\n" + got[0].Quote
}

func dropsNoContent(s *session) {
	s.needs(s.Stranger != nil) // the board takes only text and files
	if len(s.Content) == 0 {
		s.Fatal("the harness lists no kinds of content")
	}
	for want, send := range s.Content {
		if got := s.heardWith(send); !strings.Contains(got, want) {
			s.Errorf("heard %q, want %q in it", got, want)
		}
	}
}

func notesUnknownContent(s *session) {
	s.needs(s.Stranger != nil)
	if got := s.heardWith(s.Novel); !strings.Contains(got, "which you cannot read") {
		s.Errorf("heard %q", got)
	}
}

func bringsQuotedFile(s *session) {
	s.needs(s.ReplyToFile != nil)
	s.ReplyToFile("what is this?", sampleFile())
	m := s.sink.AwaitMessage(s.T, "what is this?")
	if len(m.QuotedFiles) != 1 || len(m.Files) != 0 {
		s.Fatalf("heard %+v", m)
	}
	s.download(m.QuotedFiles[0], sampleFile())
}

// Fields returns the JSON object that a test has written out.
func Fields(t testing.TB, text string) (fields map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

// Sending makes a [Harness.Content] from JSON objects and a way to send one.
func Sending(t testing.TB, send func(fields map[string]any), samples map[string]string) map[string]func() {
	content := map[string]func(){}
	for want, text := range samples {
		fields := Fields(t, text)
		content[want] = func() { send(fields) }
	}
	return content
}

func hearsNobodyElse(s *session) {
	s.send(s.outgoing("my own words"))
	if s.Noise != nil {
		s.Noise()
	}
	s.hear("that is all")
	if got := s.sink.Record().Texts(); !slices.Equal(got, []string{"hello", "that is all"}) {
		s.Errorf("heard %q", got)
	}
}

func storesBeforeAcknowledging(s *session) {
	s.needs(s.Redelivers)
	s.sink.Break()
	s.Say("do not lose this")
	s.sink.Await(s.T, "a failure to store", func(r Record) bool { return r.Refused > 0 })
	s.restart(func() {}) // so that a copy in memory does not count
	s.sink.AwaitMessage(s.T, "do not lose this")
}

func catchesUp(s *session) {
	s.needs(s.Redelivers)
	s.restart(func() {
		s.Say("one")
		s.Say("two")
	})
	s.sink.AwaitMessage(s.T, "one")
	s.sink.AwaitMessage(s.T, "two")
	if got := s.sink.Record().Texts(); slices.Index(got, "one") > slices.Index(got, "two") {
		s.Errorf("heard %q, out of order", got)
	}
}

func reconnects(s *session) {
	s.needs(s.Drop != nil)
	s.Drop()
	s.sink.Await(s.T, "offline, then online", func(r Record) bool { return r.Online && len(r.Offline) > 0 })
	s.hear("still there?")
}

func givesUpWhenRefused(s *session) {
	s.needs(s.Stranger != nil)
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	err := s.Stranger().Run(ctx, &Sink{Wants: s.Layout})
	if !errors.Is(err, chat.ErrRefused) {
		s.Errorf("Run = %v, want ErrRefused", err)
	}
	s.noSecrets(err)
}

func addressOutlivesRestart(s *session) {
	at := s.hear("remind me").Place.Address
	s.restart(func() {})
	out := s.outgoing("your reminder")
	out.To = at
	if sent := s.send(out); sent.To != s.At || !strings.Contains(sent.Text, "your reminder") {
		s.Errorf("sent %+v, want it at %+v", sent, s.At)
	}
}

func longTextFits(s *session) {
	var text strings.Builder
	var words []string
	for len(s.adapter.Split(text.String())) < 3 && len(words) < 2000 {
		for range 10 {
			words = append(words, fmt.Sprintf("word%04d", len(words)))
			fmt.Fprintf(&text, "**%s** %s\n\n```go\nif a < b && c {}\n```\n\n", words[len(words)-1], strings.Repeat("👋你好 <a&b> ", 10))
		}
	}
	parts := s.adapter.Split(text.String())
	if !slices.Equal(parts, s.New().Split(text.String())) {
		s.Error("the same text gave different parts")
	}
	var shown strings.Builder
	for _, part := range parts {
		if !utf8.ValidString(part) {
			s.Errorf("a character is split in %q", part)
		}
		out := chat.Outgoing{Key: rand.Text(), To: s.At, Text: part, Mention: chat.User{ID: s.Person, Name: "A Person With A Long Name"}}
		shown.WriteString(s.send(out).Text)
	}
	for _, word := range words {
		if n := strings.Count(shown.String(), word); n != 1 {
			s.Errorf("%s was sent %d times", word, n)
		}
	}
}

func pingsOnlyMentioned(s *session) {
	s.needs(s.Pings != "")
	out := s.outgoing(s.Pings)
	if sent := s.send(out); len(sent.Pings) > 0 {
		s.Errorf("%q notified %q", sent.Text, sent.Pings)
	}
	out.Key, out.Mention = rand.Text(), chat.User{ID: s.Person, Name: s.Pings}
	if sent := s.send(out); !slices.Equal(sent.Pings, []chat.UserID{s.Person}) {
		s.Errorf("%q notified %q, want only %s", sent.Text, sent.Pings, s.Person)
	}
}

func fetchesNothing(s *session) {
	const addresses = "https://x.test/a [b](https://x.test/b) ![c](https://x.test/c) !![d](https://x.test/d) <img src=\"https://x.test/e\">\n\n" +
		"|f|\n|-|\n|![f](https://x.test/f)|"
	plain, asking, attaching := s.outgoing(addresses), s.outgoing(addresses), s.outgoing(addresses)
	asking.Buttons, attaching.File = []chat.Button{{Label: "Deny", Command: "deny 3"}}, new(sampleFile())
	for _, out := range []chat.Outgoing{plain, asking, attaching} {
		if _, err := s.adapter.Send(s.Context(), out); err != nil {
			s.Fatal(err)
		}
	}
	if editor, edits := s.adapter.(chat.Editor); edits {
		if err := editor.Edit(s.Context(), s.send(s.outgoing("draft")).ID, plain); err != nil {
			s.Fatal(err)
		}
	}
	for _, sent := range s.Sent() {
		if sent.Fetched {
			s.Errorf("an address is fetched from %+v", sent)
		}
	}
}

// Intake can hold other chats to a misspelt entry's limits only if it is told of the name.
func reportsMisspeltName(s *session) {
	s.needs(s.Stranger != nil || s.Drop != nil) // the board has no entries
	s.stop()
	s.sink = s.sink.Restarted()
	s.sink.Wants.Channels = append(slices.Clone(s.Layout.Channels), chat.Want{Ref: "payrol", RuledIn: []chat.SpaceID{""}})
	s.start()
	told := s.sink.Await(s.T, "a warning", func(r Record) bool { return strings.Contains(strings.Join(r.Warnings, ""), "payrol") })
	if unknown := told.Arranged[0].Unknown; !slices.Equal(unknown, []string{"payrol"}) {
		s.Errorf("the unknown names are %q", unknown)
	}
}

func classifiesFailures(s *session) {
	s.needs(s.Fail != nil)
	outcomes := s.Failures
	if len(outcomes) == 0 {
		outcomes = []chat.Outcome{chat.Unknown, chat.Permanent, chat.Gone, chat.Later}
	}
	for _, want := range outcomes {
		before := len(s.Sent())
		s.Fail(want)
		_, err := s.adapter.Send(s.Context(), s.outgoing("try this"))
		if got, wait := chat.Classify(err); err == nil || got != want || got == chat.Later && wait <= 0 {
			s.Errorf("Send = %v (outcome %d, wait %v), want outcome %d", err, got, wait, want)
		}
		if want == chat.Unknown {
			before++
		}
		if len(s.Sent()) != before {
			s.Errorf("outcome %d: Send made more than one attempt", want)
		}
		s.noSecrets(err)
	}
}

func offersButtons(s *session) {
	button := chat.Button{Label: "Allow once", Command: "approve 3 once"}
	out := s.outgoing("May I?")
	out.Buttons = []chat.Button{button, {Label: "Deny", Command: "deny 3", Danger: true}}
	if _, err := s.adapter.Send(s.Context(), out); err != nil {
		s.Fatal(err)
	}
	all := s.Sent()
	sent := all[len(all)-1] // the buttons may follow their text
	if s.Press == nil {
		if !strings.Contains(sent.Text, "/approve 3 once") || !strings.Contains(sent.Text, "/deny 3") {
			s.Errorf("%q does not show the commands to type", sent.Text)
		}
		return
	}
	if len(sent.Buttons) != 2 || sent.Buttons[0].Label != button.Label {
		s.Fatalf("the buttons are %+v", sent.Buttons)
	}
	s.Press(sent.Buttons[0])
	got := s.sink.Await(s.T, "the press", func(r Record) bool { return len(r.Commands) > 0 }).Commands[0]
	if got.Line != button.Command || got.Sender.ID != s.Person || got.Place.Address != s.At {
		s.Errorf("the press came as %+v", got)
	}
}

func sampleFile() chat.File {
	return chat.File{Name: "chart, final.png", Data: []byte("\x89PNG\r\n\x1a\n\x00\xff")}
}

func uploads(s *session) {
	out, file := s.outgoing("here it is"), sampleFile()
	out.File = &file
	if _, err := s.adapter.Send(s.Context(), out); err != nil {
		s.Fatal(err)
	}
	if !slices.ContainsFunc(s.Sent(), func(m Sent) bool {
		return m.File != nil && m.File.Name == file.Name && bytes.Equal(m.File.Data, file.Data) &&
			m.To.Chat == s.At.Chat && m.To.Thread == s.At.Thread && strings.Contains(m.Text, "here it is")
	}) {
		s.Errorf("the service has %+v", s.Sent())
	}
}

func downloads(s *session) {
	s.needs(s.Attach != nil)
	file := sampleFile()
	s.Attach("see this", file)
	files := s.sink.AwaitMessage(s.T, "see this").Files
	if len(files) != 1 || files[0].Name != file.Name {
		s.Fatalf("the attachments are %+v", files)
	}
	s.noSecrets(files)
	s.restart(func() {})
	s.download(files[0], file)
}

func (s *session) download(attached chat.Attachment, file chat.File) {
	body, err := able[chat.Downloader](s).Download(s.Context(), attached)
	if err != nil {
		s.Fatal(err)
	}
	defer body.Close()
	if data, err := io.ReadAll(body); err != nil || !bytes.Equal(data, file.Data) {
		s.Errorf("downloaded %q, %v", data, err)
	}
}

func editsAndDeletes(s *session) {
	editor := able[chat.Editor](s)
	out := s.outgoing("draft")
	id := s.send(out).ID
	out.Text = s.outgoing("final " + s.Pings).Text
	for range 2 {
		if err := editor.Edit(s.Context(), id, out); err != nil {
			s.Fatal(err)
		}
	}
	if sent, _ := s.held(id); !strings.Contains(sent.Text, "final") || len(sent.Pings) > 0 {
		s.Errorf("after the edit it is %+v", sent)
	}
	err := errors.Join(editor.Delete(s.Context(), s.At, id), editor.Delete(s.Context(), s.At, id), editor.Edit(s.Context(), id, out))
	if _, there := s.held(id); there || err != nil {
		s.Errorf("deleting twice, then editing: %v; still there: %v", err, there)
	}
}

func findsDoubtfulSend(s *session) {
	able[chat.Finder](s)
	s.needs(s.Fail != nil)
	doubt := chat.Doubt{Since: time.Now(), After: s.send(s.outgoing("same words")).ID}
	out := s.outgoing("same words")
	if id, err := able[chat.Finder](s).Find(s.Context(), out, doubt); id != "" || err != nil {
		s.Errorf("before any attempt, Find = %q, %v", id, err)
	}
	s.Fail(chat.Unknown)
	if _, err := s.adapter.Send(s.Context(), out); err == nil {
		s.Fatal("Send succeeded although its answer was lost")
	}
	s.restart(func() {})
	all := s.Sent()
	if id, err := able[chat.Finder](s).Find(s.Context(), out, doubt); id != all[len(all)-1].ID || err != nil {
		s.Errorf("Find = %q, %v; the service has %+v", id, err, all)
	}
}

func types(s *session) {
	if err := able[chat.Typist](s).Typing(s.Context(), s.At); err != nil {
		s.Error(err)
	}
}

func reachesPerson(s *session) {
	able[chat.Messenger](s)
	s.restart(func() {})
	at, err := able[chat.Messenger](s).Direct(s.Context(), s.Person)
	if err != nil || at.Account != s.At.Account {
		s.Fatalf("Direct = %+v, %v", at, err)
	}
	out := s.outgoing("just for you")
	out.To = at
	s.send(out)
}

func checksSetUp(s *session) {
	able[chat.Checker](s)
	problem := func(f chat.Finding) bool { return f.Problem != "" }
	if found := s.New().(chat.Checker).Check(s.Context(), s.Layout); len(found) == 0 || slices.ContainsFunc(found, problem) {
		s.Errorf("a sound account has the findings %+v", found)
	}
	if s.Stranger == nil {
		return
	}
	found := s.Stranger().(chat.Checker).Check(s.Context(), s.Layout)
	if i := slices.IndexFunc(found, problem); i < 0 || found[i].Fix == "" {
		s.Errorf("a refused account has the findings %+v", found)
	}
	s.noSecrets(found)
}
