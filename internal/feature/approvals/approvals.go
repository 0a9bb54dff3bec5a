// Package approvals makes a tool wait for a person's consent.
//
// A question shows exactly what would be done, and only someone with the
// authority can answer it. The answer holds for what was shown and nothing
// else. Questions live in the journal, so they survive a restart, and the turn
// that waits holds no worker. A question loses its buttons once it is decided,
// a person writes instead, or its turn ends.
package approvals

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/turn"
)

// Question is what a call needs consent for.
type Question struct {
	// Action finishes "Sysadmin asks to …". It is markdown, so it holds no model's text.
	Action string
	// Detail is the exact command, arguments or diff. It is shown as it is.
	Detail string
	// Format names the detail's language, and the ending of its file if it is long: "sh".
	Format string
	// OnlyOnce withholds "Approve for this ticket", which covers the same action with the same detail.
	OnlyOnce bool
	// OwnerOnly keeps admins from deciding.
	OwnerOnly bool
	// Awaits, if set, is a lasting grant, which may also arrive without a decision. It is stored as JSON for [Awaiting].
	Awaits any
	// Typed means that only its arrival answers the question, which can be denied but not approved.
	Typed bool
	// PageURL, if set, is where on the board it can be answered. A change of it does not make a new question.
	PageURL string
	// Always, if set, offers the owner "Always allow", and says in markdown what that allows. See [Always].
	Always string
}

// Ask returns what a call needs consent for, or nil if it needs none. Its error refuses the call.
type Ask func(tx *journal.Tx, call turn.Call) (*Question, error)

var (
	errSecret = errors.New("not run: it needs approval, and cannot be shown because it holds what looks like a secret. " +
		"Name a variable or a file instead")
	errWrote = errors.New("not approved, so not run: someone has written instead. " +
		"If their message follows, answer it, and ask again if this is still wanted. If not, end your turn so that it can reach you")
)

// Feature returns the commands that decide questions. Every [Gate] needs it.
func Feature() assistant.Feature {
	return assistant.Feature{Commands: commands(), Ending: func(tx *journal.Tx, t journal.Turn, _ *journal.Ending) {
		withdraw(tx, t.Conversation.ID, "the turn has ended")
	}}
}

// Gate returns a [turn.Tool.Gate] that holds a call back until it is approved.
func Gate(secrets *secret.Redactor, ask Ask) func(*journal.Tx, turn.Call) (pause bool, err error) {
	return func(tx *journal.Tx, call turn.Call) (bool, error) {
		q, err := ask(tx, call)
		if err != nil {
			return false, err
		}
		return q.Admit(tx, call, secrets)
	}
}

// Admit does the work of a [Gate] whose question is known. A nil question holds nothing back.
func (q *Question) Admit(tx *journal.Tx, call turn.Call, secrets *secret.Redactor) (pause bool, err error) {
	switch {
	case q == nil:
		return false, nil
	case secrets.Redact(q.Detail) != q.Detail: // to mask part of it would be to ask for consent to something unseen
		return false, errSecret
	}
	c := call.Turn.Conversation
	wanted := approval{conversation: c.ID, call: call.Key, digest: digest(c.Mindset, q.Action, q.Detail), ownerOnly: q.OwnerOnly}
	if !q.OnlyOnce && forum.Of(tx, c.ID).Exists() {
		wanted.covers = wanted.digest
	}
	switch asked := wanted.earlier(tx); {
	case asked.verdict == once || asked.verdict == always || wanted.covered(tx):
		return false, nil
	case asked.verdict == denied:
		return false, fmt.Errorf("not approved, so not run: %s. Do not try to get the same done in another way", asked.reason)
	case slices.ContainsFunc(tx.Pending(c.ID), func(in journal.Input) bool { return in.Kind == journal.Message }):
		withdraw(tx, c.ID, "someone wrote instead")
		return false, errWrote
	case asked.id == 0 || asked.verdict == withdrawn:
		withdraw(tx, c.ID, "what it would do has changed")
		q.post(tx, call.Turn, wanted)
	}
	return true, nil
}

// Always reports whether the owner answered a call's question with "Always allow".
// The tool keeps that answer itself, and asks no more.
func Always(tx *journal.Tx, call turn.Call) bool {
	return len(find(tx, "WHERE conversation = ? AND call = ? AND verdict = ?", call.Turn.Conversation.ID, call.Key, always)) > 0
}

func digest(mindset journal.MindsetID, action, detail string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", mindset, action, detail)))
}

// withdraw withdraws a conversation's open questions.
func withdraw(tx *journal.Tx, id journal.ConversationID, why string) {
	for _, open := range find(tx, "WHERE conversation = ? AND verdict = ''", id) {
		open.decide(tx, withdrawn, why, "Withdrawn: "+why+".")
	}
}
