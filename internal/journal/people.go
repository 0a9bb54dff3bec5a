package journal

import "justin/internal/chat"

// PersonID identifies a person across services.
type PersonID int64

const (
	// Everyone is the audience of what is not private.
	Everyone PersonID = 0
	// Owner is the person who runs justin.
	Owner PersonID = 1
)

// Role says what a person may do. Someone who is only on an allowlist has none.
type Role string

// The roles.
const (
	RoleOwner  Role = "owner"
	RoleAdmin  Role = "admin"
	RoleMember Role = "member"
)

// Person is someone who has been heard.
type Person struct {
	ID      PersonID
	Name    string
	Role    Role
	Handle  string // set for a member of the team
	Removed bool
}

// Admin reports whether the person may approve and administer.
func (p Person) Admin() bool { return !p.Removed && (p.Role == RoleOwner || p.Role == RoleAdmin) }

// Identity is a person's ID on one service.
type Identity struct {
	Service chat.Service
	User    chat.UserID
}

const selectPerson = "SELECT id, name, role, handle, removed FROM people "

func personFields(p *Person) []any { return []any{&p.ID, &p.Name, &p.Role, &p.Handle, &p.Removed} }

// Person returns a person, or the zero value.
func (tx *Tx) Person(id PersonID) Person {
	return One(tx, personFields, selectPerson+"WHERE id = ?", id)
}

// PersonByHandle returns a present or former member of the team, or the zero value.
func (tx *Tx) PersonByHandle(handle string) Person {
	return One(tx, personFields, selectPerson+"WHERE handle = ? AND handle != ''", handle)
}

// People lists everyone who has been heard.
func (tx *Tx) People() []Person { return All(tx, personFields, selectPerson+"ORDER BY id") }

// Identify returns the person behind an identity, or the zero value.
func (tx *Tx) Identify(who Identity) Person {
	return One(tx, personFields, selectPerson+"WHERE id = (SELECT person FROM identities WHERE service = ? AND user = ?)", who.Service, who.User)
}

// SavePerson stores a person, who is new if they have no ID, and returns the ID.
// A handle that is someone else's fails the transaction.
func (tx *Tx) SavePerson(p Person) PersonID {
	tx.Announce(Changed, 0)
	return Get[PersonID](tx, `INSERT INTO people (id, name, role, handle, removed) VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5)
		ON CONFLICT (id) DO UPDATE SET name = ?2, role = ?3, handle = ?4, removed = ?5 RETURNING id`,
		p.ID, p.Name, p.Role, p.Handle, p.Removed)
}

// Link makes an identity a person's.
func (tx *Tx) Link(who Identity, person PersonID) {
	tx.Exec("REPLACE INTO identities (service, user, person) VALUES (?, ?, ?)", who.Service, who.User, person)
}

// Vouch is Link for an identity that stays the person's even if an account's settings change.
func (tx *Tx) Vouch(who Identity, person PersonID) {
	tx.Exec("REPLACE INTO identities VALUES (?, ?, ?, 1)", who.Service, who.User, person)
}

// Vouched reports whether an identity comes from Vouch.
func (tx *Tx) Vouched(who Identity) bool {
	return Get[bool](tx, "SELECT vouched FROM identities WHERE service = ? AND user = ?", who.Service, who.User)
}

// Unlink takes an identity from a person, and reports whether it was theirs.
func (tx *Tx) Unlink(who Identity, person PersonID) bool {
	return tx.Exec("DELETE FROM identities WHERE service = ? AND user = ? AND person = ?", who.Service, who.User, person)
}

// Identities lists a person's identities.
func (tx *Tx) Identities(person PersonID) []Identity {
	return All(tx, func(i *Identity) []any { return []any{&i.Service, &i.User} },
		"SELECT service, user FROM identities WHERE person = ?", person)
}

// UserOn returns a person as a service knows them. The ID is empty if it does not.
func (tx *Tx) UserOn(service chat.Service, person PersonID) chat.User {
	return One(tx, func(u *chat.User) []any { return []any{&u.ID, &u.Name} },
		"SELECT user, name FROM identities JOIN people ON id = person WHERE service = ? AND person = ? AND NOT removed", service, person)
}

// triggerService is where a trigger has its identity. No account hears anyone there.
const triggerService chat.Service = "trigger"

// Trigger returns the origin of a trigger's work. It is a person with no role whom no
// list names, so it follows the work as any person does, and has nobody's authority.
func (tx *Tx) Trigger(name string) PersonID {
	return (&PortablePerson{"trigger " + name, []Identity{{triggerService, chat.UserID(name)}}}).Person(tx)
}

// IsTrigger reports whether an origin is from [Tx.Trigger].
func (tx *Tx) IsTrigger(id PersonID) bool {
	return id > Owner && tx.UserOn(triggerService, id).ID != ""
}

// Addressee returns who is told what is meant for an origin: for a trigger, the owner.
func (tx *Tx) Addressee(id PersonID) PersonID {
	if tx.IsTrigger(id) {
		return Owner
	}
	return id
}
