package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	gomail "github.com/wneessen/go-mail"

	"justin/internal/lazy"
)

const (
	inbox = "INBOX"
	// window is how many mails one request searches, so that no answer grows with the mailbox.
	window   = 5000
	pageSize = 20
)

var (
	errGone = errors.New("no mail has that id, which changes when a mail is moved: search again")
	// emptied matches the folders that providers empty by themselves, where a server does not mark them.
	emptied = lazy.Regexp(`(?i)(^|[/.])(trash|bin|junk|spam|bulk|deleted)( (e-?mail|mail|items|messages))?($|[/.])`)
)

// mailbox is an IMAP session, and the folder that it has open.
type mailbox struct {
	*imapclient.Client
	*imap.SelectData
	folder string
}

func (m *mailbox) open(folder string, write bool) (err error) {
	m.folder = folder
	m.SelectData, err = m.Select(folder, &imap.SelectOptions{ReadOnly: !write}).Wait()
	return err
}

// id names a mail. It holds the folder's UIDVALIDITY, so it can never come to name another.
func (m *mailbox) id(uid imap.UID) string { return fmt.Sprint(m.folder, "/", m.UIDValidity, "/", uid) }

// get opens a mail's folder, and returns the mail with as much as section asks for.
func (m *mailbox) get(id string, section *imap.FetchItemBodySection, write bool) (*message, error) {
	var uid imap.UID
	_, _ = fmt.Sscan(path.Base(id), &uid) // a wrong id is caught below
	if err := m.open(path.Dir(path.Dir(id)), write); err != nil || uid == 0 || m.id(uid) != id {
		return nil, errors.Join(errGone, err)
	}
	found, err := m.fetch(section, uid)
	if len(found) == 0 {
		return nil, cmp.Or(err, errGone)
	}
	return found[0], err
}

// fetch returns mails, oldest first.
func (m *mailbox) fetch(section *imap.FetchItemBodySection, uids ...imap.UID) (found []*message, _ error) {
	if len(uids) == 0 {
		return nil, nil
	}
	all, err := m.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{UID: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{section}}).Collect()
	for _, fetched := range all {
		if len(fetched.BodySection) > 0 { // or else it is news of a changed flag
			found = append(found, parse(m.id(fetched.UID), fetched))
		}
	}
	slices.SortFunc(found, func(a, b *message) int { return cmp.Compare(a.UID, b.UID) })
	return found, err
}

// search lists the newest matches in a folder.
func (m *mailbox) search(a args) (text string, _ error) {
	criteria := imap.SearchCriteria{Text: strings.Fields(a.Text)}
	if criteria.Since, _ = time.Parse(time.DateOnly, a.Since); a.Since != "" && criteria.Since.IsZero() {
		return "", errors.New("write since as YYYY-MM-DD")
	}
	for name, value := range map[string]string{"From": a.From, "To": a.To, "Subject": a.Subject} {
		if value != "" {
			criteria.Header = append(criteria.Header, imap.SearchCriteriaHeaderField{Key: name, Value: value})
		}
	}
	if a.Unread {
		criteria.NotFlag = []imap.Flag{imap.FlagSeen}
	}
	folders := "Folders: " + strings.Join(m.folders(), ", ")
	if err := m.open(cmp.Or(a.Folder, inbox), false); err != nil {
		return "", fmt.Errorf("%w. %s", err, folders)
	}
	var uids []imap.UID
	skip := max(a.Skip, 0)
	for last := int64(m.NumMessages); last > 0 && len(uids)-skip <= pageSize; last -= window {
		criteria.SeqNum = []imap.SeqSet{{{Start: uint32(max(last-window+1, 1)), Stop: uint32(last)}}}
		matches, err := m.UIDSearch(&criteria, nil).Wait()
		if err != nil {
			return "", err
		}
		uids = append(matches.AllUIDs(), uids...)
	}
	uids = uids[:max(len(uids)-skip, 0)]
	found, err := m.fetch(headers, uids[max(len(uids)-pageSize, 0):]...)
	for _, f := range slices.Backward(found) {
		text += fmt.Sprintf("id %s | %s | from %.100s | to %.100s | %.200s\n", f.id, f.InternalDate.Format("Mon 2006-01-02 15:04 -0700"),
			field(f.Entity, "From"), field(f.Entity, "To"), field(f.Entity, "Subject"))
	}
	if len(uids) > pageSize {
		text += fmt.Sprintf("There are older ones: use skip %d.\n", skip+pageSize)
	}
	return warning + cmp.Or(text, "Nothing in "+m.folder+" matches.\n") + folders, err
}

// folders returns the names of all folders, or of those with one of some uses.
func (m *mailbox) folders(uses ...imap.MailboxAttr) (names []string) {
	all, _ := m.Client.List("", "*", nil).Collect() // a broken session fails the next command too
	for _, f := range all {
		if len(uses) == 0 || slices.ContainsFunc(uses, func(use imap.MailboxAttr) bool { return slices.Contains(f.Attrs, use) }) {
			names = append(names, f.Mailbox)
		}
	}
	return names
}

// move files a mail in a folder, which it makes if need be.
func (m *mailbox) move(id, folder string) error {
	isIn := func(bin string) bool { return strings.HasPrefix(strings.ToLower(folder), strings.ToLower(bin)) }
	if folder == "" || emptied().MatchString(folder) || slices.ContainsFunc(m.folders(imap.MailboxAttrTrash, imap.MailboxAttrJunk), isIn) {
		return errors.New("name a folder other than the trash or junk, which get emptied for good")
	}
	found, err := m.get(id, headers, true)
	if err != nil || !m.Caps().Has(imap.CapMove) { // without it the library deletes the mail even if the copy fails
		return cmp.Or(err, errors.New("this server cannot move mail safely"))
	}
	_ = m.Create(folder, nil).Wait() // it fails if the folder exists
	_, err = m.Move(imap.UIDSetNum(found.UID), folder).Wait()
	return err
}

// keep puts the owner's copy of a mail in the folder for a use, unless the provider has.
func (m *mailbox) keep(mail *gomail.Msg, use imap.MailboxAttr, flags ...imap.Flag) error {
	var raw bytes.Buffer
	if bcc := mail.GetBccString(); len(bcc) > 0 {
		mail.SetGenHeader("Bcc", bcc...)
	}
	if _, err := mail.WriteTo(&raw); err != nil {
		return err
	}
	folder := append(m.folders(use), string(use[1:]))[0]
	_ = m.Create(folder, nil).Wait() // it fails if the folder exists
	if m.open(folder, false) == nil {
		same := imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: mail.GetMessageID()}}}
		if found, err := m.UIDSearch(&same, nil).Wait(); err == nil && len(found.AllUIDs()) > 0 {
			return nil
		}
	}
	stored := m.Append(folder, int64(raw.Len()), &imap.AppendOptions{Flags: append(flags, imap.FlagSeen)})
	_, _ = raw.WriteTo(stored) // Wait reports a failure
	_ = stored.Close()
	_, err := stored.Wait()
	return err
}
