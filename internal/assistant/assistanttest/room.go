package assistanttest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
)

// Room is a channel, forum, thread or DM as one person uses it: the owner,
// unless [Room.As] says otherwise. If the assistant is connected, it has stored
// what the person did by the time a method returns.
type Room struct {
	service *Service
	room    *room
	user    chat.User
	account chat.Account
}

// Message is a message as it was when it was looked at.
type Message struct {
	ID   chat.MessageID
	From chat.User
	At   time.Time
	Text string
	// Versions are all the texts that it has had.
	Versions []string
	Deleted  bool

	// The rest is set if an account wrote it.
	Account chat.Account
	Mention chat.UserID // who was notified, which an edit cannot change
	Buttons []chat.Button
	File    *chat.File

	in     Room
	serial int
	key    string
	heard  chat.Message // what a person gave besides the text
}

// Own reports whether an account wrote the message.
func (m Message) Own() bool { return m.Account != chat.Account{} }

// As returns the room as another person uses it.
func (r Room) As(user chat.User) Room { r.user = user; return r }

// Via returns the room with its commands going to another account.
func (r Room) Via(account chat.Account) Room { r.account = account; return r }

// Place returns the room as its account reports it.
func (r Room) Place() chat.Place { return r.room.placeFor(r.account) }

func (r Room) String() string { return strings.TrimSpace(string(r.room.Chat) + " " + r.room.Title) }

// Say writes a message.
func (r Room) Say(text string) Message {
	r.service.world.t.Helper()
	return r.Send(chat.Message{Text: text})
}

// Send writes a message that may have a quote, a mention or files.
func (r Room) Send(m chat.Message) (sent Message) {
	r.service.world.t.Helper()
	r.service.act(func() event {
		m.Opens = m.Opens || r.room.Kind == chat.Forum && len(r.room.messages) == 0
		added := r.service.add(r.room, Message{From: r.user, Text: m.Text, heard: m})
		sent = *added
		return event{kind: written, room: r.room, message: added}
	})
	sent.in = r
	return sent
}

// Attach writes a message with a file.
func (r Room) Attach(text, name, mimeType string, data []byte) Message {
	r.service.world.t.Helper()
	file := chat.Attachment{Name: name, Type: mimeType, Size: int64(len(data))}
	r.service.world.change(func() {
		file.Ref = fmt.Sprint("file", len(r.service.files))
		r.service.files[file.Ref] = data
	})
	return r.Send(chat.Message{Text: text, Files: []chat.Attachment{file}})
}

// Post opens a post in a forum, or a thread in a channel.
func (r Room) Post(title, text string) Room {
	r.service.world.t.Helper()
	r.room = locked(r.service.world, func() *room { return r.service.thread(r.room, title, r.user.ID) })
	r.Send(chat.Message{Text: text, Opens: true})
	return r
}

// Retag gives a post exactly these status tags.
func (r Room) Retag(statuses ...chat.Status) {
	r.service.world.t.Helper()
	r.service.act(func() event {
		r.room.statuses = statuses
		return event{kind: retagged, room: r.room, tagged: new(*r.room)}
	})
}

// Archive archives a post, as the service does with one that has gone quiet.
func (r Room) Archive() {
	r.service.world.t.Helper()
	r.service.act(func() event {
		r.room.archived = true
		return event{kind: retagged, room: r.room}
	})
}

// Delete deletes a thread, or a chat with its threads.
func (r Room) Delete() {
	r.service.world.t.Helper()
	r.service.act(func() event {
		for _, other := range r.service.rooms {
			other.gone = other.gone || other == r.room || r.room.Thread == "" && other.Chat == r.room.Chat
		}
		return event{kind: removed, room: r.room}
	})
}

// Command runs a slash command, given without its slash, and returns the answer.
func (r Room) Command(line string) string {
	w := r.service.world
	w.t.Helper()
	return w.Intake.Sink(r.account).Command(w.t.Context(), chat.Command{Place: r.Place(), Sender: r.user, Line: line})
}

// Edit changes a message's text.
func (m Message) Edit(text string) {
	m.in.service.world.t.Helper()
	m.alter(edited, func(m *Message) { m.revise(text) })
}

// Delete deletes a message.
func (m Message) Delete() {
	m.in.service.world.t.Helper()
	m.alter(deleted, func(m *Message) { m.Deleted = true })
}

func (m Message) alter(kind eventKind, change func(*Message)) {
	m.in.service.world.t.Helper()
	m.in.service.act(func() event {
		current := m.in.room.message(m.ID)
		change(current)
		return event{kind: kind, room: m.in.room, message: current}
	})
}

func (m *Message) revise(text string) {
	m.Text, m.Versions = text, append(slices.Clip(m.Versions), text)
}

func (r *room) message(id chat.MessageID) *Message {
	if i := slices.IndexFunc(r.messages, func(m *Message) bool { return m.ID == id }); i >= 0 {
		return r.messages[i]
	}
	return nil
}

// Press presses a button, as the person who looked at the message, and returns the answer.
func (m Message) Press(label string) string {
	t := m.in.service.world.t
	t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b chat.Button) bool { return b.Label == label })
	if i < 0 {
		t.Fatalf("%q has no button %q, only %v", m.Text, label, m.Buttons)
	}
	return m.in.Via(m.Account).Command(m.Buttons[i].Command)
}

// History lists every message that the room has had, deleted ones too.
func (r Room) History() []Message {
	return locked(r.service.world, func() (all []Message) {
		for _, m := range r.room.messages {
			all = append(all, *m)
			all[len(all)-1].in = r
		}
		return all
	})
}

// Messages lists the messages that are in the room.
func (r Room) Messages() []Message {
	return slices.DeleteFunc(r.History(), func(m Message) bool { return m.Deleted })
}

// Replies lists the accounts' messages that hold a text.
func (r Room) Replies(text string) []Message {
	return slices.DeleteFunc(r.Messages(), func(m Message) bool { return !m.Own() || !strings.Contains(m.Text, text) })
}

// Times counts the accounts' messages that hold a text.
func (r Room) Times(text string) int { return len(r.Replies(text)) }

// Hear waits for an account's message that holds a text, and returns the newest.
func (r Room) Hear(text string) Message {
	r.service.world.t.Helper()
	var found []Message
	r.service.world.Until(fmt.Sprintf("%q in %s", text, r), func() bool {
		found = r.Replies(text)
		return len(found) > 0
	})
	return found[len(found)-1]
}

// Tagged waits until a post has this status tag and no other.
func (r Room) Tagged(status chat.Status) {
	r.service.world.t.Helper()
	r.service.world.Until(fmt.Sprintf("%s to be tagged %q", r, status), func() bool { return slices.Equal(r.Tags(), []chat.Status{status}) })
}

// Posts lists the posts of a forum, or the threads of a channel.
func (r Room) Posts() []Room {
	return slices.DeleteFunc(r.service.Rooms(), func(post Room) bool {
		return post.room.Chat != r.room.Chat || post.room.Thread == "" || post.Gone()
	})
}

// Tags returns a post's status tags.
func (r Room) Tags() []chat.Status { return r.state().statuses }

// Archived reports whether a post is archived.
func (r Room) Archived() bool { return r.state().archived }

// Locked reports whether a post is locked.
func (r Room) Locked() bool { return r.state().locked }

// Gone reports whether the room has been deleted.
func (r Room) Gone() bool { return r.state().gone }

// Follower returns who was added to a post when an account opened it.
func (r Room) Follower() chat.UserID { return r.state().follower }

func (r Room) state() room { return locked(r.service.world, func() room { return *r.room }) }
