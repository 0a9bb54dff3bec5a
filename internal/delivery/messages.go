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
func (w *worker) reconcile(ctx context.Context) error {
	at, adapter, err := w.await(ctx)
	if err != nil {
		return err
	}
	editor, edits := adapter.(chat.Editor)
	if w.out.Transient && !edits {
		w.write(func(tx *journal.Tx) { w.finish(tx) })
		return nil
	}
	parts := w.split(adapter, at)
	if w.out.Post != nil && len(w.out.Sent) == 0 {
		return w.open(ctx, adapter, parts[0])
	}
	if err := w.findUnconfirmed(ctx, adapter, parts); err != nil {
		return err
	}
	if edits && w.out.Post == nil {
		if err := w.revise(ctx, editor, at, parts); err != nil {
			return err
		}
		// Parts that follow a deletion have new keys.
		for i := range parts {
			parts[i].Key = w.key(i)
		}
	}
	for i := len(w.out.Sent); i < len(parts); i++ {
		last := i == len(parts)-1 // which finishes the row in its own commit
		if err := w.send(ctx, adapter, parts[i], last); err != nil || last {
			return err
		}
	}
	w.write(func(tx *journal.Tx) {
		tx.SetSent(w.out)
		w.finish(tx)
	})
	return nil
}

// revise edits and deletes the messages that no longer match. It first commits
// that they are about to change, since after a fault the row may be revised
// again, and an edit to a message that was deleted meanwhile is silently lost.
func (w *worker) revise(ctx context.Context, editor chat.Editor, at chat.Address, parts []chat.Outgoing) error {
	sent, changes := w.out.Sent, false
	for i := range sent {
		sent[i].Deleting = sent[i].Deleting || i >= len(parts)
		if sent[i].Deleting || sent[i].Digest != digest(parts[i]) {
			sent[i].Digest, changes = 0, true
		}
	}
	if !changes {
		return nil
	}
	w.write(func(tx *journal.Tx) { tx.SetSent(w.out) })
	if w.fault != nil {
		return w.fault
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
		w.out.Sent, w.out.Deletions = sent[:kept], w.out.Deletions+1
	}
	return nil
}

// address returns where the row goes.
func (w *worker) address(ctx context.Context) (chat.Address, error) {
	switch c := w.conversation; {
	case c.Recipient != 0:
		places, err := w.directory.Reach(ctx, c.Recipient)
		if err != nil {
			return chat.Address{}, err
		}
		if w.tried >= len(places) {
			return chat.Address{}, &chat.Failure{Outcome: chat.Permanent, Err: errUnreachable}
		}
		return places[w.tried], nil
	case c.Address.Chat == "" && w.out.Post != nil:
		return w.out.Post.In, nil
	case c.Address.Chat == "":
		return c.Address, &chat.Failure{Outcome: chat.Gone, Err: errors.New("it has no thread")}
	}
	return w.conversation.Address, nil
}

// split returns the messages that the row should be. A mention goes on the
// first, and buttons and a file on the last.
func (w *worker) split(adapter chat.Adapter, at chat.Address) []chat.Outgoing {
	texts := adapter.Split(w.out.Text)
	if len(texts) == 0 && w.out.File != nil {
		texts = []string{""}
	}
	parts := make([]chat.Outgoing, len(texts))
	for i, text := range texts {
		parts[i] = chat.Outgoing{Key: w.key(i), To: at, Text: text, Background: w.out.Transient}
	}
	if len(parts) > 0 {
		parts[0].Mention = w.user(at, w.out.Mention)
		parts[len(parts)-1].Buttons, parts[len(parts)-1].File = w.out.Buttons, w.out.File
	}
	return parts
}

// key changes once a part has been deleted, since a service would take its
// successor for a repeat.
func (w *worker) key(part int) string {
	return fmt.Sprint(w.install, "/", w.out.ID, "/", w.out.Deletions, "/", part)
}

func (w *worker) user(at chat.Address, person journal.PersonID) (user chat.User) {
	if person != 0 {
		w.fault = errors.Join(w.fault, w.journal.Read(func(tx *journal.Tx) { user = tx.UserOn(at.Account.Service, person) }))
	}
	return user
}

// findUnconfirmed asks the service whether it has a part whose send had no clear outcome.
func (w *worker) findUnconfirmed(ctx context.Context, adapter chat.Adapter, parts []chat.Outgoing) error {
	finder, finds := adapter.(chat.Finder)
	if _, unsure := w.unconfirmed.Load(w.out.ID); !unsure || !finds {
		return nil
	}
	wanted := w.out.Attempt
	if wanted == nil && len(w.out.Sent) < len(parts) {
		wanted = &parts[len(w.out.Sent)]
	}
	if wanted == nil {
		return nil
	}
	id, err := finder.Find(ctx, *wanted, chat.Doubt{Since: w.out.At, After: w.conversation.LastSent})
	if err == nil && id != "" {
		w.write(func(tx *journal.Tx) { w.record(tx, id, *wanted) })
	}
	return cmp.Or(err, w.fault)
}

// changeable reports whether the row may be revised while a part of it is
// unconfirmed. A plain reply is not, and so is spared a commit before it is sent.
func (w *worker) changeable() bool {
	return w.out.Transient || len(w.out.Buttons) > 0 || w.out.Revision > 1
}

func (w *worker) send(ctx context.Context, adapter chat.Adapter, part chat.Outgoing, last bool) error {
	if w.changeable() {
		attempt := part
		if part.File != nil {
			attempt.File = &chat.File{Name: part.File.Name}
		}
		w.out.Attempt = &attempt
		w.write(func(tx *journal.Tx) { tx.SetSent(w.out) })
	}
	if w.fault != nil {
		return w.fault
	}
	id, err := adapter.Send(ctx, part)
	if err != nil {
		w.noteIfUnconfirmed(err)
		return err
	}
	w.write(func(tx *journal.Tx) {
		w.record(tx, id, part)
		toEdit := slices.ContainsFunc(w.out.Sent, func(p journal.SentMessage) bool { return p.Digest == 0 })
		if last && !toEdit {
			w.finish(tx)
		}
	})
	return w.fault
}

func (w *worker) noteIfUnconfirmed(err error) {
	if outcome, _ := chat.Classify(err); outcome == chat.Unknown {
		w.unconfirmed.Store(w.out.ID, true)
	}
}

// record notes that the service has a part. If the service may have answered
// with an attempt at an earlier text, its content counts as unknown, to be edited.
func (w *worker) record(tx *journal.Tx, id chat.MessageID, part chat.Outgoing) {
	sent := journal.SentMessage{ID: id, Digest: digest(part)}
	if _, unsure := w.unconfirmed.LoadAndDelete(w.out.ID); unsure && w.out.Revision > 1 {
		sent.Digest = 0
	}
	w.out.Sent, w.out.Attempt = append(w.out.Sent, sent), nil
	tx.SetSent(w.out)
	if id != "" {
		w.conversation.LastSent = id
		tx.SetLastSent(tx.OutputConversation(w.out.ID), id)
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
