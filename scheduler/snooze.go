package scheduler

import (
	"cmp"
	"fmt"

	"justin/internal/chat"
	"justin/internal/journal"
)

// posts is the scope of the marks that hold each reminder's latest unanswered post.
const posts = "reminders/posts"

// post is kept apart from its reminder, which is gone once it has fired for the last time.
type post struct {
	Conversation journal.ConversationID `json:"conversation"`
	Person       journal.PersonID       `json:"person"`
	Key          string                 `json:"key"`
	Text         string                 `json:"text"`
	Zone         string                 `json:"tz"`
}

// offerAnswers returns the buttons of a reminder's post.
func (r Reminder) offerAnswers(tx *journal.Tx, key string) []chat.Button {
	journal.SetRecord(tx, posts, fmt.Sprint(r.ID), post{r.Conversation, r.Person, key, r.Text, r.Rule.Zone})
	return []chat.Button{
		{Label: "Done", Command: fmt.Sprint("reminders done ", r.ID)},
		{Label: "Snooze 1h", Command: fmt.Sprint("reminders snooze ", r.ID, " 1h")},
	}
}

// Dismiss takes the buttons off a reminder's latest post. Only its person can.
func Dismiss(tx *journal.Tx, by journal.PersonID, id ID) error {
	p, err := takePost(tx, by, id)
	if err == nil {
		tx.Resolve(p.Conversation, p.Key, "*Done.*")
	}
	return err
}

// Snooze sets a reminder's latest post to come once more, after a delay or else an hour.
func (s *Scheduler) Snooze(tx *journal.Tx, by journal.PersonID, id ID, delay string) (Reminder, error) {
	p, err := takePost(tx, by, id)
	if err != nil {
		return Reminder{}, err
	}
	turn := journal.Turn{Conversation: tx.Conversation(p.Conversation), Person: by}
	r, err := s.Add(tx, turn, Spec{Text: p.Text, In: cmp.Or(delay, "1h"), Zone: p.Zone})
	if err == nil {
		tx.Resolve(p.Conversation, p.Key, "*Snoozed until "+r.When()+".*")
	}
	return r, err
}

func takePost(tx *journal.Tx, by journal.PersonID, id ID) (post, error) {
	p := journal.GetRecord[post](tx, posts, fmt.Sprint(id))
	if p.Person != by || p.Key == "" {
		return p, fmt.Errorf("reminder %d is not waiting for your answer", id)
	}
	tx.SetMark(posts, fmt.Sprint(id), "")
	return p, nil
}
