package shell

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/secret"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/turn"
)

// background runs the commands that outlast their turn.
type background struct {
	journal *journal.Journal
	secrets *secret.Redactor
	// ready is closed once the last run's commands have been accounted for.
	ready chan struct{}

	// mu is never held around a transaction.
	mu       sync.Mutex
	running  map[number]running
	closing  bool
	watchers sync.WaitGroup
}

type running struct {
	job
	process *sandbox.Process
	cancel  context.CancelFunc
}

func newBackground(j *journal.Journal, secrets *secret.Redactor) *background {
	return &background{journal: j, secrets: secrets, ready: make(chan struct{}), running: map[number]running{}}
}

// run reports the commands that the last run left, and ends its own when ctx ends.
func (b *background) run(ctx context.Context) error {
	err := b.journal.Update(func(tx *journal.Tx) {
		for _, j := range jobs(tx, "ORDER BY id") {
			j.wake(tx, "was cut off when justin restarted. Check what it had done before you start it again.")
		}
	})
	if err != nil {
		return err
	}
	close(b.ready)
	<-ctx.Done()
	b.mu.Lock()
	b.closing = true
	for _, r := range b.running {
		r.cancel()
	}
	b.mu.Unlock()
	b.watchers.Wait()
	return nil
}

func (b *background) start(ctx context.Context, t journal.Turn, c command) (string, error) {
	select {
	case <-b.ready:
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	summary := clip.Line(b.secrets.Redact(c.spec.Command), 80)
	j := job{conversation: t.Conversation.ID, turn: t.ID, person: t.Person, request: t.Request, summary: summary}
	if err := b.journal.Write(j.enter); err != nil {
		return "", err
	}
	// The turn holds the workspace until now, so nothing that the command writes is taken for a person's edit.
	changed := c.scope.Watch(j.id.key())
	if err := b.launch(context.WithoutCancel(ctx), j, c, changed); err != nil {
		files := changed()
		return "", errors.Join(err, b.journal.Update(func(tx *journal.Tx) {
			j.nameChanges(tx, files)
			j.leave(tx)
		}))
	}
	// Its ticket may have been cancelled while there was no process to stop yet.
	err := b.journal.Update(func(tx *journal.Tx) {
		if len(jobs(tx, "WHERE id = ?", j.id)) == 0 {
			b.drop(tx, j)
		}
	})
	return fmt.Sprintf("Started background command %d. Its end will wake you, so you can end your turn.", j.id), err
}

func (b *background) launch(ctx context.Context, j job, c command, changed func() []string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closing {
		return errors.New("not started: justin is stopping")
	}
	ctx, cancel := context.WithCancel(ctx)
	process, err := sandbox.Start(ctx, c.spec)
	if err != nil {
		cancel()
		return err
	}
	b.running[j.id] = running{j, process, cancel}
	b.watchers.Go(func() {
		defer cancel()
		result := process.Wait()
		b.finish(j, result.Stopped, c.report(result), changed())
	})
	return nil
}

// finish stores a command's end. One that was stopped has either left the
// journal already, or stays there for the next start to find.
func (b *background) finish(j job, stopped bool, output string, changed []string) {
	err := b.journal.Update(func(tx *journal.Tx) {
		j.nameChanges(tx, changed)
		if !stopped {
			j.wake(tx, "has ended. Its output:\n"+b.secrets.Redact(output))
		}
	})
	if err != nil {
		slog.Error("the end of a background command was not stored", "conversation", j.conversation, "reason", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.running, j.id)
}

// nameChanges tells a command's thread of the prompt files that changed under its watch.
func (j job) nameChanges(tx *journal.Tx, files []string) {
	tools.ForgetWatch(tx, j.id.key())
	if len(files) > 0 {
		note := fmt.Sprintf("Updated while background command %d ran: %s.", j.id, tools.FormatFiles(files))
		tx.Say(journal.Output{Conversation: j.conversation, Text: note})
	}
}

// find returns a command that runs for a turn's conversation.
func (b *background) find(t journal.Turn, id number) (running, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r, ok := b.running[id]
	return r, ok && r.conversation == t.Conversation.ID
}

// check returns a command's output so far. If it has ended, this is the news, and no wake follows.
func (b *background) check(t journal.Turn, id number) (turn.Result, error) {
	r, runs := b.find(t, id)
	news, err := journal.View(b.journal, func(tx *journal.Tx) journal.Input { return tx.InputFrom(t.Conversation.ID, id.key()) })
	switch {
	case err != nil:
		return turn.Result{}, err
	case news.Text != "":
		return turn.Result{Text: news.Text, Record: func(tx *journal.Tx) {
			if news.Turn == 0 {
				tx.Withdraw(news)
			}
		}}, nil
	case !runs:
		return turn.Result{}, notRunning(id)
	}
	return turn.Result{Text: b.secrets.RedactPartial(r.process.Output()) + "\n[still running; its end will wake you]"}, nil
}

func (b *background) stop(t journal.Turn, id number) (string, error) {
	r, runs := b.find(t, id)
	if !runs {
		return "", notRunning(id)
	}
	if err := b.journal.Update(func(tx *journal.Tx) { b.drop(tx, r.job) }); err != nil {
		return "", err
	}
	return r.process.Wait().Output + "\n[stopped]", nil
}

func notRunning(id number) error {
	return fmt.Errorf("no background command %d is running in this conversation", id)
}

// drop ends a command without waking anyone.
func (b *background) drop(tx *journal.Tx, j job) {
	j.leave(tx)
	tx.AfterCommit(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if r, ok := b.running[j.id]; ok {
			r.cancel()
		}
	})
}

func (b *background) stopAll(tx *journal.Tx, which assistant.Work) bool {
	var own []job
	if which.Conversation != 0 {
		own = jobs(tx, "WHERE conversation = ?", which.Conversation)
	} else {
		own = jobs(tx, "WHERE person = ?", which.Person)
	}
	for _, j := range own {
		b.drop(tx, j)
	}
	return len(own) > 0
}

// ending lets a person's stop reach what the turn has started.
func (b *background) ending(tx *journal.Tx, t journal.Turn, end *journal.Ending) {
	if end.Outcome == journal.Halted {
		for _, j := range jobs(tx, "WHERE turn = ?", t.ID) {
			b.drop(tx, j)
		}
	}
}
