package consent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/model"
	"justin/internal/turn"
	"justin/workspaces"
)

// Memory is how one turn changes the memories that are in everyone's prompt.
type Memory struct {
	Journal *journal.Journal
	Home    *workspaces.Home
	// Trusted names the turn's tools that are [turn.Tool.Trusted].
	Trusted []string
	By      workspaces.Change
}

// Amend makes an amendment if nobody but the turn's person can be behind it, and
// else proposes it to them. The fact is its new entry as the model worded it.
func (m Memory) Amend(call turn.Call, a workspaces.Amendment, fact string) (result string, _ error) {
	if a.Old == a.New {
		return "remembered", nil
	}
	c, t := change{Memory: a, Person: call.Turn.Person, Call: call.Key, From: call.Turn.Conversation.ID}, call.Turn
	var number string
	// It is shown first, so that no crash leaves it made and unseen.
	err := m.Journal.Update(func(tx *journal.Tx) {
		c.ShownIn = whereToAsk(tx, t, t.Person)
		text := fmt.Sprintf("`%s` proposes this for `%s`, which other mindsets read:", t.Conversation.Mindset, a.Name)
		// What earlier turns brought in cannot have chosen words that the person has just written.
		if now, earlier := m.exposed(tx, t); !now && (!earlier || a.Old == "" && dictated(tx, t, fact)) {
			c.Undo, c.Memory.Old, c.Memory.New = true, a.New, a.Old
			text = fmt.Sprintf("Remembered in `%s`, which other mindsets read:", a.Name)
		}
		number = c.show(tx, text, a.Diff())
	})
	if err != nil || !c.Undo {
		return "not saved yet: it has been shown as a proposal, and is saved if they accept it. Go on without waiting", err
	}
	if err := m.Home.Amend(a, m.By); err != nil {
		return "", errors.Join(err, m.Journal.Update(func(tx *journal.Tx) { c.resolve(tx, number, "It could not be saved after all.") }))
	}
	return "remembered, and shown to them", nil
}

// exposed reports whether the model has been sent anything that the turn's person
// did not type: in this turn, and in what is left of earlier ones.
func (m Memory) exposed(tx *journal.Tx, t journal.Turn) (now, earlier bool) {
	id := t.Conversation.ID
	segment := tx.Segment(id)
	earlier = segment.Summary != "" || segment.Later && forum.Of(tx, id).Exists() // a ticket keeps its brief
	note := func(in journal.TurnID) { now, earlier = now || in == t.ID, earlier || in != t.ID }
	for _, in := range tx.InputsInSegment(id, t.ID) {
		d := in.Details
		if in.Kind == journal.Aside && strings.HasPrefix(in.Source, key("")) {
			earlier = true // it only repeats an earlier call
		} else if in.Kind != journal.Message || in.Person != t.Person || d.Quote != "" || len(d.Files) > 0 || d.Before != "" {
			note(in.Turn)
		}
	}
	for in, calls := range tx.CallsInSegment(id, t.ID) {
		if slices.ContainsFunc(calls, func(call model.Call) bool { return !slices.Contains(m.Trusted, call.Tool) }) {
			note(in)
		}
	}
	return now, earlier
}

var (
	sentenceEnd = lazy.Regexp(`[.!]( |$)|[。！] ?`)
	leadIn      = lazy.Regexp(`^(please,? )?(remember|note)( that|:|,)? `)
)

// dictated reports whether a fact is one or more whole sentences of a message that
// the turn answers. A part of one will not do, as it can say the opposite.
func dictated(tx *journal.Tx, t journal.Turn, fact string) bool {
	return slices.ContainsFunc(tx.InputsInSegment(t.Conversation.ID, t.ID), func(in journal.Input) bool {
		return in.Turn == t.ID && strings.Contains(sentences(in.Text), sentences(fact))
	})
}

// sentences puts a line break around each sentence, and evens out how it was typed.
func sentences(text string) string {
	all := sentenceEnd().Split(strings.ToLower(strings.Join(strings.Fields(text), " ")), -1)
	for i := range all {
		all[i] = leadIn().ReplaceAllString(all[i], "")
	}
	return "\n" + strings.TrimSpace(strings.Join(all, "\n")) + "\n"
}
