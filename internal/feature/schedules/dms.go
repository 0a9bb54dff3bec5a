package schedules

import (
	"context"
	"fmt"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
)

const (
	maxLookUps    = 16 // that wait; a slot that finds no room asks again
	lookUpTimeout = 30 * time.Second
)

// dm is a user's DM with an account.
type dm struct {
	account chat.Account
	user    chat.UserID
}

// dmFinder finds DMs outside the transactions that need them, as it takes a request.
type dmFinder struct {
	manager *accounts.Manager
	asked   chan dm
	answers sync.Map // of dm to answer
}

type answer struct {
	at  chat.Address
	err error
	// by tells whether the account has been replaced since, by another bot perhaps.
	by chat.Adapter
}

// find returns errNotYet until it has an answer. A refusal is given only once.
func (f *dmFinder) find(wanted dm) (chat.Address, error) {
	stored, _ := f.answers.Load(wanted)
	if a, known := stored.(answer); known && a.by == f.manager.State(wanted.account).Adapter {
		if a.err != nil {
			f.answers.Delete(wanted)
		}
		return a.at, a.err
	}
	select {
	case f.asked <- wanted:
	default:
	}
	return chat.Address{}, errNotYet
}

func (f *dmFinder) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case wanted := <-f.asked:
			if a, final := f.lookUp(ctx, wanted); final {
				f.answers.Store(wanted, a)
			}
		}
	}
}

func (f *dmFinder) lookUp(ctx context.Context, wanted dm) (a answer, final bool) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	a.by = f.manager.State(wanted.account).Adapter
	messenger, ok := a.by.(chat.Messenger)
	if !ok {
		a.err = fmt.Errorf("%s cannot begin a direct message: name a channel as its destination", wanted.account)
		return a, true
	}
	at, err := messenger.Direct(ctx, wanted.user)
	if err != nil {
		outcome, _ := chat.Classify(err)
		a.err = fmt.Errorf("user %s cannot be written to on %s: %w", wanted.user, wanted.account, err)
		return a, outcome.Final()
	}
	a.at = at
	return a, true
}
