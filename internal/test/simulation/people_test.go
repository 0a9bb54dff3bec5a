package simulation_test

import (
	"errors"
	"fmt"
	"slices"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
)

var errOvertaken = errors.New("not approved: a person has written instead")

// people is what people have done.
type people struct {
	colleague chat.User
	written   []*question
	words     int
	// interfered holds the chats in which someone has stopped a turn or deleted a message.
	interfered map[chat.Address]bool
	retagged   map[chat.Address]bool
	// left holds the threads that tickets have been moved from.
	left map[chat.Address]journal.ConversationID
}

// question is a message that is owed an answer. Each version of it has a word of its own.
type question struct {
	assistanttest.Message
	room    assistanttest.Room
	words   []string
	deleted bool
}

func newPeople(w *assistanttest.World) people {
	return people{colleague: w.Chat.Allow("Colleague"), interfered: map[chat.Address]bool{},
		retagged: map[chat.Address]bool{}, left: map[chat.Address]journal.ConversationID{}}
}

// act has someone do one thing. It throws the same dice whatever state the world is in.
func (d *day) act() {
	throw, which := d.dice.IntN(100), d.dice.IntN(1000)
	who, status := pick(d.dice, assistanttest.Owner, assistanttest.Owner, d.colleague), pick(d.dice, chat.Statuses...)
	posts := slices.Concat(d.Chat.Forum("dev").Posts(), d.Chat.Forum("sysadmin").Posts())
	switch {
	case throw < 8:
		d.ask(d.Chat.DM(who))
	case throw < 16:
		d.open(d.Chat.Forum([]string{"dev", "sysadmin"}[which%2]).As(who))
	case throw < 45 || len(posts) == 0 || len(d.written) == 0:
		d.ask(d.Main.As(who))
	case throw < 65:
		d.ask(posts[which%len(posts)].As(who))
	case throw < 77:
		d.count("retags", 1)
		d.retagged[posts[which%len(posts)].Place().Address] = true
		posts[which%len(posts)].Retag(status)
	case throw < 79:
		d.count("deleted threads", 1)
		posts[which%len(posts)].Delete()
	case throw < 87:
		d.amend(d.written[len(d.written)-1], which%3 == 0)
	case throw < 90:
		d.stop(append(posts, d.Main)[which%(len(posts)+1)])
	case throw < 93:
		d.move(posts[which%len(posts)])
	case throw < 95:
		d.Main.As(assistanttest.User("Stranger")).Say("ask " + strangersWord)
	default:
		d.approve()
	}
}

const strangersWord = "q0x"

func (d *day) word() string {
	d.words++
	return fmt.Sprintf("q%dx", d.words)
}

func (d *day) ask(room assistanttest.Room) {
	word := d.word()
	d.written = append(d.written, &question{Message: room.Say("ask " + word), room: room, words: []string{word}})
}

func (d *day) open(in assistanttest.Room) {
	word := d.word()
	post := in.Post("A request", "ask "+word)
	d.written = append(d.written, &question{Message: post.History()[0], room: post, words: []string{word}})
}

func (d *day) amend(q *question, withdraw bool) {
	d.count("edits and deletions", 1)
	switch {
	case q.deleted:
	case withdraw:
		q.deleted, d.interfered[q.room.Place().Address] = true, true
		q.Delete()
	default:
		q.words = append(q.words, d.word())
		q.Edit("ask " + q.words[len(q.words)-1])
	}
}

// command does what a slash command would, which is nothing if the assistant is down.
func (d *day) command(room assistanttest.Room, do func(*journal.Tx, journal.ConversationID)) {
	_ = d.Journal.Update(func(tx *journal.Tx) {
		for _, c := range tx.ConversationsAt(room.Place().Address) {
			do(tx, c.ID)
		}
	})
}

func (d *day) stop(room assistanttest.Room) {
	d.interfered[room.Place().Address] = true
	d.command(room, func(tx *journal.Tx, id journal.ConversationID) { tx.Stop(id) })
}

func (d *day) move(post assistanttest.Room) {
	d.command(post, func(tx *journal.Tx, id journal.ConversationID) {
		if t := forum.Of(tx, id); t.Exists() && d.left[post.Place().Address] == 0 {
			tx.AfterCommit(func() { d.left[post.Place().Address] = id })
			d.Tracker.Move(tx, t, map[journal.MindsetID]journal.MindsetID{"sysadmin": "design-engineer", "design-engineer": "sysadmin"}[t.Mindset])
		}
	})
}

func (d *day) approve() {
	_ = d.Journal.Update(func(tx *journal.Tx) { // it fails if the assistant is down
		for _, id := range tx.Unfinished() {
			if p := tx.Conversation(id).Progress; p.Paused {
				tx.SetMark("approved", fmt.Sprint(p.Turn), "yes")
				tx.Resume(id)
			}
		}
	})
}
