// Package page reads what each page of the web board shows. It reads only what
// the owner may see, and knows neither HTTP nor HTML.
package page

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/feature/terminal"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/text/clip"
	"justin/internal/workers"
	"justin/mindsets"
	"justin/scheduler"
)

// Account is the board's one account.
var Account = chat.Account{Service: "board", ID: "local"}

// ErrMissing means that a page does not exist, or is not the owner's to read.
var ErrMissing = errors.New("no such page")

const (
	hues        = 8 // how many colours the stylesheet has for mindsets and charts
	chatsListed = 12
	chatsRead   = 100 // some turn out not to be listed
)

// Frame is what every page has around its own content.
type Frame struct {
	Title    string
	Section  string // the link in the sidebar that leads here
	Mindsets []Mindset
	Home     journal.ConversationID // #justin
	Chats    []ChatLink
	Needs    []Need
	NoModel  bool // there is a mindset without a model
	Unread   []Unread
	Acts     []Act

	reading journal.ConversationID // whose latest messages the page shows
}

// Mindset is a mindset as the pages show it.
type Mindset struct {
	ID    journal.MindsetID
	Name  string
	Hue   int
	Forum bool // tickets can be opened for it here
	Open  int  // how many of its tickets are not closed
}

// Initial stands in for a portrait.
func (m Mindset) Initial() string {
	_, size := utf8.DecodeRuneInString(m.Name)
	return strings.ToUpper(m.Name[:size])
}

// OnBoard reports whether it has tickets, or can be given one.
func (m Mindset) OnBoard() bool { return m.Forum || m.Open > 0 }

// ChatLink leads to a conversation that is no ticket.
type ChatLink struct {
	ID      journal.ConversationID
	Name    string
	Service chat.Service
}

// mindset returns how one is shown, even if it is no longer configured.
func (f *Frame) mindset(id journal.MindsetID) Mindset {
	if i := slices.IndexFunc(f.Mindsets, func(m Mindset) bool { return m.ID == id }); i >= 0 {
		return f.Mindsets[i]
	}
	return Mindset{ID: id, Name: cmp.Or(string(id), "justin")}
}

// ReadFrame reads what is around every page.
func ReadFrame(tx *journal.Tx, roster *mindsets.Roster) *Frame {
	f := &Frame{Home: Home(tx, roster), Acts: Acts(tx)}
	open := forum.Workloads(tx)
	for i, m := range roster.Mindsets {
		if m.Member == 0 {
			f.Mindsets = append(f.Mindsets, Mindset{ID: m.ID, Name: m.Title(), Hue: i % hues, Forum: m.ID != roster.Default, Open: open[m.ID]})
		}
	}
	for _, c := range tx.Chats(journal.Owner, chatsRead) {
		if len(f.Chats) < chatsListed && c.ID != f.Home && mayRead(tx, c) && !forum.Of(tx, c.ID).Exists() {
			f.Chats = append(f.Chats, ChatLink{c.ID, nameOf(tx, c), c.Address.Account.Service})
		}
	}
	f.findUnread(tx)
	f.findNeeds(tx)
	return f
}

// Home returns the conversation of #justin on the board.
func Home(tx *journal.Tx, roster *mindsets.Roster) journal.ConversationID {
	return tx.ConversationAt(chat.Address{Account: Account, Chat: chat.ChatID(roster.Default)}).ID
}

func nameOf(tx *journal.Tx, c journal.Conversation) string {
	switch t := forum.Of(tx, c.ID); {
	case t.Exists():
		return t.Title
	case c.Kind == chat.Direct:
		return "Direct messages"
	case c.Address.Account == terminal.Account: // these all have one name
		return cmp.Or(clip.Line(tx.FirstInputBy(c.ID, journal.Owner).Text, 60), string(c.Address.Chat))
	}
	return cmp.Or(c.Name, string(c.Address.Chat))
}

// Readable returns a conversation if the owner may read it, and otherwise [ErrMissing].
func Readable(tx *journal.Tx, id journal.ConversationID) (journal.Conversation, error) {
	if c := tx.Conversation(id); mayRead(tx, c) {
		return c, nil
	}
	return journal.Conversation{}, ErrMissing
}

// mayRead refuses a DM with a stranger too, whose audience is the owner only for want of another.
func mayRead(tx *journal.Tx, c journal.Conversation) bool {
	return c.ID != 0 && c.VisibleTo(journal.Owner) &&
		(c.Kind != chat.Direct || c.Recipient != 0 || tx.FirstInputBy(c.ID, journal.Owner).ID != 0)
}

// Services are what the pages read and change.
type Services struct {
	Journal   *journal.Journal
	Secrets   *secret.Redactor
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Accounts  *accounts.Manager
	Settings  func() *assistant.Settings
	Load      func(journal.ConversationID) workers.Load
}
