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
	// linkPatience is how long a message waits for the posts that it links to.
	linkPatience = 5 * time.Second
	// passing is how long a status that may be over in a moment is held back.
	passing = 500 * time.Millisecond
)

// resolve fixes a row's links and forum before its first attempt, so that every
// attempt is the same.
func (e *attempt) resolve(ctx context.Context) error {
	if post := e.out.Post; post != nil {
		var err error
		if post.In, err = e.directory.Forum(ctx, e.conversation.Mindset); err != nil {
			return err
		}
		e.doubts.Delete(e.out.ID)
	}
	links, err := e.links(ctx)
	if err != nil {
		return err
	}
	if heading, brief, _ := strings.Cut(e.out.Text, "\n"); e.out.Post != nil {
		e.out.Text = strings.Join(append([]string{heading}, links...), " · ") + "\n" + brief
	} else {
		e.out.Text = strings.TrimSpace(e.out.Text + "\n\n" + strings.Join(links, "\n"))
	}
	e.out.Links = nil
	e.write(func(tx *journal.Tx) {
		tx.RewriteOutput(e.out)
		e.next(tx)
	})
	return nil
}

func (e *attempt) links(ctx context.Context) ([]string, error) {
	patience := time.After(linkPatience)
	for late := false; ; {
		e.mu.Lock()
		opened := e.opened
		e.mu.Unlock()
		var links []string
		complete := true
		e.fault = e.journal.Read(func(tx *journal.Tx) {
			for _, link := range e.out.Links {
				to := tx.Conversation(link.To)
				complete = complete && (to.Address.Chat != "" || to.Gone)
				links = append(links, link.Markdown(e.directory.Link(to.Address)))
			}
		})
		if complete || late || e.fault != nil {
			return links, e.fault
		}
		select {
		case <-opened:
		case <-patience:
			late = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// open creates a ticket's thread with the first part of its brief.
func (e *attempt) open(ctx context.Context, adapter chat.Adapter, first chat.Outgoing) (err error) {
	poster, ok := adapter.(chat.Poster)
	if !ok {
		return &chat.Failure{Outcome: chat.Permanent, Err: errors.New("this service cannot hold tickets")}
	}
	at := e.out.Post.In
	post := chat.NewPost{Key: first.Key, In: at, Ticket: e.out.Post.Ticket, Title: e.out.Post.Title, Text: first.Text,
		Status: chat.Todo, Follow: e.user(at, e.out.Post.Follow).ID}
	// Someone may have written in the thread before its creation was confirmed.
	at.Thread = e.conversation.Address.Thread
	if _, doubted := e.doubts.Load(e.out.ID); doubted && at.Thread == "" {
		if at.Thread, err = poster.FindPost(ctx, post, e.out.At); err != nil {
			return err
		}
	}
	if at.Thread == "" {
		if at.Thread, err = poster.OpenPost(ctx, post); err != nil {
			e.doubtIfUnknown(err)
			return err
		}
	}
	e.write(func(tx *journal.Tx) {
		tx.SetAddress(tx.OutputConversation(e.out.ID), at)
		e.record(tx, "", first)
		e.next(tx)
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	close(e.opened)
	e.opened = make(chan struct{})
	return nil
}

// show gives a thread its status.
func (e *attempt) show(ctx context.Context) error {
	look := *e.out.Look
	if (look.Status == chat.Todo || look.Status == chat.InProgress) && !e.sleep(ctx, passing) {
		return errSuperseded
	}
	at, adapter, err := e.await(ctx)
	if err != nil {
		return err
	}
	if poster, ok := adapter.(chat.Poster); ok {
		if err := e.givingWay(ctx, func(ctx context.Context) error { return poster.Show(ctx, at, look) }); err != nil {
			return err
		}
	}
	e.write(func(tx *journal.Tx) {
		holder := tx.OutputConversation(e.out.ID) // before settle moves on to the next row
		if e.finish(tx) {
			e.tracker.ConfirmTag(tx, holder, look.Status)
		}
	})
	return nil
}

// givingWay abandons a request that is being held up, as by a rate limit, once
// something newer has been queued behind it.
func (e *attempt) givingWay(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	watch := time.AfterFunc(passing, func() {
		defer close(watched)
		select {
		case <-e.poked:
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
