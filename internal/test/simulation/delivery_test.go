package simulation_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
)

// row is an outbox row.
type row struct {
	journal.Output
	failure string
}

func readOutbox(tx *journal.Tx) []row {
	return journal.All(tx, func(r *row) []any {
		return []any{&r.ID, &r.Conversation, &r.Key, &r.Text, journal.JSON(&r.Extras), journal.JSON(&r.Sent), &r.failure}
	}, "SELECT id, conversation, key, text, extra, sent, failure FROM outbox")
}

// checkDelivery: each room holds what was said to it, every part once, and
// nothing else. What could not be delivered has been passed on.
func (b books) checkDelivery() {
	adapter := b.Accounts.State(b.Chat.Account()).Adapter
	owed, excused := map[chat.Address]tally{}, map[chat.MessageID]bool{}
	for _, room := range b.rooms {
		owed[room.Place().Address] = tally{}
	}
	for _, r := range b.outbox {
		if r.Transient {
			b.t.Errorf("leftovers: %s is still a draft or a progress message", r.Key)
		}
		at := b.follow(b.destination(r))
		if owed[at] == nil {
			owed[at] = tally{}
		}
		if r.failure != "" {
			b.checkDeadLetter(r)
		}
		for i, part := range adapter.Split(r.Text) {
			if r.failure == "" || r.Post != nil && i < len(r.Sent) {
				owed[at][part]++
			}
		}
		for _, part := range r.Sent {
			excused[part.ID] = r.failure != "" && r.Post == nil
		}
	}
	for _, room := range b.rooms {
		for _, m := range room.Replies("") {
			if b.count("messages delivered", 1); !excused[m.ID] {
				owed[b.follow(room.Place().Address)][m.Text]--
			}
		}
	}
	for _, room := range b.rooms {
		if room.Gone() {
			delete(owed, b.follow(room.Place().Address))
		}
	}
	for at, balance := range owed {
		for text, n := range balance {
			if n > 0 {
				b.t.Errorf("delivery: %s %s lacks %.80q", at.Chat, at.Thread, text)
			} else if n < 0 {
				b.t.Errorf("delivery: %s %s has one too many of %.80q", at.Chat, at.Thread, text)
			}
		}
	}
}

// follow counts the threads of a ticket that has been moved as one.
func (b books) follow(at chat.Address) chat.Address {
	if id, moved := b.left[at]; moved {
		return b.tx.Conversation(id).Address
	}
	return at
}

func (b books) destination(r row) chat.Address {
	switch c := b.tx.Conversation(r.Conversation); c.Recipient {
	case 0:
		return c.Address
	case journal.Owner:
		return b.Chat.DM(assistanttest.Owner).Place().Address
	}
	return b.Chat.DM(b.colleague).Place().Address
}

func (b books) checkDeadLetter(r row) {
	if r.Text == "" {
		return
	}
	b.count("dead letters", 1)
	if !slices.ContainsFunc(b.outbox, func(notice row) bool {
		return notice.Key == fmt.Sprint("dead/", r.ID) && notice.failure == "" && strings.Contains(notice.Text, r.Text)
	}) {
		b.t.Errorf("dead letters: %s failed (%s), and nobody has its text", r.Key, r.failure)
	}
}

// arguments are those of the calls that are audited.
type arguments struct {
	ID, Text string
	Work     bool
}

func parse(t *testing.T, call model.Call) (args arguments) {
	if json.Valid([]byte(call.Args)) {
		if err := json.Unmarshal([]byte(call.Args), &args); err != nil {
			t.Error(err)
		}
	}
	return args
}
