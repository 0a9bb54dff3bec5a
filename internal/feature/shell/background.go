package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/secret"
	"justin/internal/text/clip"
	"justin/internal/turn"
)

// The most background commands that may run at once.
const (
	maxPerConversation = 5
	maxInAll           = 50
)

// jobID is what a model calls a background command.
type jobID int64

// key names a job's wait and the input that tells of its end.
func (id jobID) key() string { return fmt.Sprint("command/", int64(id)) }

// A job is a background command. It wakes its conversation once when it ends, also if
// justin's own end is what ended it, but reopens no closed ticket. One that is stopped
// on purpose wakes nobody. While it runs, its ticket stays in progress.
type job struct {
	id           jobID
	conversation journal.ConversationID
	person       journal.PersonID
	request      journal.RequestID
	summary      string

	// The rest is not in the journal.
	process *sandbox.Process
	cancel  context.CancelFunc
	done    chan struct{} // closed once its end is stored
}

func findJobs(tx *journal.Tx, where string, args ...any) []job {
	fields := func(j *job) []any { return []any{&j.id, &j.conversation, &j.person, &j.request, &j.summary} }
	return journal.All(tx, fields, "SELECT id, conversation, person, request, summary FROM commands "+where, args...)
}

// insert stores a job and gives it its number, if there is room for it.
func (j *job) insert(tx *journal.Tx, by journal.TurnID) error {
	if own := findJobs(tx, "WHERE conversation = ?", j.conversation); len(own) >= maxPerConversation {
		var list strings.Builder
		for _, other := range own {
			fmt.Fprintf(&list, "\n%d: %s", other.id, other.summary)
		}
		return fmt.Errorf("not started: %d background jobs run here already. Stop one, or wait for it:%s", len(own), &list)
	}
	if len(findJobs(tx, "")) >= maxInAll {
		return fmt.Errorf("not started: justin runs %d background jobs already. Run it in the foreground, or later", maxInAll)
	}
	j.id = journal.Insert[jobID](tx, "INSERT INTO commands (conversation, turn, person, request, summary) VALUES (?, ?, ?, ?, ?)",
		j.conversation, by, j.person, j.request, j.summary)
	tx.Expect(j.conversation, j.id.key(), fmt.Sprint("background command ", j.id))
	return nil
}

// remove removes a job, and reports whether it was still there.
func (j *job) remove(tx *journal.Tx) bool {
	tx.Unexpect(j.conversation, j.id.key())
	return tx.Exec("DELETE FROM commands WHERE id = ?", j.id)
}

// wake tells a job's conversation of its end, unless it was stopped on purpose.
// Only a person reopens a closed ticket, so there the news waits for the next turn.
func (j *job) wake(tx *journal.Tx, news string) {
	if !j.remove(tx) {
		return
	}
	in := journal.Input{Conversation: j.conversation, Source: j.id.key(), Kind: journal.Wake, Person: j.person, Request: j.request,
		Text: fmt.Sprintf("Background command %d (%s) %s", j.id, j.summary, news)}
	if forum.Of(tx, j.conversation).Status.Closed() {
		in.Kind = journal.Aside
		note := fmt.Sprintf("Background command %d is no longer running. Write here to have me look at it.", j.id)
		tx.Say(journal.Output{Conversation: j.conversation, Text: note})
	}
	tx.Enqueue(in)
}

// background runs the jobs of all conversations.
type background struct {
	journal *journal.Journal
	secrets *secret.Redactor
	life    context.Context // of every job
	end     context.CancelCauseFunc
	running sync.Map // of jobID to *job
}

// run reports the jobs that the last process left, and ends its own when ctx ends.
func (b *background) run(ctx context.Context) error {
	err := b.journal.Update(func(tx *journal.Tx) {
		for _, j := range findJobs(tx, "ORDER BY id") {
			if b.get(j.id) == nil {
				j.wake(tx, "was cut off when justin restarted. Check what it had done before you start it again.")
			}
		}
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	b.end(errors.New("not started: justin is stopping"))
	for _, j := range b.running.Range {
		<-j.(*job).done
	}
	return nil
}

func (b *background) get(id jobID) *job {
	stored, _ := b.running.Load(id)
	j, _ := stored.(*job)
	return j
}

// start begins a command for a turn, and returns what to tell the model.
func (b *background) start(t journal.Turn, summary string, c command) (string, error) {
	ctx, cancel := context.WithCancel(b.life)
	j := &job{conversation: t.Conversation.ID, person: t.Person, request: t.Request, summary: clip.Line(b.secrets.Redact(summary), 80),
		cancel: cancel, done: make(chan struct{})}
	release := func() { b.running.CompareAndDelete(j.id, j); cancel(); close(j.done) }
	err := b.journal.Write(func(tx *journal.Tx) (err error) {
		if err = j.insert(tx, t.ID); err == nil {
			b.running.Store(j.id, j) // within the transaction, so that whoever finds its row can stop it
		}
		return err
	})
	if err != nil {
		release()
		return "", err
	}
	// The turn holds the workspace until now, so nothing that the command writes is taken for a person's edit.
	endWatch := c.scope.Watch(j.id.key(), fmt.Sprint("Updated while background command ", j.id, " ran"))
	if j.process, err = sandbox.Start(ctx, c.spec); err != nil {
		defer release()
		nameChanges := endWatch()
		return "", errors.Join(cmp.Or(context.Cause(ctx), err), b.journal.Update(func(tx *journal.Tx) { nameChanges(tx); j.remove(tx) }))
	}
	go func() {
		defer release()
		result := j.process.Wait()
		report, nameChanges := b.secrets.Redact(c.report(result)), endWatch()
		err := b.journal.Update(func(tx *journal.Tx) {
			// One that was stopped has either left the journal already, or stays there for the next start to find.
			if nameChanges(tx); !result.Stopped {
				j.wake(tx, "has ended. Its output:\n"+report)
			}
		})
		if err != nil {
			slog.Error("the end of a background job was not stored", "conversation", j.conversation, "reason", err)
		}
	}()
	return fmt.Sprintf("Started background command %d. Its end will wake you, so you can end your turn.", j.id), nil
}

// find returns a job that runs for a turn's conversation.
func (b *background) find(t journal.Turn, id jobID) (*job, error) {
	if j := b.get(id); j != nil && j.conversation == t.Conversation.ID {
		return j, nil
	}
	return nil, fmt.Errorf("no background command %d is running in this conversation", id)
}

// check returns a job's output so far. If it has ended, this is the news, and no wake follows.
func (b *background) check(t journal.Turn, id jobID) (turn.Result, error) {
	j, missing := b.find(t, id)
	news, err := journal.View(b.journal, func(tx *journal.Tx) journal.Input { return tx.InputFrom(t.Conversation.ID, id.key()) })
	switch {
	case news.Text != "":
		return turn.Result{Text: news.Text, Record: func(tx *journal.Tx) {
			if news.Turn == 0 {
				tx.Withdraw(news)
			}
		}}, err
	case err != nil || missing != nil:
		return turn.Result{}, errors.Join(err, missing)
	}
	return turn.Result{Text: b.secrets.RedactPartial(j.process.Output()) + "\n[still running; its end will wake you]"}, nil
}

// stop ends a job, and returns its output.
func (b *background) stop(t journal.Turn, id jobID) (string, error) {
	j, err := b.find(t, id)
	if err == nil {
		err = b.journal.Update(func(tx *journal.Tx) { b.stopWhere(tx, "id = ?", id) })
	}
	if err != nil {
		return "", err
	}
	<-j.done
	return j.process.Output() + "\n[stopped]", nil
}

// stopWhere ends jobs without waking anyone, and reports whether there were any.
func (b *background) stopWhere(tx *journal.Tx, condition string, args ...any) bool {
	found := findJobs(tx, "WHERE "+condition, args...)
	for _, j := range found {
		j.remove(tx)
		if running := b.get(j.id); running != nil {
			tx.AfterCommit(running.cancel)
		}
	}
	return len(found) > 0
}

// stopAll ends the jobs of a conversation or a person, and reports whether there were any.
func (b *background) stopAll(tx *journal.Tx, which assistant.Work) bool {
	if which.Conversation != 0 {
		return b.stopWhere(tx, "conversation = ?", which.Conversation)
	}
	return b.stopWhere(tx, "person = ?", which.Person)
}

// ending lets a person's stop reach what the turn has started.
func (b *background) ending(tx *journal.Tx, t journal.Turn, end *journal.Ending) {
	if end.Outcome == journal.Halted {
		b.stopWhere(tx, "turn = ?", t.ID)
	}
}
