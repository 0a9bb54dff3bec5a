package budget

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"justin/internal/journal"
)

// Unit is what a limit counts. Its value is the limit's key in justin.yaml.
type Unit string

// The units.
const (
	Dollars Unit = "dailyUsd"
	Tokens  Unit = "dailyTokens"
)

// Format writes an amount for people.
func (u Unit) Format(amount float64) string {
	switch {
	case u == Tokens:
		return humanize.Comma(int64(amount)) + " tokens"
	case amount > 0 && amount < 0.1:
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Exceeded is a limit that has been reached. Its text is fit for chat.
type Exceeded struct {
	// At most one of these is set; with neither, it is the limit of the whole.
	Mindset journal.MindsetID
	Member  journal.Person

	Unit         Unit
	Spent, Limit float64
	Renews       time.Time
}

func (e *Exceeded) Error() string {
	whose, key := "The daily budget", fmt.Sprintf("`budget.%s`", e.Unit)
	switch {
	case e.Mindset != "":
		whose += " of the mindset " + string(e.Mindset)
		key += fmt.Sprintf(" under the entry for `%s` in `agents.list`", e.Mindset)
	case e.Member.ID != 0:
		whose += " of " + cmp.Or(e.Member.Name, e.Member.Handle)
		key = fmt.Sprintf("`budget.perMember.%s`", e.Unit)
	}
	if e.Unit == Tokens {
		whose += " for models without a known price"
	}
	return fmt.Sprintf("%s is used up: %s of %s. It renews %s. "+
		"To go on sooner, raise %s in justin.yaml (no restart is needed), then write again.",
		whose, e.Unit.Format(e.Spent), e.Unit.Format(e.Limit), e.Renews.Format("Mon 2006-01-02 at 15:04 MST"), key)
}

// Tell lets the owner know, once a day for each limit, and reports whether it
// did. A limit that is raised and then reached again is news again.
func (e *Exceeded) Tell(tx *journal.Tx) bool {
	return tx.Notify(journal.Owner, journal.Output{
		Key:    fmt.Sprintf("budget/%s/%s/%d/%s/%g", e.Renews.Format(time.DateOnly), e.Mindset, e.Member.ID, e.Unit, e.Limit),
		Text:   e.Error(),
		Extras: journal.Extras{Mention: journal.Owner},
	})
}
