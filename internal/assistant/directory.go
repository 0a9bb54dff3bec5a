package assistant

import (
	"context"
	"fmt"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/intake"
	"justin/internal/journal"
)

// directory is the assistant as delivery sees it.
type directory struct {
	*accounts.Manager
	assistant *Assistant
}

func holdsTickets(account accounts.State) bool {
	_, ok := account.Adapter.(chat.Poster)
	return ok
}

func (d directory) Forum(ctx context.Context, id journal.MindsetID) (chat.Address, error) {
	var place chat.Place
	err := d.Until(ctx, func() (known bool) {
		place, known = d.assistant.place(id, holdsTickets, (*Settings).refs)
		return known
	})
	if err == nil && place.Chat == "" {
		err = &chat.Failure{Outcome: chat.Permanent, Err: fmt.Errorf("%s has no forum or channel: give it a binding in justin.yaml", id)}
	}
	return place.Address, err
}

// Reach returns a person's DMs, and for the owner also the default mindset's
// channel on the board, unless a team reads that: a notice can hold a member's command.
func (d directory) Reach(ctx context.Context, person journal.PersonID) (places []chat.Address, err error) {
	// An account names its owner when it connects.
	if err := d.Until(ctx, d.connected); err != nil {
		return nil, err
	}
	for _, account := range d.assistant.AccountsFor(d.assistant.Settings().Roster.Default) {
		messenger, ok := account.Adapter.(chat.Messenger)
		if !ok || account.Ended {
			continue
		}
		user, err := journal.View(d.assistant.Journal, func(tx *journal.Tx) chat.User { return tx.UserOn(account.Account.Service, person) })
		if err != nil {
			return nil, err
		}
		if user.ID == "" {
			continue
		}
		at, err := messenger.Direct(ctx, user.ID)
		if err == nil {
			places = append(places, at)
		} else if outcome, _ := chat.Classify(err); len(places) == 0 && !outcome.Final() {
			return nil, err
		}
	}
	s := d.assistant.Settings()
	if home, _ := d.assistant.BoardPlace(s.Roster.Default); person == journal.Owner && home.Kind == chat.Channel && s.Member == nil {
		places = append(places, home.Address)
	}
	return places, nil
}

// connected reports whether a chat service is online, or no account is left to wait for.
func (d directory) connected() bool {
	awaited := false
	for _, account := range d.States() {
		if account.Online && !account.Local {
			return true
		}
		awaited = awaited || !account.Online && !account.Ended
	}
	return !awaited
}

// Missed says in a team's channel, once a day, where the owner can read what
// could not be posted there.
func (d directory) Missed(tx *journal.Tx) {
	s := d.assistant.Settings()
	home, _ := d.assistant.Place(s.Roster.Default)
	if s.Member == nil || home.Kind != chat.Channel || d.State(home.Account).Local {
		return
	}
	tx.SayOnce(journal.Output{
		Conversation: intake.ConversationAt(tx, home, s.Roster.Default, journal.Everyone).ID,
		Key:          "missed/" + tx.Now().In(s.Zone).Format(time.DateOnly),
		Text:         "I have a private notice for you, and cannot send you a DM. It is on the local board, whose link `justin status` prints.",
		Extras:       journal.Extras{Mention: journal.Owner},
	})
}
