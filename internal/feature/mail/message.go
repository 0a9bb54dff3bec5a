package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	mime "github.com/emersion/go-message"
	rfc "github.com/emersion/go-message/mail"
	"golang.org/x/net/html/charset"

	"justin/internal/lazy"
	"justin/internal/text/clip"
	"justin/internal/text/htmltext"
)

const maxParts, maxText = 100, 2 << 20

var (
	headers = &imap.FetchItemBodySection{Peek: true, Specifier: imap.PartSpecifierHeader}
	start   = &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: 128 << 10}}
	// whole has room for 35 MB of attachments.
	whole     = &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: 50 << 20}}
	messageID = lazy.Regexp(`<[!-;=?-~]{1,250}>`)
	// unquoted matches the values that some programs leave bare, though they have "=" or spaces.
	unquoted = lazy.Regexp(`(?i)(;\s*(?:boundary|name|filename)=)([^";]*[^";\s])\s*(;|$)`)
	// plainAddress has no quoting and no letters that look like others, so it is what it seems to be.
	plainAddress = lazy.Regexp(`^[\w.!#$%&'*+/=?^{|}~-]+@[A-Za-z\d.-]+$`)
)

// The labels of the web also cover what mail programs mean by theirs, such as Windows-1252 by ISO-8859-1.
func init() { mime.CharsetReader = charset.NewReaderLabel }

// message is a mail that was fetched.
type message struct {
	*imapclient.FetchMessageBuffer
	*mime.Entity
	id string
}

func parse(id string, fetched *imapclient.FetchMessageBuffer) *message {
	entity, _ := mime.Read(bytes.NewReader(fetched.BodySection[0].Bytes)) // an unknown charset leaves it readable
	if entity == nil {                                                    // its header is broken, so all of it is shown as text
		entity = &mime.Entity{Body: bytes.NewReader(fetched.BodySection[0].Bytes)}
	}
	return &message{fetched, entity, id}
}

// field returns a header, decoded and on one line.
func field(e *mime.Entity, name string) string {
	text, _ := e.Header.Text(name) // what cannot be decoded comes as it is
	return clip.Line(text, 2000)
}

// thread returns the Message-IDs of a mail's ancestors, and then its own.
func (m *message) thread() []string {
	return messageID().FindAllString(cmp.Or(m.Header.Get("References"), m.Header.Get("In-Reply-To"))+m.Header.Get("Message-ID"), -1)
}

// reader turns a mail into text.
type reader struct {
	save  func(name string, content io.Reader) (path string, _ error)
	parts int
	notes string // on attachments, and on what could not be read
}

// read returns a mail as text, and hands its attachments to save.
func (m *message) read(ctx context.Context, save func(name string, content io.Reader) (string, error)) string {
	r := reader{save: save}
	text := r.mail(ctx, m.Entity)
	return r.notes + text
}

func (r *reader) mail(ctx context.Context, e *mime.Entity) (head string) {
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"} {
		if value := field(e, name); value != "" {
			head += name + ": " + value + "\n"
		}
	}
	return head + "\n" + r.part(ctx, e)
}

func (r *reader) part(ctx context.Context, e *mime.Entity) (text string) {
	for _, name := range []string{"Content-Type", "Content-Disposition"} {
		e.Header.Set(name, unquoted().ReplaceAllString(e.Header.Get(name), `$1"$2"$3`))
	}
	kind := strings.TrimSpace(strings.Split(strings.ToLower(cmp.Or(e.Header.Get("Content-Type"), "text/plain")), ";")[0])
	name, _ := (&rfc.AttachmentHeader{Header: e.Header}).Filename()
	var err error
	switch {
	case e.MultipartReader() != nil:
		e, _ = mime.New(e.Header, e.Body) // to take the boundary anew
		parts := e.MultipartReader()
		for e, err = parts.NextPart(); e != nil; e, err = parts.NextPart() {
			if r.parts++; r.parts > maxParts {
				err = errors.New("it has too many parts")
				break
			}
			// Of alternatives the last is the one that people see.
			if next := r.part(ctx, e); next != "" && kind == "multipart/alternative" {
				text = next
			} else {
				text += "\n\n" + next
			}
		}
	case kind == "message/rfc822" && r.parts < maxParts:
		r.parts++
		if e, err = mime.Read(e.Body); e != nil {
			text = "Enclosed mail:\n" + r.mail(ctx, e)
		}
	case name == "" && kind != "text/calendar" && (strings.HasPrefix(kind, "text") || strings.HasPrefix(kind, "message/")):
		text, err = readText(ctx, e.Body, kind)
	default:
		if name, err = r.save(cmp.Or(name, map[string]string{"text/calendar": "invite.ics"}[kind], "attachment"), e.Body); err == nil {
			r.notes += fmt.Sprintf("Attachment: %s (%s)\n", clip.Line(name, 200), clip.Line(kind, 80))
		}
	}
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a mail that is cut off
		r.notes += "Not all of it could be read: " + clip.Line(err.Error(), 200) + "\n"
	}
	return strings.TrimSpace(text)
}

// readText returns what it can of a part's text, also with an error.
func readText(ctx context.Context, body io.Reader, kind string) (string, error) {
	content, err := io.ReadAll(io.LimitReader(body, maxText))
	text, whole := strings.ReplaceAll(string(content), "\r\n", "\n"), true
	if kind == "text/html" {
		var unreadable error
		text, whole, unreadable = htmltext.Markdown(ctx, text, nil)
		err = cmp.Or(err, unreadable)
	}
	if !whole || len(content) == maxText {
		err = cmp.Or(err, errors.New("its text is too long"))
	}
	return text, err
}
