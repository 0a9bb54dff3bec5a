package journal

import (
	"slices"
	"strings"

	"justin/internal/chat"
)

// SetRestored notes that the journal carries on from a backup.
func (tx *Tx) SetRestored() { tx.SetMark("journal", "restored", "yes") }

// Restored reports whether people have met this justin under an earlier journal.
func (tx *Tx) Restored() bool { return tx.Mark("journal", "restored") != "" }

// Name is a mark in which an account has noted what a name was resolved to.
type Name struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	Value   string `json:"value"`
}

// Names returns the marks that begin with [chat.NameMark].
func (tx *Tx) Names() []Name {
	return All(tx, func(n *Name) []any { return []any{&n.Account, &n.Key, &n.Value} },
		"SELECT scope, key, value FROM marks WHERE key GLOB ? ORDER BY scope, key", chat.NameMark+"*")
}

// SetNames stores what [Tx.Names] returned, and no other kind of mark.
func (tx *Tx) SetNames(names []Name) {
	for _, n := range names {
		if strings.HasPrefix(n.Key, chat.NameMark) {
			tx.SetMark(n.Account, n.Key, n.Value)
		}
	}
}

// PortableConversation is a conversation without this journal's IDs, as a backup holds it.
type PortableConversation struct {
	Service chat.Service   `json:"service"`
	Account chat.AccountID `json:"account"`
	Chat    chat.ChatID    `json:"chat"`
	Thread  chat.ThreadID  `json:"thread,omitempty"`
	Kind    chat.Kind      `json:"kind"`
	Name    string         `json:"name,omitempty"`
	Mindset MindsetID      `json:"mindset"`
}

// Portable returns where the conversation takes place, and with which mindset.
func (c Conversation) Portable() PortableConversation {
	at := c.Address
	return PortableConversation{at.Account.Service, at.Account.ID, at.Chat, at.Thread, c.Kind, c.Name, c.Mindset}
}

// Conversation returns this journal's conversation for it, which is made if it is new or
// has no address yet. A new DM is the owner's: no other is ever backed up.
func (v PortableConversation) Conversation(tx *Tx) ConversationID {
	c := Conversation{Address: chat.Address{Account: chat.Account{Service: v.Service, ID: v.Account}, Chat: v.Chat, Thread: v.Thread},
		Kind: v.Kind, Name: v.Name, Mindset: v.Mindset}
	known := tx.ConversationsAt(c.Address)
	if i := slices.IndexFunc(known, func(other Conversation) bool { return other.Address == c.Address }); i >= 0 && v.Chat != "" {
		return known[i].ID
	}
	if v.Kind == chat.Direct {
		c.Audience = Owner
	}
	return tx.AddConversation(c).ID
}

// PortablePerson is a person without this journal's IDs. Nil is the owner.
type PortablePerson struct {
	Name       string     `json:"name"`
	Identities []Identity `json:"identities"`
}

// PortablePerson returns how another journal would know a person.
func (tx *Tx) PortablePerson(id PersonID) *PortablePerson {
	if id == Owner {
		return nil
	}
	return &PortablePerson{tx.Person(id).Name, tx.Identities(id)}
}

// Person returns this journal's ID for the person. Someone unknown is added without a role:
// being named in a ticket or a reminder grants no authority.
func (c *PortablePerson) Person(tx *Tx) PersonID {
	if c == nil {
		return Owner
	}
	if len(c.Identities) == 0 {
		return 0 // nobody who could be reached
	}
	for _, who := range c.Identities {
		if known := tx.Identify(who); known.ID != 0 {
			return known.ID
		}
	}
	id := tx.SavePerson(Person{Name: c.Name})
	for _, who := range c.Identities {
		tx.Link(who, id)
	}
	return id
}
