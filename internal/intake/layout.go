package intake

import (
	"log/slog"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/mindsets"
)

// Layout returns what an account should have in place.
func (rc *Receiver) Layout(account chat.Account) chat.Layout {
	policy := rc.policyOf(account)
	layout := chat.Layout{People: slices.Clone(policy.access.Owners), Webhooks: policy.Webhooks}
	want := func(ref string, bound bool) {
		if ref != "" && ref != mindsets.Any && !slices.ContainsFunc(layout.Channels, func(w chat.Want) bool { return w.Ref == ref }) {
			layout.Channels = append(layout.Channels, chat.Want{Ref: ref, Bound: bound})
		}
	}
	for _, b := range policy.Roster.Bindings {
		if b.Covers(account) {
			want(b.Chat, b.Makes)
		}
	}
	for _, rule := range policy.access.Rules {
		want(rule.Chat, false)
		if !rule.Off && !policy.Team.MembersOnly {
			layout.People = append(layout.People, rule.Users...)
		}
	}
	for _, ref := range policy.Destinations[account] {
		want(ref, false)
	}
	for i, w := range layout.Channels {
		layout.Channels[i].RuledIn = policy.access.ruledIn(w.Ref)
	}
	if policy.Team.on() {
		err := rc.Journal.Read(func(tx *journal.Tx) { layout.People = policy.withMembers(tx, layout.People) })
		if err != nil {
			slog.Error("reading the team", "reason", err)
		}
	}
	slices.Sort(layout.People)
	layout.People = slices.Compact(layout.People)
	for _, command := range rc.Commands {
		if command.Offers() {
			layout.Commands = append(layout.Commands, command.CommandSpec)
		}
	}
	return layout
}

// withMembers adds the team's members to some users, and takes out those who were removed.
func (ap accountPolicy) withMembers(tx *journal.Tx, users []chat.UserID) []chat.UserID {
	for _, person := range tx.People() {
		for _, who := range tx.Identities(person.ID) {
			switch {
			case who.Service != ap.account.Service:
			case person.Removed:
				users = slices.DeleteFunc(users, func(u chat.UserID) bool { return u == who.User })
			case ap.member(person) && (person.ID != journal.Owner || tx.Vouched(who)):
				users = append(users, who.User)
			}
		}
	}
	return users
}
