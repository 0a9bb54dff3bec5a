package simulation_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
)

// audit checks every guarantee, once all has come to rest.
func (d *day) audit() {
	calls := len(d.Model.Requests())
	d.count("model calls", calls)
	d.Restart()
	time.Sleep(48 * time.Hour)
	if more := len(d.Model.Requests()) - calls; more > 0 {
		d.t.Errorf("spending: %d model calls that nobody asked for", more)
	}
	b := books{day: d, rooms: d.Chat.Rooms()}
	if err := d.Journal.Read(func(tx *journal.Tx) {
		b.tx, b.outbox = tx, readOutbox(tx)
		b.checkAnswers()
		b.checkTurns()
		b.checkTranscripts()
		b.checkDelivery()
		b.checkTickets()
		b.checkReports()
		b.checkEvents()
	}); err != nil {
		d.t.Fatal(err)
	}
}

// books are the journal and the chat service, to be compared with each other
// and with what the day has seen.
type books struct {
	*day
	tx     *journal.Tx
	rooms  []assistanttest.Room
	outbox []row
}

// checkAnswers: a message that is heard is answered once, unless its turn ends
// with a notice or a person calls it off.
func (b books) checkAnswers() {
	if len(b.Model.Requests(strangersWord)) > 0 {
		b.t.Error("answers: a stranger's message has reached the model")
	}
	for _, q := range b.written {
		b.count("messages", 1)
		answers := 0
		for _, word := range q.words {
			n := b.answersTo(q, word)
			if answers += n; n > 1 {
				b.t.Errorf("answers: %s was answered %d times", word, n)
			}
		}
		taken := journal.Column[journal.TurnID](b.tx, "SELECT turn FROM inbox WHERE source = ?", "message/"+q.ID)
		switch {
		case len(taken) <= 1 && (q.deleted || q.room.Gone()):
		case len(taken) != 1 || len(b.endings[taken[0]]) == 0:
			b.t.Errorf("answers: %s was taken by the turns %v, which have not ended once", q.words, taken)
		case answers > 0:
			b.count("messages answered", 1)
		case b.endings[taken[0]][0].Outcome == journal.Answered && !b.wentElsewhere(b.endings[taken[0]][0]):
			b.t.Errorf("answers: %s was not answered", q.words)
		}
	}
}

func (b books) answersTo(q *question, word string) (n int) {
	for _, room := range b.rooms {
		for _, m := range room.Replies(word) {
			// Dead letters go to a DM, and are checked with delivery.
			if strings.HasPrefix(m.Text, answering) && (room.Place().Kind != chat.Direct || room.Place() == q.room.Place()) {
				n++
			}
		}
	}
	return n
}

// wentElsewhere reports whether a turn's reply could not be delivered.
func (b books) wentElsewhere(end ending) bool {
	return slices.ContainsFunc(b.outbox, func(r row) bool { return r.Key == end.Reply.Key && r.failure != "" })
}

// checkTurns: a turn ends once, never in silence unless someone stopped it, and within its request's allowance.
func (b books) checkTurns() {
	answered := map[journal.RequestID]int{}
	for id, endings := range b.endings {
		b.count("turns", 1)
		end := endings[len(endings)-1]
		c := end.turn.Conversation
		// A stop can find only inputs that came after it, and then they still get their turn.
		if slices.ContainsFunc(endings[:len(endings)-1], func(e ending) bool { return e.Outcome != journal.Halted }) {
			b.t.Errorf("turns: turn %d ended %d times", id, len(endings))
		}
		switch end.Outcome {
		case journal.Answered:
			answered[end.turn.Request]++
		case journal.Halted:
			if !forum.Of(b.tx, c.ID).Exists() && !b.interfered[c.Address] {
				b.t.Errorf("turns: turn %d was halted, and nobody asked for that", id)
			}
		case journal.Failed, journal.Limited:
			b.count("turns ended by a fault or limit", 1)
			if !slices.ContainsFunc(b.outbox, func(r row) bool { return r.Key == end.Reply.Key && strings.Contains(r.Text, end.Reason) }) {
				b.t.Errorf("turns: nobody was told why turn %d ended: %s", id, end.Reason)
			}
		}
	}
	for request, turns := range answered {
		if turns >= maxTurns+maxConcurrent {
			b.t.Errorf("spending: request %d led to %d turns", request, turns)
		}
	}
	if n := journal.Get[int](b.tx, "SELECT count(*) FROM tickets WHERE opener != 0 GROUP BY request ORDER BY 1 DESC"); n > maxTickets {
		b.t.Errorf("spending: a request led to %d tickets", n)
	}
	if n := journal.Get[int](b.tx, "SELECT count(*) FROM entries WHERE role = 'assistant' GROUP BY turn ORDER BY 1 DESC"); n > maxSteps+1 {
		b.t.Errorf("spending: a turn took %d steps", n)
	}
}

// checkTranscripts: each call has one result, an effect happens at most once, and a reminder once.
func (b books) checkTranscripts() {
	for id, n := range b.effects {
		if b.count("outside effects", 1); n > 1 {
			b.t.Errorf("effects: %s was paid %d times", id, n)
		}
	}
	for _, id := range journal.Column[journal.ConversationID](b.tx, "SELECT id FROM conversations") {
		var open []model.Call
		for _, entry := range b.tx.Segment(id).Entries {
			switch {
			case entry.Role != model.Result && len(open) == 0:
				open = entry.Calls
			case len(open) > 0 && entry.Answers == open[0].ID:
				b.checkResult(id, open[0], entry.Message)
				open = open[1:]
			default:
				b.t.Errorf("transcripts: entry %d is out of place", entry.ID)
			}
		}
		if len(open) > 0 {
			b.t.Errorf("transcripts: conversation %d ends in a call", id)
		}
	}
}

func (b books) checkResult(id journal.ConversationID, call model.Call, result model.Message) {
	args := parse(b.t, call)
	switch {
	case strings.HasPrefix(result.Text, "paid ") && b.effects[args.ID] == 0,
		strings.HasPrefix(result.Text, "not run") && b.effects[args.ID] > 0:
		b.t.Errorf("effects: %s was paid %d times, and the model was told %q", args.ID, b.effects[args.ID], result.Text)
	case call.Tool == "remind":
		b.checkReminder(id, args, !result.Failed)
	}
}

func (b books) checkReminder(id journal.ConversationID, args arguments, set bool) {
	b.count("reminders", 1)
	n := journal.Get[int](b.tx, "SELECT count(*) FROM inbox WHERE source LIKE 'job/%' AND text LIKE ?", "%: "+args.Text+"%")
	if !args.Work {
		n = journal.Get[int](b.tx, "SELECT count(*) FROM outbox WHERE text LIKE ? AND key LIKE 'job/%'", "Reminder: "+args.Text+"%")
	}
	// Work is called off with its ticket, or handed back if its thread is gone.
	_, cancelled := b.cancelled.Load(id)
	// A person who closes the ticket is told that it ends, and one who blocks it has it kept.
	ended := journal.Get[bool](b.tx, "SELECT count(*) > 0 FROM outbox WHERE conversation = ? AND text LIKE ?", id, "Reminder % ("+args.Text+") is cancelled%")
	kept := journal.Get[bool](b.tx, "SELECT count(*) > 0 FROM reminders WHERE text = ? AND "+heldByBlock, args.Text)
	mayLapse := args.Work && (cancelled || ended || kept || b.tx.Conversation(id).Gone)
	if n > 1 || n == 1 && !set || n == 0 && set && !mayLapse {
		b.t.Errorf("reminders: %s came %d times (set: %v)", args.Text, n, set)
	}
}

func (b books) tickets() (all []forum.Ticket) {
	for _, n := range journal.Column[forum.Number](b.tx, "SELECT number FROM tickets") {
		all = append(all, forum.Get(b.tx, n))
	}
	return all
}

// checkTickets: no ticket is left with nothing to wake it, and its tag is its status.
func (b books) checkTickets() {
	for _, t := range b.tickets() {
		b.count("tickets", 1)
		held := slices.ContainsFunc(forum.Dependencies(b.tx, t.Number), func(first forum.Ticket) bool { return !first.Status.Closed() })
		if t.Status == chat.InProgress || t.Status == chat.Todo && (!t.Waiting() || !held) {
			b.t.Errorf("tickets: %s is %s, with nothing to wake it", t, t.Status)
		}
		switch c := b.tx.Conversation(t.Conversation); {
		case b.roomAt(c.Address) == nil:
			b.t.Errorf("tickets: %s has no post", t)
		case b.roomAt(c.Address).Gone() && !t.Status.Closed():
			b.t.Errorf("tickets: %s is %s, and its thread is gone", t, t.Status)
		case !b.roomAt(c.Address).Gone() && !slices.Equal(b.roomAt(c.Address).Tags(), []chat.Status{t.Status}):
			b.t.Errorf("tags: %s is %s, and tagged %v", t, t.Status, b.roomAt(c.Address).Tags())
		}
	}
}

func (b books) roomAt(at chat.Address) *assistanttest.Room {
	if i := slices.IndexFunc(b.rooms, func(r assistanttest.Room) bool { return r.Place().Address == at }); i >= 0 {
		return &b.rooms[i]
	}
	return nil
}

// checkReports: finished work is reported, and is not reported twice.
func (b books) checkReports() {
	reports := journal.Column[string](b.tx, "SELECT text FROM inbox WHERE text LIKE 'Report on%'")
	b.count("reports", len(reports))
	for _, t := range b.tickets() {
		done := regexp.MustCompile(fmt.Sprintf(`(?m)^Ticket %d ".*: done`, t.Number))
		told := slices.DeleteFunc(slices.Clone(reports), func(text string) bool { return !done.MatchString(text) })
		// An opener that has closed the ticket itself, or has been cancelled, is not told.
		knows := journal.Get[bool](b.tx, "SELECT EXISTS (SELECT 1 FROM inbox WHERE conversation = ? AND text LIKE '%Set to done%')", t.Conversation)
		if _, cancelled := b.cancelled.Load(t.Opener); t.Status == chat.Done && t.Opener != 0 && len(told) == 0 && !knows && !cancelled && !b.limitedSince(t) {
			b.t.Errorf("reports: %s is done, and its opener has not heard", t)
		}
		for i, text := range told {
			// A ticket that is set going again may come to the same end again.
			if slices.Contains(told[:i], text) && strings.Count(text, "\nTicket ") == 1 && !b.retagged[b.tx.Conversation(t.Conversation).Address] && !b.moved(t) {
				b.t.Errorf("reports: %s was reported twice", t)
			}
		}
	}
}

// limitedSince reports whether a limit, which wakes nobody, has stopped the
// work that the ticket's report was waiting for.
func (b books) limitedSince(t forum.Ticket) bool {
	for _, endings := range b.endings {
		end := endings[len(endings)-1]
		if end.Outcome == journal.Limited && !end.at.Before(t.Changed) && b.waitsFor(t.Opener, forum.Of(b.tx, end.turn.Conversation.ID)) {
			return true
		}
	}
	return false
}

func (b books) waitsFor(opener journal.ConversationID, t forum.Ticket) bool {
	next := journal.Column[forum.Number](b.tx, "SELECT ticket FROM dependencies WHERE after = ?", t.Number)
	return t.Exists() && (t.Opener == opener || b.waitsFor(opener, forum.Of(b.tx, t.Opener)) ||
		slices.ContainsFunc(next, func(n forum.Number) bool { return forum.Get(b.tx, n).Opener == opener }))
}

func (b books) moved(t forum.Ticket) bool {
	return slices.Contains(slices.Collect(maps.Values(b.left)), t.Conversation)
}
