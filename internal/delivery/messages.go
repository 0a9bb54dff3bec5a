package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// reconcile makes the service's messages match the row, part by part.
func (e *attempt) reconcile(ctx context.Context) error {
	at, adapter, err := e.await(ctx)
	if err != nil {
		return err
	}
	editor, edits := adapter.(chat.Editor)
	if e.out.Transient && !edits {
		e.write(func(tx *journal.Tx) { e.finish(tx) })
		return nil
	}
	parts := e.split(adapter, at)
	if e.out.Post != nil && len(e.out.Sent) == 0 {
		return e.open(ctx, adapter, parts[0])
	}
	if err := e.lookForLast(ctx, adapter, parts); err != nil {
		return err
	}
	if edits && e.out.Post == nil {
		if err := e.revise(ctx, editor, at, parts); err != nil {
			return err
		}
		// Parts that follow a deletion have new keys.
		for i := range parts {
			parts[i].Key = e.key(i)
		}
	}
	for i := len(e.out.Sent); i < len(parts); i++ {
		last := i == len(parts)-1 // which settles the row in its own commit
		if err := e.send(ctx, adapter, parts[i], last); err != nil || last {
			return err
		}
	}
	e.write(func(tx *journal.Tx) {
		tx.SetSent(e.out)
		e.finish(tx)
	})
	return nil
}

// revise edits and deletes the messages that no longer match. It first commits
// that they are about to change, since after a fault the row may be revised
// again, and an edit to a message that was deleted meanwhile is silently lost.
func (e *attempt) revise(ctx context.Context, editor chat.Editor, at chat.Address, parts []chat.Outgoing) error {
	sent, changes := e.out.Sent, false
	for i := range sent {
		sent[i].Deleting = sent[i].Deleting || i >= len(parts)
		if sent[i].Deleting || sent[i].Digest != digest(parts[i]) {
			sent[i].Digest, changes = 0, true
		}
	}
	if !changes {
		return nil
	}
	e.write(func(tx *journal.Tx) { tx.SetSent(e.out) })
	if e.fault != nil {
		return e.fault
	}
	for i, part := range sent {
		var err error
		if part.Deleting {
			err = editor.Delete(ctx, at, part.ID)
		} else if part.Digest == 0 {
			err = editor.Edit(ctx, part.ID, parts[i])
			sent[i].Digest = digest(parts[i])
		}
		if err != nil {
			return err
		}
	}
	if kept := slices.IndexFunc(sent, func(p journal.SentMessage) bool { return p.Deleting }); kept >= 0 {
		e.out.Sent, e.out.Deletions = sent[:kept], e.out.Deletions+1
	}
	return nil
}

// address returns where the row goes.
func (e *attempt) address(ctx context.Context) (chat.Address, error) {
	switch c := e.conversation; {
	case c.Recipient != 0:
		places, err := e.directory.Reach(ctx, c.Recipient)
		if err != nil {
			return chat.Address{}, err
		}
		if e.tried >= len(places) {
			return chat.Address{}, &chat.Failure{Outcome: chat.Permanent, Err: errUnreachable}
		}
		return places[e.tried], nil
	case c.Address.Chat == "" && e.out.Post != nil:
		return e.out.Post.In, nil
	case c.Address.Chat == "":
		return c.Address, &chat.Failure{Outcome: chat.Gone, Err: errors.New("it has no thread")}
	}
	return e.conversation.Address, nil
}

// split returns the messages that the row should be. A mention goes on the
// first, and buttons and a file on the last.
func (e *attempt) split(adapter chat.Adapter, at chat.Address) []chat.Outgoing {
	texts := adapter.Split(e.out.Text)
	if len(texts) == 0 && e.out.File != nil {
		texts = []string{""}
	}
	parts := make([]chat.Outgoing, len(texts))
	for i, text := range texts {
		parts[i] = chat.Outgoing{Key: e.key(i), To: at, Text: text, Background: e.out.Transient}
	}
	if len(parts) > 0 {
		parts[0].Mention = e.user(at, e.out.Mention)
		parts[len(parts)-1].Buttons, parts[len(parts)-1].File = e.out.Buttons, e.out.File
	}
	return parts
}

// key changes once a part has been deleted, since a service would take its
// successor for a repeat.
func (e *attempt) key(part int) string {
	return fmt.Sprint(e.install, "/", e.out.ID, "/", e.out.Deletions, "/", part)
}

func (e *attempt) user(at chat.Address, person journal.PersonID) (user chat.User) {
	if person != 0 {
		e.fault = errors.Join(e.fault, e.journal.Read(func(tx *journal.Tx) { user = tx.UserOn(at.Account.Service, person) }))
	}
	return user
}

// lookForLast settles the doubt about the part after those that are known to be sent.
func (e *attempt) lookForLast(ctx context.Context, adapter chat.Adapter, parts []chat.Outgoing) error {
	finder, finds := adapter.(chat.Finder)
	if _, doubted := e.doubts.Load(e.out.ID); !doubted || !finds {
		return nil
	}
	wanted := e.out.Attempt
	if wanted == nil && len(e.out.Sent) < len(parts) {
		wanted = &parts[len(e.out.Sent)]
	}
	if wanted == nil {
		return nil
	}
	id, err := finder.Find(ctx, *wanted, chat.Doubt{Since: e.out.At, After: e.conversation.LastSent})
	if err == nil && id != "" {
		e.write(func(tx *journal.Tx) { e.record(tx, id, *wanted) })
	}
	return cmp.Or(err, e.fault)
}

// changeable reports whether the row may be revised while a part of it is in
// doubt. A plain reply is not, and so is spared a commit before it is sent.
func (e *attempt) changeable() bool {
	return e.out.Transient || len(e.out.Buttons) > 0 || e.out.Revision > 1
}

func (e *attempt) send(ctx context.Context, adapter chat.Adapter, part chat.Outgoing, last bool) error {
	if e.changeable() {
		attempt := part
		if part.File != nil {
			attempt.File = &chat.File{Name: part.File.Name}
		}
		e.out.Attempt = &attempt
		e.write(func(tx *journal.Tx) { tx.SetSent(e.out) })
	}
	if e.fault != nil {
		return e.fault
	}
	id, err := adapter.Send(ctx, part)
	if err != nil {
		e.doubtIfUnknown(err)
		return err
	}
	e.write(func(tx *journal.Tx) {
		e.record(tx, id, part)
		toEdit := slices.ContainsFunc(e.out.Sent, func(p journal.SentMessage) bool { return p.Digest == 0 })
		if last && !toEdit {
			e.finish(tx)
		}
	})
	return e.fault
}

func (e *attempt) doubtIfUnknown(err error) {
	if outcome, _ := chat.Classify(err); outcome == chat.Unknown {
		e.doubts.Store(e.out.ID, true)
	}
}

// record notes that the service has a part. If the service may have answered
// with an attempt at an earlier text, its content counts as unknown, to be edited.
func (e *attempt) record(tx *journal.Tx, id chat.MessageID, part chat.Outgoing) {
	sent := journal.SentMessage{ID: id, Digest: digest(part)}
	if _, doubted := e.doubts.LoadAndDelete(e.out.ID); doubted && e.out.Revision > 1 {
		sent.Digest = 0
	}
	e.out.Sent, e.out.Attempt = append(e.out.Sent, sent), nil
	tx.SetSent(e.out)
	if id != "" {
		e.conversation.LastSent = id
		tx.SetLastSent(tx.OutputConversation(e.out.ID), id)
	}
}

// digest is never zero, which stands for unknown content.
func digest(part chat.Outgoing) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.WriteString(sum, part.Text+string(part.Mention.ID))
	for _, button := range part.Buttons {
		_, _ = io.WriteString(sum, button.Command)
	}
	return sum.Sum32() | 1
}
