package intake

import (
	"cmp"
	"errors"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/mindsets"
)

// arrival is what the policy makes of one sender in one place: whether they are
// heard, and which mindset and conversation they reach.
type arrival struct {
	accountPolicy
	place  chat.Place
	sender chat.User
	rule   chat.Rule
	route  mindsets.Route
	person journal.Person
	heard  bool
	// barred is set for someone who is heard, but not by the separate agent that answers here.
	barred bool
	// known is the conversation that is there already, if any.
	known  journal.Conversation
	ticket forum.Ticket
}

func (ap accountPolicy) arrive(tx *journal.Tx, place chat.Place, sender chat.User) arrival {
	a := arrival{accountPolicy: ap, place: place, sender: sender, rule: ap.access.Rule(place, ap.found)}
	a.person, a.heard = ap.admit(tx, a.rule, sender)
	a.route = ap.route(place, sender, a.person)
	a.known, a.ticket = find(tx, place, a.route.Mindset)
	if a.crossAccount() {
		a.route = mindsets.Route{Mindset: a.known.Mindset, Tier: mindsets.ByThread}
	}
	a.barred = a.heard && ap.needsAllowlist(cmp.Or(a.ticket.Mindset, a.route.Mindset), a.person.ID) && !a.rule.Lists(sender)
	return a
}

func (ap accountPolicy) route(place chat.Place, sender chat.User, person journal.Person) mindsets.Route {
	route := ap.Roster.Route(place, sender, ap.found)
	// The owner may give their DMs to another mindset; a member's are theirs alone.
	if place.Kind == chat.Direct && ap.member(person) && (person.ID != journal.Owner || route.Tier == mindsets.Unbound) {
		route.Mindset = mindsets.MemberAgent(person.Handle)
	}
	return route
}

// crossAccount reports whether the place is on another account than the one that heard it.
func (a arrival) crossAccount() bool { return a.place.Account != a.account }

// find returns the conversation at a place. Accounts that see the same channel
// share it if it is a ticket, or if they lead to the same mindset.
func find(tx *journal.Tx, place chat.Place, mindset journal.MindsetID) (found journal.Conversation, _ forum.Ticket) {
	for _, c := range tx.ConversationsAt(place.Address) {
		if place.Thread != "" {
			if t := forum.Of(tx, c.ID); t.Exists() {
				return c, t
			}
		}
		if c.Address.Account == place.Account || found.ID == 0 && place.Kind != chat.Direct && c.Mindset == mindset {
			found = c
		}
	}
	if found.ID == 0 && place.Ticket != 0 {
		// The post is ours, and its event has come before the answer to its creation.
		t := forum.Get(tx, forum.Number(place.Ticket))
		if t.Exists() && tx.Conversation(t.Conversation).Address.Chat == "" {
			tx.SetAddress(t.Conversation, place.Address)
			return tx.Conversation(t.Conversation), t
		}
	}
	return found, forum.Ticket{}
}

// ConversationAt returns a mindset's conversation at a place, which is made if it is new.
func ConversationAt(tx *journal.Tx, place chat.Place, mindset journal.MindsetID, audience journal.PersonID) journal.Conversation {
	if c, _ := find(tx, place, mindset); c.ID != 0 {
		return c
	}
	return add(tx, place, mindset, audience)
}

func add(tx *journal.Tx, place chat.Place, mindset journal.MindsetID, audience journal.PersonID) journal.Conversation {
	return tx.AddConversation(journal.Conversation{
		Address: place.Address, Kind: place.Kind, Name: cmp.Or(place.Title, place.Name), Mindset: mindset, Audience: audience,
	})
}

// conversation returns the arrival's conversation, in the hands of the mindset
// that the bindings name today. A ticket stays with its own.
func (a arrival) conversation(tx *journal.Tx) journal.Conversation {
	audience := journal.Everyone
	if a.place.Kind == chat.Direct {
		audience = cmp.Or(a.person.ID, journal.Owner)
	}
	c := a.known
	switch {
	case c.ID == 0:
		return add(tx, a.place, a.route.Mindset, audience)
	case a.crossAccount() || !a.heard:
	case c.Gone:
		tx.SetAddress(c.ID, a.place.Address)
	case !a.ticket.Exists() && (c.Mindset != a.route.Mindset || c.Audience != audience):
		c.Mindset, c.Audience = a.route.Mindset, audience
		tx.Assign(c.ID, c.Mindset, audience)
	}
	return c
}

// addressed reports whether a message is meant for justin.
func (a arrival) addressed(m chat.Message) bool {
	if m.Mentioned || a.place.Kind == chat.Direct || a.ticket.Exists() || a.crossAccount() || a.opensTickets() {
		return true
	}
	return a.rule.Mention == chat.MentionNever || a.rule.Mention == chat.MentionIfUnbound && a.route.Bound()
}

// opensTickets reports whether the place is a post in a mindset's forum.
func (a arrival) opensTickets() bool {
	return a.place.Kind == chat.Forum && a.place.Thread != "" && a.route.Tier >= mindsets.ByChat && !a.crossAccount()
}

// Verdict is what would become of a message.
type Verdict struct {
	mindsets.Route
	// Off means that nobody is heard in the place, and Heard that the sender is.
	Off, Heard   bool
	NeedsMention bool
	// Ticket is the one that lives there, whose mindset answers whatever the bindings say.
	Ticket      forum.Number
	OpensTicket bool
}

// Explain says what would become of a message, given the account's
// surroundings. It goes the way of a real one, and stores nothing.
func (rc *Receiver) Explain(tx *journal.Tx, place chat.Place, sender chat.User, found chat.Surroundings) (v Verdict) {
	policy := rc.policyOf(place.Account)
	policy.found = found
	_ = tx.Try(func() error {
		a := policy.arrive(tx, place, sender)
		v = Verdict{
			Route: a.route, Off: a.rule.Off, Heard: a.heard && !a.barred,
			NeedsMention: !a.addressed(chat.Message{}), OpensTicket: a.opensTickets(),
		}
		if a.ticket.Exists() {
			v.Mindset, v.Ticket, v.OpensTicket = a.ticket.Mindset, a.ticket.Number, false
		}
		return errors.New("only a trial")
	})
	return v
}
