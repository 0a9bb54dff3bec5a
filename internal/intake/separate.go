package intake

import (
	"maps"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// notShared is told to a member of the team who addresses a separate agent.
const notShared = "I am not shared with the whole team here. To be heard, ask the owner to add you to `allowFrom`."

// guarded reports whether a mindset must have someone on a list to work for
// them. Joining the team does not open a separate agent's memory and grants.
func (p *Policy) guarded(id journal.MindsetID, person journal.PersonID) bool {
	m, _ := p.Roster.Get(id)
	return m.Separate && person != journal.Owner
}

// Serves reports whether a mindset may be given work on a person's authority.
// A separate agent serves the owner, and those who are listed where it answers.
func (d *Receiver) Serves(tx *journal.Tx, id journal.MindsetID, person journal.PersonID) bool {
	policy := d.Policy()
	if !policy.guarded(id, person) {
		return true
	}
	for _, who := range tx.Identities(person) {
		for account := range policy.Access {
			if account.Service == who.Service && d.gate(account).leadsTo(tx, id, chat.User{ID: who.User}) {
				return true
			}
		}
	}
	return false
}

// leadsTo reports whether a user is listed in a place where a mindset answers them.
func (d gate) leadsTo(tx *journal.Tx, id journal.MindsetID, user chat.User) bool {
	return slices.ContainsFunc(d.places(), func(place chat.Place) bool {
		rule := d.access.Rule(place, d.found)
		person, heard := d.hears(tx, rule, user)
		return heard && rule.Lists(user) && d.route(place, user, person).Mindset == id
	})
}

// places returns one place for each that the account's settings tell apart.
func (d gate) places() []chat.Place {
	places := slices.Collect(maps.Values(d.found.Channels))
	for _, r := range d.access.Rules {
		at := chat.Address{Account: d.account, Chat: chat.ChatID(r.Chat), Thread: r.Thread}
		place := chat.Place{Address: at, Kind: chat.Channel, Space: r.Space}
		if r.Direct {
			place.Kind = chat.Direct
		}
		places = append(places, place)
	}
	for _, b := range d.Roster.Bindings {
		if b.Covers(d.account) && b.Space != "" {
			places = append(places, chat.Place{Address: chat.Address{Account: d.account}, Kind: chat.Channel, Space: b.Space})
		}
	}
	return places
}
