package github

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	// A pull request is looked at after a tenth of the time that it has been awaited, within these bounds.
	soonest, latest = 30 * time.Second, 10 * time.Minute
	// gap holds all looks together, at four requests each, under a third of a token's 5,000 an hour.
	gap = 10 * time.Second
	// tellAfter is how many failures in a row are more than a hiccup.
	tellAfter = 10
)

// watch is one conversation's wait for one pull request.
type watch struct {
	conversation journal.ConversationID
	repo         string
	number       int
	person       journal.PersonID
	request      journal.RequestID
	state        PullState
	since, due   time.Time
	failures     int
}

func watchFields(w *watch) []any {
	return []any{
		&w.conversation, &w.repo, &w.number, &w.person, &w.request,
		journal.JSON(&w.state), journal.Time(&w.since), journal.Time(&w.due), &w.failures,
	}
}

func (w watch) String() string { return fmt.Sprintf("pull request %s#%d", w.repo, w.number) }

func (w watch) key() string { return strings.ToLower(w.String()) }

func (s *Service) add(tx *journal.Tx, w watch) {
	w.since = tx.Now()
	w.save(tx)
	tx.Expect(w.conversation, w.key(), w.String())
	tx.AfterCommit(s.added.Raise)
}

func (w watch) save(tx *journal.Tx) {
	w.due = tx.Now().Add(min(max(tx.Now().Sub(w.since)/10, soonest), latest))
	tx.Exec("REPLACE INTO pull_waits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", watchFields(&w)...)
}

func (w watch) remove(tx *journal.Tx) {
	tx.Exec("DELETE FROM pull_waits WHERE conversation = ? AND repo = ? AND number = ?", w.conversation, w.repo, w.number)
	tx.Unexpect(w.conversation, w.key())
}

// Feature offers the tools, and waits for pull requests.
func (s *Service) Feature() assistant.Feature {
	return assistant.Feature{Tools: s.Tools, Stop: endWaits, Run: s.Run}
}

// endWaits ends a cancelled ticket's waits. They outlast a /stop.
func endWaits(tx *journal.Tx, which assistant.WorkFilter) bool {
	if !which.Cancelled {
		return false
	}
	waits := journal.All(tx, watchFields, "SELECT * FROM pull_waits WHERE conversation = ?", which.Conversation)
	for _, w := range waits {
		w.remove(tx)
	}
	return len(waits) > 0
}

// Run looks at the awaited pull requests in turn until ctx ends. With none it holds no timer.
func (s *Service) Run(ctx context.Context) error {
	var quietUntil time.Time
	for {
		next, err := journal.View(s.journal, func(tx *journal.Tx) watch {
			return journal.One(tx, watchFields, "SELECT * FROM pull_waits ORDER BY due LIMIT 1")
		})
		if err != nil {
			return err
		}
		var alarm <-chan time.Time
		if next.conversation != 0 {
			// Further off than the latest, the clock has been set back.
			pause := max(time.Until(quietUntil), time.Until(next.due))
			if pause <= 0 || time.Until(next.due) > latest && time.Now().After(quietUntil) {
				if quietUntil, err = s.look(ctx, next); err != nil {
					return err
				}
				continue
			}
			alarm = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.added:
		case <-alarm:
		}
	}
}

// look reads one pull request, and returns when GitHub may be asked again.
func (s *Service) look(ctx context.Context, w watch) (quietUntil time.Time, err error) {
	var (
		mindset journal.MindsetID
		wanted  bool
	)
	err = s.journal.Update(func(tx *journal.Tx) { mindset, wanted = tx.Conversation(w.conversation).Mindset, w.wanted(tx) })
	if err != nil || !wanted {
		return quietUntil, err
	}
	client, repos := s.access(mindset)
	state := w.state
	repo, failure := repos.Find(w.repo)
	lost := failure != nil
	if !lost {
		state, failure = client.PullState(ctx, repo, w.number)
	}
	var details string
	if failure == nil && state.Failed != "" && state.Since(w.state) != "" {
		checks, _ := client.describeChecks(ctx, repo, w.number) // the news matters more
		details = "\n" + clip.Middle(checks, 20_000)
	}
	quietUntil = time.Now().Add(gap)
	if limit, ok := errors.AsType[*RateLimitError](failure); ok && limit.Until.After(quietUntil) {
		return limit.Until, nil
	}
	if ctx.Err() != nil {
		return quietUntil, nil //nolint:nilerr // justin is stopping, and the wait goes on after it starts
	}
	return quietUntil, s.journal.Update(func(tx *journal.Tx) {
		switch news := state.Since(w.state); {
		case !w.wanted(tx):
		case lost || errors.Is(failure, ErrNotFound):
			w.wake(tx, fmt.Sprintf("You can no longer wait for %s: %v", w, failure))
		case failure != nil:
			w.failures++
			if w.failures == tellAfter {
				tx.Warn(journal.Owner, fmt.Sprintf("I cannot read %s, and keep trying: %v", w, failure))
			}
			w.save(tx)
		case state.Closed:
			w.wake(tx, fmt.Sprintf("News of %s: %s.", w, news))
		case news != "":
			w.wake(tx, fmt.Sprintf("News of %s: %s. Use wait again to hear more.%s", w, news, details))
		default:
			w.state, w.failures = state, 0
			w.save(tx)
		}
	})
}

// wanted reports whether the wait has been neither dropped nor begun anew since
// it was read. It drops that of a closed ticket, which news would reopen.
func (w watch) wanted(tx *journal.Tx) bool {
	if forum.Of(tx, w.conversation).Status.Closed() {
		w.remove(tx)
	}
	return journal.Get[bool](tx, "SELECT since = ? FROM pull_waits WHERE conversation = ? AND repo = ? AND number = ?",
		journal.Time(&w.since), w.conversation, w.repo, w.number)
}

func (w watch) wake(tx *journal.Tx, text string) {
	w.remove(tx)
	tx.Enqueue(journal.Input{Conversation: w.conversation, Kind: journal.Wake, Person: w.person, Request: w.request, Text: text})
}

// SavedWait is a wait for a pull request, as a backup holds it.
type SavedWait struct {
	Place  journal.PortableConversation `json:"place"`
	For    *journal.PortablePerson      `json:"for,omitempty"`
	Repo   string                       `json:"repo"`
	Number int                          `json:"number"`
	State  PullState                    `json:"state"`
	Since  time.Time                    `json:"since"`
}

// ExportWaits returns the waits that an audience may see.
func ExportWaits(tx *journal.Tx, audience journal.PersonID) (saved []SavedWait) {
	for _, w := range journal.All(tx, watchFields, "SELECT * FROM pull_waits ORDER BY since, conversation, repo, number") {
		if c := tx.Conversation(w.conversation); c.Address.Chat != "" && c.VisibleTo(audience) && !forum.Of(tx, c.ID).Status.Closed() {
			saved = append(saved, SavedWait{c.Portable(), tx.PortablePerson(w.person), w.repo, w.number, w.state, w.since.UTC()})
		}
	}
	return saved
}

// ImportWaits takes the waits up again. News that came meanwhile is found at the first look.
func ImportWaits(tx *journal.Tx, saved []SavedWait) {
	for _, s := range saved {
		w := watch{conversation: s.Place.Conversation(tx), person: s.For.Person(tx), repo: s.Repo, number: s.Number, state: s.State, since: s.Since}
		w.save(tx)
		tx.Expect(w.conversation, w.key(), w.String())
	}
}
