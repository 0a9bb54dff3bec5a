package schedules

import (
	"context"
	"fmt"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/workers"
)

const lookUpTimeout = 30 * time.Second

// dm is a user's DM with an account.
type dm struct {
	account chat.Account
	user    chat.UserID
}

// dmFinder finds DMs outside the transactions that need them, as it takes a request.
type dmFinder struct {
	manager *accounts.Manager
	pool    *workers.Pool[dm]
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
	f.pool.Wake(wanted)
	return chat.Address{}, errNotYet
}

// lookUp stores an answer, unless the fault may pass: then the next slot asks again.
func (f *dmFinder) lookUp(ctx context.Context, wanted dm, _ <-chan struct{}) (more bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	a := answer{by: f.manager.State(wanted.account).Adapter}
	if messenger, ok := a.by.(chat.Messenger); !ok {
		a.err = fmt.Errorf("%s cannot begin a direct message: name a channel as its destination", wanted.account)
	} else if a.at, a.err = messenger.Direct(ctx, wanted.user); a.err != nil {
		if outcome, _ := chat.Classify(a.err); !outcome.Final() {
			return false, nil
		}
		a.err = fmt.Errorf("user %s cannot be written to on %s: %w", wanted.user, wanted.account, a.err)
	}
	f.answers.Store(wanted, a)
	return false, nil
}
