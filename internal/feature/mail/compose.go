package mail

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	rfc "github.com/emersion/go-message/mail"
	gomail "github.com/wneessen/go-mail"

	"justin/internal/text/clip"
	"justin/workspaces"
)

// maxAttached is about what providers take, once it is encoded.
const maxAttached = 18 << 20

// compose writes a mail, which answers original unless that is nil. Shown is all of it, for approval.
func compose(from Account, a args, original *message, files workspaces.Reach) (m *gomail.Msg, shown string, _ error) {
	m, shown = gomail.NewMsg(gomail.WithNoDefaultUserAgent()), "From: "+from.Address+"\n"
	if original != nil {
		a.To = cmp.Or(a.To, original.Header.Get("Reply-To"), original.Header.Get("From"))
		a.Subject = cmp.Or(a.Subject, "Re: "+strings.TrimPrefix(strings.TrimPrefix(field(original.Entity, "Subject"), "RE: "), "Re: "))
		m.SetGenHeader(gomail.HeaderInReplyTo, messageID().FindAllString(original.Header.Get("Message-ID"), 1)...)
		m.SetGenHeader(gomail.HeaderReferences, strings.Join(original.thread(), " "))
	}
	for i, written := range []string{a.To, a.Cc, a.Bcc} {
		if written == "" && i > 0 {
			continue
		}
		list, err := rfc.ParseAddressList(written)
		var addresses []string // without their names, behind which an address could hide
		for _, to := range list {
			if addresses = append(addresses, to.Address); !plainAddress().MatchString(to.Address) {
				err = fmt.Errorf("%q has unusual characters", to.Address)
			}
		}
		if len(list) == 0 { // as in an empty group
			err = cmp.Or(err, errors.New("there is none"))
		}
		header := []gomail.AddrHeader{gomail.HeaderTo, gomail.HeaderCc, gomail.HeaderBcc}[i]
		if err := cmp.Or(err, m.SetAddrHeader(header, addresses...)); err != nil {
			return nil, "", fmt.Errorf("%s takes addresses with commas between them: %w", header, err)
		}
		shown += fmt.Sprintf("%s: %s\n", header, strings.Join(addresses, ", "))
	}
	a.Subject = clip.Line(a.Subject, 900)
	shown += "Subject: " + a.Subject + "\n"
	room := maxAttached
	for _, path := range a.Files {
		content, err := files.Bytes(path, int64(room))
		if err := cmp.Or(err, m.AttachReader(filepath.Base(path), bytes.NewReader(content))); err != nil {
			return nil, "", fmt.Errorf("%s cannot be attached (all files together may have %d MiB): %w", path, maxAttached>>20, err)
		}
		room -= len(content)
		shown += fmt.Sprintf("Attachment: %q, %d bytes, SHA-256 %x\n", path, len(content), sha256.Sum256(content))
	}
	m.Subject(a.Subject)
	m.SetBodyString(gomail.TypeTextPlain, a.Text)
	m.SetMessageIDWithValue(rand.Text() + "@" + from.Address[strings.Index(from.Address, "@")+1:])
	m.FromMailAddress(&rfc.Address{Name: from.Name, Address: from.Address})
	return m, shown + "\n" + a.Text, nil
}
