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

// noteSender logs an unheard sender, or the closed chat that they wrote in, once.
// It keeps that for [Receiver.Obstacles] until they are heard, or anyone is heard there.
func (a arrival) noteSender(tx *journal.Tx) {
	account := a.account.String()
	who, where := fmt.Sprintf("did not hear the sender %q", a.sender.ID), fmt.Sprintf("does not listen in the chat %q", a.place.Chat)
	subject := who
	if a.rule.Off {
		subject = where
	}
	known := journal.GetRecord[senders](tx, sendersScope, account)
	mended := func(f chat.Finding) bool { return f.Subject == who || f.Subject == where }
	noted := func(f chat.Finding) bool { return f.Subject == subject }
	switch {
	case a.heard && (!known.Heard || slices.ContainsFunc(known.Unheard, mended)):
		journal.SetRecord(tx, sendersScope, account, senders{true, slices.DeleteFunc(known.Unheard, mended)})
	case !a.heard && !slices.ContainsFunc(known.Unheard, noted) && len(known.Unheard) < unheardLimit:
		fix := fmt.Sprintf("if %.40q should be heard, %s", a.sender.Name, a.remedy())
		slog.Warn(subject, "account", account, "fix", fix)
		known.Unheard = append(known.Unheard, chat.Finding{Subject: subject, Fix: fix})
		journal.SetRecord(tx, sendersScope, account, known)
	}
}

// remedy undoes the first thing that keeps the sender from being heard.
func (a arrival) remedy() string {
	direct := a.place.Kind == chat.Direct
	switch {
	case a.rule.Off && direct:
		return "remove dmPolicy: disabled, or dm.enabled: false, " + a.section()
	case a.rule.Off:
		chatID := fmt.Sprintf("%q", a.place.Chat)
		if a.place.Space != "" {
			chatID += fmt.Sprintf(" of %q", a.place.Space)
		}
		return fmt.Sprintf("list the chat %s in %s, without enabled: false or groupPolicy: disabled, %s", chatID, a.access.PlacesKey, a.section())
	case a.Team.MembersOnly || a.person.Removed:
		return "invite them to the team"
	case direct:
		return "add that ID to allowFrom " + a.section()
	}
	return fmt.Sprintf("add that ID to allowFrom %s; groupAllowFrom, or a list for the chat %q, takes its place if there is one", a.section(), a.place.Chat)
}

// section says where the account's settings are.
func (ap accountPolicy) section() string {
	path := "channels." + string(ap.account.Service)
	if ap.account.ID != "default" {
		path += ".accounts." + string(ap.account.ID)
	}
	return "under " + path + " in justin.yaml"
}

// hearsNobody has a finding if an account's settings admit no one at all.
func (rc *Receiver) hearsNobody(account chat.Account) []chat.Finding {
	policy := rc.policyOf(account)
	open := slices.DeleteFunc(slices.Clone(policy.access.Rules), func(r chat.Rule) bool { return r.Off })
	f := chat.Finding{Subject: "who is heard"}
	switch {
	case len(open) == 0:
		f.Problem, f.Fix = "nobody, as DMs and every chat are closed", "remove dmPolicy: disabled or groupPolicy: disabled "+policy.section()
	case !policy.access.Ownerless || len(rc.Layout(account).People) > 0:
		return nil
	case !policy.Team.MembersOnly && slices.ContainsFunc(open, func(r chat.Rule) bool { return r.Anyone }):
		return nil
	case policy.Team.on():
		f.Fix = "nobody yet: join the team from this service"
	default:
		f.Problem = "nobody, as allowFrom lists no one"
		f.Fix = "add your ID to allowFrom " + policy.section() + "; to learn it, write to the running bot and run `justin doctor` again"
	}
	return []chat.Finding{f}
}

// Obstacles returns what keeps an account from hearing: its settings, and what it met while it
// ran. An unheard sender is a problem until it has heard anybody, and after that only worth knowing.
func (rc *Receiver) Obstacles(account chat.Account) ([]chat.Finding, error) {
	settings := rc.hearsNobody(account)
	return journal.View(rc.Journal, func(tx *journal.Tx) []chat.Finding {
		known := journal.GetRecord[senders](tx, sendersScope, account.String())
		if !known.Heard && known.Unheard != nil {
			known.Unheard[0].Problem = "it has heard nobody yet"
		}
		return slices.Concat(settings, journal.GetRecord[[]chat.Finding](tx, problemsScope, account.String()), known.Unheard)
	})
}
