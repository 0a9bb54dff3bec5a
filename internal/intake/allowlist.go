package intake

import (
	"maps"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// notShared is told to a member of the team who addresses a separate agent.
const notShared = "I am not shared with the whole team here. To be heard, ask the owner to add you to `allowFrom`."

// needsAllowlist reports whether a mindset must have someone on a list to work for
// them. Joining the team does not open a separate agent's memory and grants.
func (p *Policy) needsAllowlist(id journal.MindsetID, person journal.PersonID) bool {
	m, _ := p.Roster.Get(id)
	return m.Separate && person != journal.Owner
}

// Serves reports whether a mindset may be given work on a person's authority.
// A separate agent serves the owner, and those who are listed where it answers.
func (rc *Receiver) Serves(tx *journal.Tx, id journal.MindsetID, person journal.PersonID) bool {
	policy := rc.Policy()
	if !policy.needsAllowlist(id, person) {
		return true
	}
	for _, who := range tx.Identities(person) {
		for account := range policy.Access {
			if account.Service == who.Service && rc.policyOf(account).leadsTo(tx, id, chat.User{ID: who.User}) {
				return true
			}
		}
	}
	return false
}

// leadsTo reports whether a user is listed in a place where a mindset answers them.
func (ap accountPolicy) leadsTo(tx *journal.Tx, id journal.MindsetID, user chat.User) bool {
	return slices.ContainsFunc(ap.places(), func(place chat.Place) bool {
		rule := ap.access.Rule(place, ap.found)
		person, heard := ap.hears(tx, rule, user)
		return heard && rule.Lists(user) && ap.route(place, user, person).Mindset == id
	})
}

// places returns one place for each that the account's settings tell apart.
func (ap accountPolicy) places() []chat.Place {
	places := slices.Collect(maps.Values(ap.found.Channels))
	for _, r := range ap.access.Rules {
		at := chat.Address{Account: ap.account, Chat: chat.ChatID(r.Chat), Thread: r.Thread}
		place := chat.Place{Address: at, Kind: chat.Channel, Space: r.Space}
		if r.Direct {
			place.Kind = chat.Direct
		}
		places = append(places, place)
	}
	for _, b := range ap.Roster.Bindings {
		if b.Covers(ap.account) && b.Space != "" {
			places = append(places, chat.Place{Address: chat.Address{Account: ap.account}, Kind: chat.Channel, Space: b.Space})
		}
	}
	return places
}
