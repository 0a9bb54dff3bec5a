// Package page builds the web board's pages from what the owner may read, and holds their assets.
//
// A page is put together in one transaction, as a tree of nodes, and written out
// after that has ended. Slow drawing, such as markdown, is left until then by [later].
package page

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	g "maragu.dev/gomponents"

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

// Services are what the pages read and change.
type Services struct {
	Journal   *journal.Journal
	Secrets   *secret.Redactor
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Accounts  *accounts.Manager
	Settings  func() *assistant.Settings
	Workload  func(journal.ConversationID) workers.Load
}

// View builds the answer to one request.
//
// Text and attribute values are escaped as they are written, but nothing looks
// inside a URL. So a link starts with the root or with "?", text enters it through
// [query], and any other link must pass [onTheWeb]. Only the icons and
// [View.Markdown] are written raw.
type View struct {
	Services
	Request *http.Request
	Root    string // the path that the pages are under
	Origin  string // of the links to the board that messages hold
	Started time.Time
	NoModel bool // there is a mindset without a model

	// What every page starts from.
	now      time.Time
	home     journal.ConversationID // #justin
	mindsets []mindset
	acts     []Act
	needs    []need

	// What a page's content tells its frame.
	title   string
	section string                 // the link in the sidebar that leads here
	reading journal.ConversationID // whose latest messages it shows
}

// Content is what a page has inside its frame.
type Content func(*View, *journal.Tx) (g.Node, error)

// Build returns a whole page, and marks the thread that it shows as seen.
func (v *View) Build(name string, content Content) (whole g.Node, refused error) {
	var seen journal.OutputID
	err := v.Journal.Read(func(tx *journal.Tx) {
		v.title, v.section = name, strings.ToLower(name)
		v.begin(tx)
		if whole, refused = content(v, tx); refused == nil {
			var unread g.Group
			unread, seen = v.unread(tx)
			whole = v.frame(v.sidebar(unread, v.chats(tx)), whole)
		}
	})
	if err == nil && seen != 0 {
		err = v.Journal.Update(func(tx *journal.Tx) { journal.SetRecord(tx, seenScope, fmt.Sprint(v.reading), seen) })
	}
	return whole, cmp.Or(err, refused)
}

func (v *View) begin(tx *journal.Tx) {
	settings, open := v.Settings(), forum.Workloads(tx)
	for i, m := range settings.Roster.Mindsets {
		if m.Member == 0 {
			v.mindsets = append(v.mindsets, mindset{ID: m.ID, Name: m.Title(), Hue: i % hues, Forum: m.ID != settings.Roster.Default, Open: open[m.ID]})
		}
	}
	v.now, v.home, v.acts = tx.Now().In(settings.Zone), Home(tx, settings.Roster), Acts(tx)
	v.needs = v.findNeeds(tx)
}

// param reads only the URL, as no transaction may wait for a request's body.
func (v *View) param(name string) string { return v.Request.URL.Query().Get(name) }

// Number reads an ID or a count. Whatever is no number reads as zero, which names nothing.
func Number[N ~int | ~int64](text string) N {
	n, _ := strconv.ParseInt(text, 10, 64)
	return N(max(n, 0))
}

// hues is how many colours the stylesheet has for mindsets and charts.
const hues = 8

// mindset is a mindset as the pages show it.
type mindset struct {
	ID    journal.MindsetID
	Name  string
	Hue   int
	Forum bool // tickets can be opened for it here
	Open  int  // how many of its tickets are not closed
}

// initial stands in for a portrait.
func (m mindset) initial() string {
	_, size := utf8.DecodeRuneInString(m.Name)
	return strings.ToUpper(m.Name[:size])
}

// onBoard reports whether it has tickets, or can be given one.
func (m mindset) onBoard() bool { return m.Forum || m.Open > 0 }

// mindset returns how one is shown, even if it is no longer configured.
func (v *View) mindset(id journal.MindsetID) mindset {
	if i := slices.IndexFunc(v.mindsets, func(m mindset) bool { return m.ID == id }); i >= 0 {
		return v.mindsets[i]
	}
	return mindset{ID: id, Name: cmp.Or(string(id), "justin")}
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

// Path returns where a conversation's page is, below the board's root.
func Path(tx *journal.Tx, id journal.ConversationID) string {
	if t := forum.Of(tx, id); t.Exists() {
		return fmt.Sprint("/tickets/", t.Number)
	}
	return fmt.Sprint("/threads/", id)
}

func personName(tx *journal.Tx, id journal.PersonID) string {
	if id == journal.Owner {
		return "You"
	}
	return cmp.Or(tx.Person(id).Name, "Someone")
}
