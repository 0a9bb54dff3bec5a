package board

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
)

const (
	// pageRows is about how many messages and steps one page of a thread holds.
	pageRows = 120
	// excerpt is how much of a tool's arguments, or of its result, a thread shows.
	excerpt = 4000
)

// timeline is a stretch of a conversation, oldest first.
type timeline struct {
	Items []item
	// Earlier is the cursor of the page before, or zero if there is none.
	Earlier int64
	Latest  bool
}

// item is one thing in a timeline. Exactly one of its pointers is set.
type item struct {
	ID      string
	At      time.Time
	Message *message
	Cause   *cause
	Call    *call
	Receipt *receipt
}

type message struct {
	Person  string  // who wrote it, unless the mindset did
	Mindset mindset // and otherwise
	Text    string
	Quote   string
	Uploads []chat.Attachment
	Output  journal.OutputID
	In      journal.ConversationID // where its buttons are pressed
	journal.Extras
	Failure string // why it did not reach its service
}

// cause is what woke a mindset, when no person did.
type cause struct{ Label, Text string }

type call struct {
	Tool, Gist, Args string
	Result           result
	Took             time.Duration
	USD              float64 // of the step that asked for it, on the step's first call
}

type result struct {
	ID     journal.EntryID // zero until there is one
	At     time.Time
	Text   string
	Cut    bool
	Failed bool
}

// receipt closes a turn.
type receipt struct {
	budget.Total
	Took time.Duration
}

// stretch is the rows of a conversation from one time until another, in Unix microseconds.
type stretch struct {
	tx *journal.Tx
	id journal.ConversationID
	// speakers are the conversations whose outputs appear in it.
	speakers     []journal.ConversationID
	since, until int64
}

// readTimeline returns the page of a conversation that ends before a cursor, or
// its latest. It includes what standing jobs post there, and in #justin the owner's notices.
func readTimeline(tx *journal.Tx, f *frame, c journal.Conversation, before int64) timeline {
	s := stretch{tx: tx, id: c.ID, speakers: []journal.ConversationID{c.ID}, until: cmp.Or(before, math.MaxInt64)}
	if c.Address.Chat != "" {
		for _, other := range tx.AllAt(c.Address) {
			if other.Job != "" && other.Address == c.Address && other.VisibleTo(journal.Owner) {
				s.speakers = append(s.speakers, other.ID)
			}
		}
	}
	if c.ID == f.Home {
		s.speakers = append(s.speakers, journal.Get[journal.ConversationID](tx, "SELECT id FROM conversations WHERE recipient = ? AND recipient != 0", journal.Owner))
	}
	// A page begins at a time, not at a row, so that the rows of one commit stay together.
	times := journal.Column[int64](tx, `SELECT DISTINCT at FROM (SELECT at FROM inbox WHERE conversation = ?1
			UNION ALL SELECT at FROM outbox WHERE conversation IN (SELECT value FROM json_each(?2))
			UNION ALL SELECT * FROM (SELECT at FROM entries WHERE conversation = ?1 AND role = 'assistant' AND at < ?3 ORDER BY id DESC LIMIT ?4 + 2))
		WHERE at < ?3 ORDER BY at DESC LIMIT 2 OFFSET ?4`, s.id, journal.JSON(&s.speakers), s.until, pageRows)
	if len(times) == 2 {
		s.since = times[0]
	}
	heard, causes := s.inputs()
	opener := f.mindset(tx.Conversation(forum.Of(tx, c.ID).Opener).Mindset)
	// This is the order of things within one commit.
	items := slices.Concat(heard, s.outputs(s.authors(f, c.Mindset), opener, heard), s.steps(), causes)
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.position(), b.position()) })
	return timeline{Items: items, Earlier: s.since, Latest: before == 0}
}

// position keeps a draft at the end, where the work is.
func (i item) position() int64 {
	if i.Message != nil && i.Message.Transient {
		return math.MaxInt64
	}
	return i.At.UnixMicro()
}

func (s stretch) inputs() (heard, causes []item) {
	for _, in := range journal.All(s.tx, func(in *journal.Input) []any {
		return []any{&in.ID, journal.Time(&in.At), &in.Kind, &in.Person, &in.Text, journal.JSON(&in.Details)}
	}, "SELECT id, at, kind, person, text, extra FROM inbox WHERE conversation = ? AND at >= ? AND at < ? ORDER BY +id", s.id, s.since, s.until) {
		i := item{ID: fmt.Sprint("in", in.ID), At: in.At}
		switch label := causeLabel(in.Kind); {
		case in.Kind == journal.Message && (in.Text != "" || len(in.Details.Files) > 0):
			i.Message = &message{Person: personName(s.tx, in.Person), Text: in.Text, Quote: in.Details.Quote, Uploads: in.Details.Files}
			heard = append(heard, i)
		case label != "" && in.Text != "":
			i.Cause = &cause{label, in.Text}
			causes = append(causes, i)
		}
	}
	return heard, causes
}

// causeLabel is empty for the kinds of input that are posted as well.
func causeLabel(kind journal.InputKind) string {
	switch kind {
	case journal.Start:
		return "Work started"
	case journal.Report:
		return "Tickets reported back"
	case journal.Wake:
		return "Woken"
	case journal.Job:
		return "A scheduled job ran"
	}
	return ""
}

// authors tells who spoke at a time. A ticket can change hands, so it is the
// mindset that made the next model call.
func (s stretch) authors(f *frame, now journal.MindsetID) func(time.Time) mindset {
	type spend struct {
		at time.Time
		by journal.MindsetID
	}
	calls := journal.All(s.tx, func(c *spend) []any { return []any{journal.Time(&c.at), &c.by} },
		"SELECT at, mindset FROM usage WHERE conversation = ? AND +at >= ? ORDER BY id LIMIT ?", s.id, s.since, 2*pageRows)
	return func(at time.Time) mindset {
		if i := slices.IndexFunc(calls, func(c spend) bool { return !c.at.Before(at) }); i >= 0 {
			return f.mindset(calls[i].by)
		}
		return f.mindset(now)
	}
}

func (s stretch) outputs(author func(time.Time) mindset, opener mindset, heard []item) []item {
	items := journal.All(s.tx, func(i *item) []any {
		m := &message{In: s.id}
		i.Message = m
		return []any{&i.ID, &m.Output, journal.Time(&i.At), &m.Text, journal.JSON(&m.Extras), &m.Failure}
	}, `SELECT 'out' || id, id, at, text, extra, failure
		FROM outbox WHERE conversation IN (SELECT value FROM json_each(?)) AND at >= ? AND at < ? ORDER BY +id`, journal.JSON(&s.speakers), s.since, s.until)
	for _, i := range items {
		i.Message.Mindset = author(i.At)
		if m := i.Message; m.Post != nil { // its first line says what is beside the thread
			_, m.Text, _ = strings.Cut(m.Text, "\n")
			m.Mindset, m.Links = opener, nil
		}
	}
	written := map[int64]string{}
	for _, in := range heard {
		if in.Message != nil {
			written[in.At.UnixMicro()] = in.Message.Text
		}
	}
	return slices.DeleteFunc(items, func(i item) bool {
		m := i.Message
		progress := m.Transient && len(m.Buttons) > 0 // the steps say more
		// What is written here into another service's thread is repeated there, in the same commit.
		original, mirrored := written[i.At.UnixMicro()]
		mirrored = mirrored && strings.HasSuffix(m.Text, ":** "+original)
		return progress || mirrored || journal.Output{Text: m.Text, Extras: m.Extras}.Empty()
	})
}

// steps lists the tool calls, and a receipt for each turn that has ended.
func (s stretch) steps() (items []item) {
	type step struct {
		id        journal.EntryID
		turn      journal.TurnID
		at, began time.Time
		calls     []model.Call
		usd       float64
	}
	steps := journal.All(s.tx, func(e *step) []any {
		return []any{&e.id, &e.turn, journal.Time(&e.at), journal.Time(&e.began), journal.JSON(&e.calls), &e.usd}
	}, `SELECT id, turn, at, coalesce((SELECT at FROM inbox WHERE id = e.turn), at), coalesce(nullif(extra, '') -> 'calls', ''),
			(SELECT total(cost) FROM usage WHERE at = e.at AND turn = e.turn AND priced)
		FROM entries e WHERE conversation = ?1 AND role = 'assistant' AND at >= ?2 AND at < ?3
			AND id > coalesce((SELECT id FROM entries WHERE conversation = ?1 AND at < ?2 ORDER BY id DESC), 0) ORDER BY id`, s.id, s.since, s.until)
	if len(steps) == 0 {
		return nil
	}
	spent := budget.OfTurns(s.tx, s.id, slices.MinFunc(steps, func(a, b step) int { return cmp.Compare(a.turn, b.turn) }).turn)
	for _, e := range steps {
		if total := spent[e.turn]; len(e.calls) == 0 && total.Calls > 0 {
			items = append(items, item{ID: fmt.Sprint("step", e.id), At: e.at, Receipt: &receipt{total, e.at.Sub(e.began)}})
		}
		for n, c := range s.calls(e.id, e.at, e.calls) {
			if n == 0 {
				c.USD = e.usd
			}
			items = append(items, item{ID: fmt.Sprint("step", e.id, "-", n), At: e.at, Call: &c})
		}
	}
	return items
}

// calls pairs a step's calls with their results, which follow it in the same order.
func (s stretch) calls(step journal.EntryID, at time.Time, asked []model.Call) []call {
	if len(asked) == 0 {
		return nil
	}
	results := journal.All(s.tx, func(r *result) []any { return []any{&r.ID, journal.Time(&r.At), &r.Text, &r.Cut, &r.Failed} },
		`SELECT id, at, substr(text, 1, ?4), length(text) > ?4, coalesce(nullif(extra, '') ->> 'failed', 0)
		FROM entries WHERE conversation = ?1 AND id > ?2 ORDER BY id LIMIT ?3`, s.id, step, len(asked), excerpt)
	calls := make([]call, len(asked))
	for i, a := range asked {
		calls[i] = call{Tool: a.Tool, Gist: gist(a.Args), Args: indented(a.Args)}
		if i < len(results) {
			calls[i].Result, calls[i].Took, at = results[i], results[i].At.Sub(at), results[i].At
		}
	}
	return calls
}

// gist picks the argument that says most about a call.
func gist(args string) string {
	var a struct{ Command, Path, URL, Query, Title, Status, Text string }
	_ = json.Unmarshal([]byte(args), &a) // what is not understood is still shown in full
	return clip.Line(cmp.Or(a.Command, a.Path, a.URL, a.Query, a.Title, a.Status, a.Text), 160)
}

func indented(args string) string {
	var text bytes.Buffer
	if len(args) > excerpt || json.Indent(&text, []byte(args), "", "  ") != nil {
		return clip.Middle(args, excerpt)
	}
	return text.String()
}
