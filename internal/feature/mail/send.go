package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/smtp"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gomessage "github.com/emersion/go-message"
	rfc "github.com/emersion/go-message/mail"

	"justin/internal/text/clip"
	"justin/workspaces"
)

// maxAttached is about what providers take, once it is encoded.
const maxAttached = 18 << 20

var errInDoubt = errors.New("the server gave no answer, so it may have been sent: tell the owner, and do not repeat it unasked")

// outgoing is a mail that has been written.
type outgoing struct {
	id         string // its Message-ID
	recipients []string
	raw        []byte // as they get it
	bcc        string // the header that only the owner's copy has, if any
	shown      string // all of it, for approval
}

// compose writes a mail, which answers original unless that is nil.
func compose(from Account, a args, original *message, files workspaces.Reach) (m outgoing, err error) {
	m.id, m.shown = "<"+rand.Text()+"@"+from.Address[strings.Index(from.Address, "@")+1:]+">", "From: "+from.Address+"\n"
	var h rfc.Header
	if original != nil {
		a.To = cmp.Or(a.To, original.Header.Get("Reply-To"), original.Header.Get("From"))
		a.Subject = cmp.Or(a.Subject, "Re: "+strings.TrimPrefix(strings.TrimPrefix(field(original.Entity, "Subject"), "RE: "), "Re: "))
		if id := messageID().FindString(original.Header.Get("Message-ID")); id != "" {
			h.Set("In-Reply-To", id)
		}
		if thread := original.thread(); thread != nil {
			h.Set("References", strings.Join(thread, " "))
		}
	}
	for _, line := range [][2]string{{"To", a.To}, {"Cc", a.Cc}, {"Bcc", a.Bcc}} {
		name, written := line[0], line[1]
		if written == "" && name != "To" {
			continue
		}
		addresses, err := bareAddresses(written)
		if err != nil {
			return m, fmt.Errorf("%s takes addresses with commas between them: %w", name, err)
		}
		m.recipients = append(m.recipients, addresses...)
		m.shown += name + ": " + strings.Join(addresses, ", ") + "\n"
		if name == "Bcc" {
			m.bcc = "Bcc: <" + strings.Join(addresses, ">,\r\n <") + ">\r\n"
		} else {
			h.Set(name, "<"+strings.Join(addresses, ">, <")+">")
		}
	}
	a.Subject = clip.Line(a.Subject, 900)
	m.shown += "Subject: " + a.Subject + "\n"
	var attached []part
	room := maxAttached
	for _, path := range a.Files {
		content, err := files.Bytes(path, int64(room))
		if err != nil {
			return m, fmt.Errorf("%s cannot be attached (all files together may have %d MiB): %w", path, maxAttached>>20, err)
		}
		attached, room = append(attached, filePart(filepath.Base(path), content)), room-len(content)
		m.shown += fmt.Sprintf("Attachment: %q, %d bytes, SHA-256 %x\n", path, len(content), sha256.Sum256(content))
	}
	m.shown += "\n" + a.Text
	h.Set("Message-ID", m.id)
	h.SetSubject(a.Subject)
	h.SetDate(time.Now())
	h.SetAddressList("From", []*rfc.Address{{Name: from.Name, Address: from.Address}})
	m.raw, err = encode(h, a.Text, attached)
	return m, err
}

// bareAddresses reads a list without its names, behind which an address could hide.
func bareAddresses(written string) (addresses []string, _ error) {
	list, err := rfc.ParseAddressList(written)
	for _, to := range list {
		if !plainAddress().MatchString(to.Address) {
			return nil, fmt.Errorf("%q has unusual characters", to.Address)
		}
		addresses = append(addresses, to.Address)
	}
	if addresses == nil { // as in an empty group
		err = cmp.Or(err, errors.New("there is none"))
	}
	return addresses, err
}

// A part is a mail, or a piece of one, that is to be encoded as its header says.
type part struct {
	header  rfc.Header
	content []byte
}

func filePart(name string, content []byte) part {
	kind := mime.TypeByExtension(filepath.Ext(name))
	if kind == "" || strings.HasPrefix(kind, "multipart/") || strings.HasPrefix(kind, "message/") { // which may not be in base64
		kind = "application/octet-stream"
	}
	var h rfc.Header
	h.Set("Content-Type", kind)
	h.Set("Content-Transfer-Encoding", "base64")
	h.SetContentDisposition("attachment", map[string]string{"filename": name})
	return part{h, content}
}

func textPart(h rfc.Header, text string) part {
	h.Set("Content-Type", "text/plain; charset=utf-8")
	h.Set("Content-Transfer-Encoding", "quoted-printable")
	return part{h, []byte(text)}
}

func encode(h rfc.Header, text string, files []part) (_ []byte, err error) {
	var raw bytes.Buffer
	create := func(h gomessage.Header) (*gomessage.Writer, error) { return gomessage.CreateWriter(&raw, h) }
	if files == nil {
		err = textPart(h, text).write(create)
	} else {
		h.Set("Content-Type", "multipart/mixed")
		err = part{header: h}.write(create, slices.Insert(files, 0, textPart(rfc.Header{}, text))...)
	}
	return raw.Bytes(), err
}

// write encodes a part, and the parts inside it, into what create makes of its header.
func (p part) write(create func(gomessage.Header) (*gomessage.Writer, error), inside ...part) error {
	w, err := create(p.header.Header)
	if err != nil {
		return err
	}
	_, err = w.Write(p.content)
	for _, inner := range inside {
		err = cmp.Or(err, inner.write(w.CreatePart))
	}
	return cmp.Or(err, w.Close())
}

// smtp lends a session that has logged in.
func (n Network) smtp(ctx context.Context, a Account, use func(*smtp.Client) error) error {
	return n.connect(ctx, a.SMTP, func(conn net.Conn, config *tls.Config) error {
		upgrade := strings.HasSuffix(a.SMTP, ":587") || strings.HasSuffix(a.SMTP, ":25")
		if !upgrade {
			conn = tls.Client(conn, config)
		}
		c, err := smtp.NewClient(conn, config.ServerName)
		if machine, _ := os.Hostname(); err == nil && machine != "" { // some servers refuse "localhost"
			err = c.Hello(machine)
		}
		if err == nil && upgrade {
			err = c.StartTLS(config)
		}
		if err == nil {
			err = c.Auth(&login{cmp.Or(a.User, a.Address), a.Password})
		}
		if err != nil {
			return fmt.Errorf("no login at %s: %w", a.SMTP, err)
		}
		defer c.Quit() //nolint:errcheck // what was taken stays taken
		return use(c)
	})
}

// login is what is still to be said of a user's name and password. The
// standard library lacks AUTH LOGIN, which is all that some servers have.
type login []string

func (l *login) Start(server *smtp.ServerInfo) (mechanism string, _ []byte, _ error) {
	switch {
	case slices.Contains(server.Auth, "PLAIN"):
		return "PLAIN", []byte("\x00" + strings.Join(*l, "\x00")), nil
	case slices.Contains(server.Auth, "LOGIN"):
		return "LOGIN", nil, nil
	}
	return "", nil, errors.New("it offers neither AUTH PLAIN nor AUTH LOGIN")
}

func (l *login) Next(_ []byte, asked bool) (answer []byte, _ error) {
	if !asked {
		return nil, nil
	} else if len(*l) == 0 {
		return nil, errors.New("it asks for more than a name and a password")
	}
	answer, *l = []byte((*l)[0]), (*l)[1:]
	return answer, nil
}

// send hands a mail over once: for all of its recipients, or for none.
func (n Network) send(ctx context.Context, a Account, m outgoing) error {
	return n.smtp(ctx, a, func(c *smtp.Client) error {
		if err := c.Mail(a.Address); err != nil {
			return err
		}
		for _, to := range m.recipients {
			if err := c.Rcpt(to); err != nil {
				return fmt.Errorf("%s: %w", to, err)
			}
		}
		data, err := c.Data()
		if err != nil {
			return err
		}
		if _, err := data.Write(m.raw); err != nil {
			return err
		}
		err = data.Close()
		if _, answered := errors.AsType[*textproto.Error](err); err != nil && !answered {
			return fmt.Errorf("%w: %w", errInDoubt, err)
		}
		return err
	})
}
