package intake

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// gate is an account's view of the policy, for the length of one report.
type gate struct {
	*Policy
	account chat.Account
	access  Access
	found   chat.Surroundings
}

func (d *Receiver) gate(account chat.Account) gate {
	policy := d.Policy()
	return gate{policy, account, policy.Access[account], d.Accounts.State(account).Found}
}

func (d gate) identity(user chat.User) journal.Identity {
	return journal.Identity{Service: d.account.Service, User: user.ID}
}

func (d gate) owns(user chat.UserID) bool {
	return user != "" && (user == d.found.Owner.ID || slices.Contains(d.access.Owners, user))
}

func (d gate) member(p journal.Person) bool { return d.Team.on() && p.Handle != "" && !p.Removed }

// teammate matches a present or former member other than the owner. No setting
// makes them the owner, whose private agent they would then be talking to.
func (d gate) teammate(p journal.Person) bool {
	return d.Team.on() && p.Handle != "" && p.ID != journal.Owner
}

// hears returns what is known of a user, and whether they are heard under a rule.
func (d gate) hears(tx *journal.Tx, rule chat.Rule, user chat.User) (journal.Person, bool) {
	who := d.identity(user)
	person := tx.Identify(who)
	switch {
	case rule.Off, rule.NoTeam && d.teammate(person):
		return person, false
	case d.teammate(person):
		return person, !person.Removed
	case d.owns(user.ID) || d.member(person) && tx.Vouched(who):
		return person, true
	case person.ID == journal.Owner:
		person = journal.Person{} // the account has changed hands
	}
	return person, rule.Lists(user) && !person.Removed && !d.Team.MembersOnly
}

// admit is hears for someone who has written. It makes a record of a newcomer.
func (d gate) admit(tx *journal.Tx, rule chat.Rule, user chat.User) (journal.Person, bool) {
	person, heard := d.hears(tx, rule, user)
	switch {
	case !heard || d.teammate(person):
	case d.owns(user.ID) && person.ID != journal.Owner:
		person = d.knowOwner(tx, user)
	case person.ID == 0:
		person.Name = user.Name
		person.ID = tx.SavePerson(person)
		tx.Link(d.identity(user), person.ID)
	case person.ID == journal.Owner && person.Name == unnamed && user.Name != "":
		person = d.knowOwner(tx, user)
	}
	return person, heard
}

// unnamed is what a new journal calls the owner.
const unnamed = "owner"

// knowOwner links a user to the owner, who takes their name if they have none yet.
func (d gate) knowOwner(tx *journal.Tx, user chat.User) journal.Person {
	who, owner := d.identity(user), tx.Person(journal.Owner)
	if known := tx.Identify(who); known.ID != journal.Owner && !d.teammate(known) {
		tx.Link(who, journal.Owner)
	}
	if owner.Name == unnamed && user.Name != "" && user.Name != unnamed {
		owner.Name = user.Name
		tx.SavePerson(owner)
	}
	return owner
}
