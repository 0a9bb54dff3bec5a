package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
)

// Destination is where a job posts. The zero value is its mindset's usual place.
type Destination struct {
	Account chat.Account
	Chat    string // an ID or a name, which the account has been asked to look up
	Thread  chat.ThreadID
	User    chat.UserID // their DM
	Owner   bool        // the owner's DM
}

var (
	errNotYet   = errors.New("its destination is not known yet")
	errNotFound = errors.New("was not found")
	errNoOwner  = errors.New("its mindset has no channel, and no account can write to you: give it a destination")
)

// resolve returns where a job posts, and who can read that.
func (j *Jobs) resolve(tx *journal.Tx, job Job) (chat.Place, journal.PersonID, error) {
	to := job.To
	if to.Chat == "" && to.User == "" && !to.Owner {
		if place, err := j.usualChannel(job); err != nil || place.Chat != "" {
			return place, journal.Everyone, err
		}
	}
	account, err := j.account(tx, job)
	noDM := errors.Is(err, errNoOwner) || err == nil && !writesToOwner(tx, account)
	if to.Chat == "" && to.User == "" && noDM {
		if place, err := j.localChannel(); err != nil || place.Chat != "" {
			return place, journal.Everyone, err
		}
	}
	if err != nil {
		return chat.Place{}, 0, err
	}
	if to.Chat == "" {
		return j.direct(tx, account, to.User)
	}
	place, found := account.Found.Channels[to.Chat]
	place.Thread = cmp.Or(to.Thread, place.Thread)
	switch {
	case !found:
		return place, 0, fmt.Errorf("its destination %q %w on %s", to.Chat, errNotFound, account.Account)
	case place.Kind == chat.Forum && place.Thread == "":
		return place, 0, fmt.Errorf("its destination %q is a forum, which takes only tickets: "+
			"name a channel or a thread, or give the job a title", to.Chat)
	case place.Kind == chat.Direct:
		return place, audienceAt(tx, place.Address), nil
	}
	return place, journal.Everyone, nil
}

func audienceAt(tx *journal.Tx, at chat.Address) journal.PersonID {
	for _, c := range tx.ConversationsAt(at) {
		if c.Address == at {
			return c.Audience
		}
	}
	return journal.Owner
}

// usualChannel returns the mindset's channel on the ticket board or, for one that is
// not separate, the default mindset's. It is the zero value if there is none.
func (j *Jobs) usualChannel(job Job) (chat.Place, error) {
	roster, homes := j.assistant.Settings().Roster, []journal.MindsetID{job.Mindset}
	if m, _ := roster.Get(job.Mindset); m.Shares() {
		homes = append(homes, roster.Default)
	}
	for _, id := range homes {
		switch place, known := j.assistant.BoardPlace(id); {
		case !known:
			return place, errNotYet
		case place.Kind == chat.Channel && !j.dms.manager.State(place.Account).Local && cmp.Or(job.To.Account, place.Account) == place.Account:
			return place, nil
		}
	}
	return chat.Place{}, nil
}

// localChannel returns the default mindset's channel on justin's own board, or the
// zero value. Nobody is notified there, so it is the last resort.
func (j *Jobs) localChannel() (chat.Place, error) {
	for _, account := range j.dms.manager.States() {
		if account.Local && !account.Ended && !account.Arranged {
			return chat.Place{}, errNotYet
		} else if account.Local {
			return account.Found.Channels[string(j.assistant.Settings().Roster.Default)], nil
		}
	}
	return chat.Place{}, nil
}

func writesToOwner(tx *journal.Tx, account accounts.State) bool {
	_, writes := account.Adapter.(chat.Messenger)
	return writes && tx.UserOn(account.Account.Service, journal.Owner).ID != ""
}

// account returns the destination's account once it knows its surroundings. If
// none is named, it is the first that can write to the owner.
func (j *Jobs) account(tx *journal.Tx, job Job) (accounts.State, error) {
	to, states := job.To, j.assistant.AccountsFor(job.Mindset)
	i := slices.IndexFunc(states, func(st accounts.State) bool {
		if to.Account != (chat.Account{}) {
			return st.Account == to.Account
		}
		return !st.Ended && (!st.Arranged || writesToOwner(tx, st))
	})
	switch {
	case i < 0 && to.Account == chat.Account{}:
		return accounts.State{}, errNoOwner
	case i < 0:
		return accounts.State{}, fmt.Errorf("there is no account %s", to.Account)
	case states[i].Ended:
		return states[i], fmt.Errorf("%s has stopped: %w", to.Account, states[i].Problem)
	case !states[i].Arranged:
		return states[i], errNotYet
	}
	return states[i], nil
}

// direct returns a user's DM, or the owner's.
func (j *Jobs) direct(tx *journal.Tx, account accounts.State, user chat.UserID) (chat.Place, journal.PersonID, error) {
	service := account.Account.Service
	user = cmp.Or(user, tx.UserOn(service, journal.Owner).ID)
	if user == "" {
		return chat.Place{}, 0, fmt.Errorf("it would write to you on %s, but `commands.ownerAllowFrom` does not say who you are there", service)
	}
	person := tx.Identify(journal.Identity{Service: service, User: user})
	if person.Removed {
		return chat.Place{}, 0, fmt.Errorf("it would write to %s, who has been removed", person.Name)
	}
	at, err := j.dms.find(dm{account.Account, user})
	return chat.Place{Address: at, Kind: chat.Direct}, cmp.Or(person.ID, journal.Owner), err
}
