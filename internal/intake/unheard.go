package intake

import (
	"fmt"
	"log/slog"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// The scopes of records, whose key is an account.
const (
	sendersScope  = "senders"
	problemsScope = "problems"
)

const unheardLimit = 20 // so that strangers fill neither the log nor the journal

// senders is what an account knows of those who have addressed it.
type senders struct {
	Heard   bool // anybody, ever
	Unheard []chat.Finding
}

// noteSender logs an unheard sender once, and keeps them for [Receiver.Obstacles] until they are heard.
func (a arrival) noteSender(tx *journal.Tx) {
	account, who := a.account.String(), fmt.Sprintf("did not hear the sender %q", a.sender.ID)
	known := journal.GetRecord[senders](tx, sendersScope, account)
	isSender := func(f chat.Finding) bool { return f.Subject == who }
	switch noted := slices.ContainsFunc(known.Unheard, isSender); {
	case a.heard && (noted || !known.Heard):
		journal.SetRecord(tx, sendersScope, account, senders{true, slices.DeleteFunc(known.Unheard, isSender)})
	case !a.heard && !noted && len(known.Unheard) < unheardLimit:
		fix := "add that ID to allowFrom"
		if a.rule.Off || a.place.Kind != chat.Direct {
			fix += fmt.Sprintf(" and allow it in the chat %q,", a.place.Chat)
		}
		fix = fmt.Sprintf("if %.40q should be heard, %s under channels.%s in justin.yaml", a.sender.Name, fix, a.account.Service)
		slog.Warn(who, "account", account, "fix", fix)
		known.Unheard = append(known.Unheard, chat.Finding{Subject: who, Fix: fix})
		journal.SetRecord(tx, sendersScope, account, known)
	}
}

// Obstacles returns what an account met while it ran. An unheard sender is a
// problem until it has heard anybody, and after that only worth knowing.
func (rc *Receiver) Obstacles(account chat.Account) ([]chat.Finding, error) {
	return journal.View(rc.Journal, func(tx *journal.Tx) []chat.Finding {
		known := journal.GetRecord[senders](tx, sendersScope, account.String())
		if !known.Heard && known.Unheard != nil {
			known.Unheard[0].Problem = "it has heard nobody yet"
		}
		return append(journal.GetRecord[[]chat.Finding](tx, problemsScope, account.String()), known.Unheard...)
	})
}
