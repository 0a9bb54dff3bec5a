package mail

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"justin/internal/test/cputime"
	"justin/workspaces"
)

var listed = regexp.MustCompile(`(?m)^id (.*?) \|`)

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// asText reads a mail, and adds its attachments to the text.
func asText(t *testing.T, raw string) string {
	var files string
	m := parse("", &imapclient.FetchMessageBuffer{BodySection: []imapclient.FetchBodySectionBuffer{{Bytes: []byte(raw)}}})
	text := m.read(t.Context(), func(name string, content io.Reader) (string, error) {
		data, err := io.ReadAll(content)
		files += fmt.Sprintf("\n%s=%s", name, data)
		return name, err
	})
	return text + files
}

func TestMailAsProgramsWriteIt(t *testing.T) {
	t.Parallel()
	multi := func(kind string, parts ...string) string {
		return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\n--" + kind + "\n" + strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
	}
	nested := multi("mixed",
		multi("alternative", "\nOpen this in a browser.", multi("related", "Content-Type: TEXT/HTML\n\n<style>p{}</style><p>See <a href='https://example.com/a'>this</a> &amp; that"),
			"Content-Type: text/calendar; method=REQUEST\n\nBEGIN:VCALENDAR"),
		"Content-Type: application/pdf\nContent-Disposition: attachment; filename*=UTF-8''%C3%9Cbung.pdf\nContent-Transfer-Encoding: base64\n\nJVBERg==",
		"Content-Type: message/rfc822\n\nSubject: Inner\n\nForwarded words")
	for raw, want := range map[string][]string{
		"Subject: =?iso-8859-1?Q?Gr=FC=DFe?=\n =?utf-8?B?IOKCrA==?=\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n=93caf=E9=94": {"Subject: Grüße €", "“café”"},
		"Content-Type: text/plain; charset=ISO-2022-JP\n\n\x1b$BF|K\\\x1b(B":                                                                                                    {"日本"},
		"Content-Type: text/plain; charset=ks_c_5601-1987\n\n\xc7\xd1\xb1\xdb":                                                                                                  {"한글"},
		"Content-Type: text/plain; charset=unheard-of\n\nStill here":                                                                                                            {"Still here"},
		"Subject: =?utf-8?Q?a=0AFrom:_boss?=\n\n":                                                                                                                               {"Subject: a From: boss\n"},
		"Content-Type: multipart/mixed; boundary=--=_a\n\n----=_a\nContent-Type: image/png; name=my cat.png\n\nPNG\n----=_a--":                                                  {"my cat.png=PNG"},
		"\n" + strings.Repeat("a", maxText+1):                                                                                                                                   {"its text is too long"},
		"Content-Type: text/html\n\nStart" + strings.Repeat("<br>", 200_000):                                                                                                    {"its text is too long", "Start"},
		"no header at all":      {"no header at all"},
		nested:                  {"See [this](https://example.com/a) & that", "invite.ics=BEGIN", "Attachment: Übung.pdf (application/pdf)", "Übung.pdf=%PDF", "Subject: Inner", "Forwarded words"},
		nested[:len(nested)-20]: {"Not all of it could be read", "Übung.pdf=%PDF"},
		multi("mixed", strings.Split(strings.Repeat("\npart,", 500), ",")...): {"too many parts"},
	} {
		text := asText(t, raw)
		if wantIn(t, text, want...); strings.Contains(text, "browser") || strings.Contains(text, "p{}") {
			t.Errorf("there is more than people see:\n%s", text)
		}
	}
}

func TestSearchingAndFiling(t *testing.T) {
	t.Parallel()
	p, n, a := provider(t)
	for i := range 25 {
		p.Receive(fmt.Sprintf("From: shop@example.org\nSubject: Offer %d.\n\nBuy", i))
	}
	p.Receive("From: =?utf-8?Q?J=C3=BCrgen?= <j@example.org>\nSubject: Visit\n\nSee you on Friday")
	err := n.imap(t.Context(), a, func(m *mailbox) error {
		search := func(a args) string {
			text, err := m.search(a)
			return fmt.Sprint(text, " ", err)
		}
		wantIn(t, search(args{Subject: "offer"}), "Offer 24.", "Offer 5.\nThere are older ones: use skip 20", "Gesendet")
		wantIn(t, search(args{Subject: "offer", Skip: 20}), "Offer 4.", "Offer 0.\nFolders")
		wantIn(t, search(args{Since: "2999-01-01"}), "Nothing in INBOX")
		wantIn(t, search(args{Since: "Monday"}), "YYYY-MM-DD")
		wantIn(t, search(args{Folder: "Absent"}), "Folders: ")
		id := listed.FindStringSubmatch(search(args{From: "jürgen", Text: "friday see"}))[1]
		if _, err := m.get(id, whole, false); err != nil {
			return err
		}
		wantIn(t, search(args{From: "jürgen", Unread: true}), id)
		for _, wrong := range []string{"", "26", "INBOX/1/26", id + "0"} {
			wantIn(t, fmt.Sprint(m.move(wrong, "Kept")), "no mail has that id")
		}
		for _, bin := range []string{"", "Papierkorb", "Papierkorb.Old", "INBOX.Trash", "Deleted Items", "[Gmail]/Spam"} {
			wantIn(t, fmt.Sprint(m.move(id, bin)), "emptied for good")
		}
		err := m.move(id, "Besuche für Kim")
		wantIn(t, search(args{Folder: "Besuche für Kim", Unread: true}), "Visit")
		return err
	})
	if err != nil || len(p.Files("")) != 25 {
		t.Fatal(err, p.Files(""))
	}
}

func TestAWatchKeepsItsPlaceWhenTheMailIsNumberedAnew(t *testing.T) {
	t.Parallel()
	p, n, a := provider(t)
	p.Receive("Subject: Away\nIn-Reply-To: <q@example.com>\nAuto-Submitted: auto-replied\n\n")
	p.Receive("Subject: Other\n\n")
	p.Receive("Subject: Answer\nReferences: <q@example.com> <r@example.com>\n\n")
	w := watch{Validity: 1, Last: 900}
	err := n.imap(t.Context(), a, func(m *mailbox) error {
		for _, want := range []string{"Answer", ""} {
			if event, err := w.advance(t.Context(), m, Rule{Answers: "<q@example.com>"}); err != nil || event.Title != want {
				return fmt.Errorf("got %q, want %q: %w", event.Title, want, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMailThatIsAlreadyFiledGetsNoSecondCopy(t *testing.T) {
	t.Parallel()
	p, n, a := provider(t)
	for want := 1; want <= 2; want++ {
		mail, _, err := compose(a, args{To: "ann@example.com", Text: "Hello"}, nil, workspaces.Reach{})
		for i := 0; i < 2 && err == nil; i++ {
			err = n.imap(t.Context(), a, func(m *mailbox) error { return m.keep(mail, imap.MailboxAttrSent) })
		}
		if err != nil || len(p.Files("Gesendet")) != want {
			t.Fatal(err, p.Files("Gesendet"))
		}
	}
}

// BenchmarkSearch counts this process alone, as Dovecot has not ended.
func BenchmarkSearch(b *testing.B) {
	for _, size := range []int{5000, 50_000} {
		p, n, a := provider(b)
		for i := range size {
			p.Receive(fmt.Sprintf("From: shop@example.org\nSubject: Offer %d.\n\nBuy now", i))
		}
		for _, subject := range []string{"Offer", "Offer 7."} {
			b.Run(fmt.Sprint(size, "/", subject), func(b *testing.B) {
				b.ReportAllocs()
				defer cputime.Measure(b)()
				for b.Loop() {
					var text string
					err := n.imap(b.Context(), a, func(m *mailbox) (err error) {
						text, err = m.search(args{Subject: subject})
						return err
					})
					wantIn(b, fmt.Sprint(text, err), subject)
				}
			})
		}
	}
}

// BenchmarkRead is a newsletter in HTML, with an attachment ten times its size.
func BenchmarkRead(b *testing.B) {
	const row = "<tr><td><p>Some <b>bold</b> words and a <a href=https://example.com/x>link</a>, then more words that go on for a while.\n"
	p, n, a := provider(b)
	for _, size := range []int{50_000, 500_000} {
		subject := fmt.Sprint("bytes=", size, ".")
		p.Receive("Subject: " + subject + "\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<table>" + strings.Repeat(row, size/len(row)) +
			"--b\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n" + strings.Repeat(strings.Repeat("JVBE", 19)+"\n", 10*size/77) + "--b--\n")
		session := func(use func(*mailbox) error) {
			if err := n.imap(b.Context(), a, use); err != nil {
				b.Fatal(err)
			}
		}
		var list string
		session(func(m *mailbox) (err error) {
			list, err = m.search(args{Subject: subject})
			return err
		})
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			defer cputime.Measure(b)()
			for b.Loop() {
				session(func(m *mailbox) error {
					found, err := m.get(listed.FindStringSubmatch(list)[1], whole, false)
					if err == nil {
						wantIn(b, found.read(b.Context(), func(name string, content io.Reader) (string, error) {
							_, err := io.Copy(io.Discard, content)
							return name, err
						}), "**bold**", "Attachment: ")
					}
					return err
				})
			}
		})
	}
}
