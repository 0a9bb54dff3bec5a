package board

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	g "maragu.dev/gomponents"

	"justin/internal/chat"
	"justin/internal/journal"
)

const (
	hues        = 8 // how many colours the stylesheet has for mindsets and charts
	chatsListed = 12
)

// frame is what every page has around its own content.
type frame struct {
	Title    string
	Section  string // the link in the sidebar that leads here
	Mindsets []mindset
	Home     journal.ConversationID // #justin
	Chats    []chatLink
	Waiting  int  // tickets that need a person
	NoModel  bool // there is a mindset that cannot think
	Unread   []unread

	reading journal.ConversationID // whose latest messages the page shows
	status  int
}

// mindset is a mindset as the pages show it.
type mindset struct {
	ID    journal.MindsetID
	Name  string
	Hue   int
	Forum bool // tickets can be opened for it here
	Open  int  // how many of its tickets are not closed
}

// Initial stands in for a portrait.
func (m mindset) Initial() string {
	_, size := utf8.DecodeRuneInString(m.Name)
	return strings.ToUpper(m.Name[:size])
}

// onBoard reports whether it has tickets, or can be given one.
func (m mindset) onBoard() bool { return m.Forum || m.Open > 0 }

// chatLink leads to a conversation that is no ticket.
type chatLink struct {
	ID      journal.ConversationID
	Name    string
	Service chat.Service
}

// mindset returns how one is shown, even if it is no longer configured.
func (f *frame) mindset(id journal.MindsetID) mindset {
	if i := slices.IndexFunc(f.Mindsets, func(m mindset) bool { return m.ID == id }); i >= 0 {
		return f.Mindsets[i]
	}
	return mindset{ID: id, Name: cmp.Or(string(id), "justin")}
}

// show reads a page in one transaction, and draws it after that has ended.
func show[T any](s *site, w http.ResponseWriter, r *http.Request, name string, draw func(view, T) g.Node, read func(*journal.Tx, *frame) (T, error)) error {
	f := &frame{Title: capitalised(name), Section: name, status: http.StatusOK, NoModel: s.modelProblem(r.Context()) != nil}
	roster := s.Settings().Roster
	for i, m := range roster.Mindsets {
		if m.Member == 0 {
			f.Mindsets = append(f.Mindsets, mindset{ID: m.ID, Name: m.Title(), Hue: i % hues, Forum: m.ID != roster.Default})
		}
	}
	var content T
	var refused error
	if err := s.Journal.Read(func(tx *journal.Tx) {
		f.Home = s.home(tx).ID
		f.count(tx)
		f.listChats(tx)
		f.findUnread(tx)
		content, refused = read(tx, f)
	}); err != nil || refused != nil {
		return cmp.Or(err, refused)
	}
	if err := f.markSeen(s.Journal); err != nil {
		return err
	}
	v := s.view(f)
	return write(w, f.status, v.page(draw(v, content)))
}

// framed answers a request for something that is not there with a page that leads on.
func (s *site) framed(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := handle(w, r); !errors.Is(err, errMissing) || r.Method != http.MethodGet {
			return err
		}
		return show(s, w, r, "missing", view.missingPage, func(_ *journal.Tx, f *frame) (struct{}, error) {
			f.Title, f.status = "Not found", http.StatusNotFound
			return struct{}{}, nil
		})
	}
}

func (f *frame) count(tx *journal.Tx) {
	type row struct {
		mindset       journal.MindsetID
		open, waiting int
	}
	for _, r := range journal.All(tx, func(r *row) []any { return []any{&r.mindset, &r.open, &r.waiting} },
		`SELECT mindset, count(*), sum(status IN ('review', 'blocked')) FROM tickets JOIN conversations ON id = conversation
		WHERE status IN ('todo', 'in progress', 'review', 'blocked') GROUP BY mindset`) {
		f.Waiting += r.waiting
		if i := slices.IndexFunc(f.Mindsets, func(m mindset) bool { return m.ID == r.mindset }); i >= 0 {
			f.Mindsets[i].Open = r.open
		}
	}
}

func (f *frame) listChats(tx *journal.Tx) {
	for _, id := range journal.Column[journal.ConversationID](tx, `SELECT id FROM conversations c
		WHERE kind != 'forum' AND chat != '' AND id != ?1 AND NOT gone AND job = '' AND audience IN (0, ?2)
			AND NOT EXISTS (SELECT 1 FROM tickets WHERE conversation = c.id) ORDER BY thread != '', id DESC LIMIT 100`, f.Home, journal.Owner) {
		if c, err := readable(tx, id); err == nil && len(f.Chats) < chatsListed {
			f.Chats = append(f.Chats, chatLink{id, nameOf(c), c.Address.Account.Service})
		}
	}
}

func nameOf(c journal.Conversation) string {
	if c.Kind == chat.Direct {
		return "Direct messages"
	}
	return cmp.Or(c.Name, string(c.Address.Chat))
}

// readable returns a conversation if the owner may read it. A DM with a stranger
// has no other audience, but is not theirs.
func readable(tx *journal.Tx, id journal.ConversationID) (journal.Conversation, error) {
	c := tx.Conversation(id)
	if c.ID == 0 || !c.VisibleTo(journal.Owner) || c.Kind == chat.Direct && c.Recipient == 0 &&
		!journal.Get[bool](tx, "SELECT EXISTS (SELECT 1 FROM inbox WHERE conversation = ? AND person = ?)", id, journal.Owner) {
		return journal.Conversation{}, errMissing
	}
	return c, nil
}

// conversationAt returns the conversation at one of the board's addresses, or the zero value.
func conversationAt(tx *journal.Tx, at chat.Address) (c journal.Conversation) {
	if found := tx.ConversationsAt(at); len(found) > 0 {
		c = found[0]
	}
	return c
}

func (s *site) home(tx *journal.Tx) journal.Conversation {
	return conversationAt(tx, chat.Address{Account: Account, Chat: chat.ChatID(s.Settings().Roster.Default)})
}
