package intake

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// accountPolicy is the policy as it applies to one account. It is taken once for
// each call of the sink, so that a reload cannot change it midway.
type accountPolicy struct {
	*Policy
	account chat.Account
	access  Access
	found   chat.Surroundings
}

func (rc *Receiver) policyOf(account chat.Account) accountPolicy {
	policy := rc.Policy()
	return accountPolicy{policy, account, policy.Access[account], rc.Accounts.State(account).Found}
}

func (ap accountPolicy) identity(user chat.User) journal.Identity {
	return journal.Identity{Service: ap.account.Service, User: user.ID}
}

func (ap accountPolicy) owns(user chat.UserID) bool {
	return user != "" && (user == ap.found.Owner.ID || slices.Contains(ap.access.Owners, user))
}

func (ap accountPolicy) member(p journal.Person) bool {
	return ap.Team.on() && p.Handle != "" && !p.Removed
}

// teammate matches a present or former member other than the owner. No setting
// makes them the owner, whose private agent they would then be talking to.
func (ap accountPolicy) teammate(p journal.Person) bool {
	return ap.Team.on() && p.Handle != "" && p.ID != journal.Owner
}

// hears returns what is known of a user, and whether they are heard under a rule.
func (ap accountPolicy) hears(tx *journal.Tx, rule chat.Rule, user chat.User) (journal.Person, bool) {
	who := ap.identity(user)
	person := tx.Identify(who)
	switch {
	case rule.Off, rule.NoTeam && ap.teammate(person):
		return person, false
	case ap.teammate(person):
		return person, !person.Removed
	case ap.owns(user.ID) || ap.member(person) && tx.Vouched(who):
		return person, true
	case person.ID == journal.Owner:
		person = journal.Person{} // the account has changed hands
	}
	return person, rule.Lists(user) && !person.Removed && !ap.Team.MembersOnly
}

// admit is hears for someone who has written. It makes a record of a newcomer.
func (ap accountPolicy) admit(tx *journal.Tx, rule chat.Rule, user chat.User) (journal.Person, bool) {
	person, heard := ap.hears(tx, rule, user)
	switch {
	case !heard || ap.teammate(person):
	case ap.owns(user.ID) && person.ID != journal.Owner:
		person = ap.linkOwner(tx, user)
	case person.ID == 0:
		person.Name = user.Name
		person.ID = tx.SavePerson(person)
		tx.Link(ap.identity(user), person.ID)
	case person.ID == journal.Owner && person.Name == unnamed && user.Name != "":
		person = ap.linkOwner(tx, user)
	}
	return person, heard
}

// unnamed is what a new journal calls the owner.
const unnamed = "owner"

// linkOwner links a user to the owner, who takes their name if they have none yet.
func (ap accountPolicy) linkOwner(tx *journal.Tx, user chat.User) journal.Person {
	who, owner := ap.identity(user), tx.Person(journal.Owner)
	if known := tx.Identify(who); known.ID != journal.Owner && !ap.teammate(known) {
		tx.Link(who, journal.Owner)
	}
	if owner.Name == unnamed && user.Name != "" && user.Name != unnamed {
		owner.Name = user.Name
		tx.SavePerson(owner)
	}
	return owner
}

// Access says whom an account hears.
type Access struct {
	// Owners are the owner's own IDs, besides any that the service names.
	Owners []chat.UserID
	// Rules are tried in order. Where none matches, nobody is heard.
	Rules []chat.Rule
	// Ownerless says that the service names no owner, so only those listed are heard.
	Ownerless bool
	// PlacesKey is the setting that lists where the account listens, for advice.
	PlacesKey string
}

// Team is what team mode changes about who is heard. It is off if Hint is empty.
type Team struct {
	// Hint is told, once, to someone who writes a DM without having joined.
	Hint string
	// MembersOnly leaves even those on an allowlist unheard until they join.
	MembersOnly bool
}

func (t Team) on() bool { return t.Hint != "" }

// Rule returns the rule for a place. One that has no entry of its own is held to
// each entry that may have been meant for it, so a misspelt name lets nobody in.
func (a Access) Rule(place chat.Place, found chat.Surroundings) chat.Rule {
	i := slices.IndexFunc(a.Rules, func(r chat.Rule) bool { return r.Covers(place, found) })
	if i < 0 {
		return chat.Rule{Off: true}
	}
	rule := a.Rules[i]
	listed := rule.Chat != "" && !rule.Unlisted
	for _, passed := range a.Rules[:i] {
		if !listed && passed.MayMean(place, found) || passed.Misnamed && rule.Space == "" && !rule.Direct {
			rule = rule.Within(passed)
		}
	}
	return rule
}

// ruledIn lists the spaces in which a chat has an entry of its own.
func (a Access) ruledIn(ref string) (spaces []chat.SpaceID) {
	for _, r := range a.Rules {
		if r.Chat == ref && !r.Unlisted {
			spaces = append(spaces, r.Space)
		}
	}
	return spaces
}
