package delivery

import (
	"context"
	"errors"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
)

const (
	// linkTimeout is how long a message waits for the posts that it links to.
	linkTimeout = 5 * time.Second
	// statusDelay is how long a status that may be over in a moment is held back.
	statusDelay = 500 * time.Millisecond
)

// resolve fixes a row's links and forum before its first attempt, so that every
// attempt is the same.
func (w *worker) resolve(ctx context.Context) error {
	if post := w.out.Post; post != nil {
		var err error
		if post.In, err = w.directory.Forum(ctx, w.conversation.Mindset); err != nil {
			return err
		}
		w.unconfirmed.Delete(w.out.ID)
	}
	links, err := w.links(ctx)
	if err != nil {
		return err
	}
	if heading, brief, _ := strings.Cut(w.out.Text, "\n"); w.out.Post != nil {
		w.out.Text = strings.Join(append([]string{heading}, links...), " · ") + "\n" + brief
	} else {
		w.out.Text = strings.TrimSpace(w.out.Text + "\n\n" + strings.Join(links, "\n"))
	}
	w.out.Links = nil
	w.write(func(tx *journal.Tx) {
		tx.RewriteOutput(w.out)
		w.next(tx)
	})
	return nil
}

func (w *worker) links(ctx context.Context) ([]string, error) {
	patience := time.After(linkTimeout)
	for late := false; ; {
		changed := w.journal.NextChange()
		var links []string
		complete := true
		w.fault = w.journal.Read(func(tx *journal.Tx) {
			for _, link := range w.out.Links {
				to := tx.Conversation(link.To)
				complete = complete && (to.Address.Chat != "" || to.Gone)
				links = append(links, link.Markdown(w.directory.Link(to.Address)))
			}
		})
		if complete || late || w.fault != nil {
			return links, w.fault
		}
		select {
		case <-changed:
		case <-patience:
			late = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// open creates a ticket's thread with the first part of its brief.
func (w *worker) open(ctx context.Context, adapter chat.Adapter, first chat.Outgoing) (err error) {
	poster, ok := adapter.(chat.Poster)
	if !ok {
		return &chat.Failure{Outcome: chat.Permanent, Err: errors.New("this service cannot hold tickets")}
	}
	at := w.out.Post.In
	post := chat.NewPost{Key: first.Key, In: at, Ticket: w.out.Post.Ticket, Title: w.out.Post.Title, Text: first.Text,
		Status: chat.Todo, Follow: w.user(at, w.out.Post.Follow).ID}
	// Someone may have written in the thread before its creation was confirmed.
	at.Thread = w.conversation.Address.Thread
	if _, unsure := w.unconfirmed.Load(w.out.ID); unsure && at.Thread == "" {
		if at.Thread, err = poster.FindPost(ctx, post, w.out.At); err != nil {
			return err
		}
	}
	if at.Thread == "" {
		if at.Thread, err = poster.OpenPost(ctx, post); err != nil {
			w.noteIfUnconfirmed(err)
			return err
		}
	}
	w.write(func(tx *journal.Tx) {
		tx.SetAddress(tx.OutputConversation(w.out.ID), at)
		w.record(tx, "", first)
		w.next(tx)
	})
	return nil
}

// show gives a thread its status.
func (w *worker) show(ctx context.Context) error {
	look := *w.out.Look
	if (look.Status == chat.Todo || look.Status == chat.InProgress) && !w.sleep(ctx, statusDelay) {
		return errSuperseded
	}
	at, adapter, err := w.await(ctx)
	if err != nil {
		return err
	}
	if poster, ok := adapter.(chat.Poster); ok {
		if err := w.untilSuperseded(ctx, func(ctx context.Context) error { return poster.Show(ctx, at, look) }); err != nil {
			return err
		}
	}
	w.write(func(tx *journal.Tx) {
		holder := tx.OutputConversation(w.out.ID) // before finish moves on to the next row
		if w.finish(tx) {
			w.tracker.ConfirmTag(tx, holder, look.Status)
		}
	})
	return nil
}

// untilSuperseded abandons a request that is being held up, as by a rate limit, once
// something newer has been queued behind it.
func (w *worker) untilSuperseded(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	watch := time.AfterFunc(statusDelay, func() {
		defer close(watched)
		select {
		case <-w.woken:
			cancel(errSuperseded)
		case <-ctx.Done():
		}
	})
	err := request(ctx)
	cancel(nil)
	if !watch.Stop() {
		<-watched
	}
	if err != nil && errors.Is(context.Cause(ctx), errSuperseded) {
		return errSuperseded
	}
	return err
}
