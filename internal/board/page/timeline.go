package page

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
	"justin/internal/text/clip"
)

const (
	// Rows is about how many messages and steps one page of a thread holds.
	Rows = 120
	// excerpt is how much of a tool's arguments, or of its result, a thread shows.
	excerpt = 4000
)

// Timeline is one page of a conversation, oldest first.
type Timeline struct {
	Items []Item
	// Earlier is the cursor of the page before, or zero if there is none.
	Earlier int64
	Latest  bool
}

// Item is one thing in a timeline. Exactly one of its pointers is set.
type Item struct {
	ID      string
	At      time.Time
	Message *Message
	Cause   *Cause
	Call    *Call
	Receipt *Receipt
}

// Message is what a person or a mindset has said.
type Message struct {
	journal.Output         // of a person's, only the text
	Person         string  // who wrote it, unless the mindset did
	Mindset        Mindset // and otherwise
	Quote          string
	Input          journal.InputID
	Uploads        []chat.Attachment
}

// Cause is what woke a mindset, when no person did.
type Cause struct{ Label, Text string }

// Call is a tool call with its result.
type Call struct {
	Tool, Gist, Args string
	Result           journal.ToolResult // zero until there is one
	Took             time.Duration
	USD              float64 // of the step that asked for it, on the step's first call
}

// Failure says why a call did not succeed, by how its result begins: a person may have ended it.
func (c *Call) Failure() string {
	for _, why := range []string{"not approved", "not run", "interrupted"} {
		if strings.HasPrefix(strings.TrimPrefix(c.Result.Text, "error: "), why) {
			return why
		}
	}
	return "failed"
}

// Receipt is what a turn took in time and money.
type Receipt struct {
	budget.Total
	Took time.Duration
}

// Timeline reads the page of a conversation that ends before a cursor, or its
// latest. It includes what configured jobs post there, and in #justin the owner's notices.
func (f *Frame) Timeline(tx *journal.Tx, c journal.Conversation, before int64) Timeline {
	outputsOf := []journal.ConversationID{c.ID}
	if c.Address.Chat != "" {
		for _, other := range tx.AllAt(c.Address) {
			if other.Job != "" && other.Address == c.Address && other.VisibleTo(journal.Owner) {
				outputsOf = append(outputsOf, other.ID)
			}
		}
	}
	if c.ID == f.Home {
		outputsOf = append(outputsOf, tx.FindNotices(journal.Owner))
	}
	w := tx.Window(c.ID, outputsOf, before, Rows)
	messages, causes := inputs(tx, w.Inputs)
	// This is the order of things within one commit.
	items := slices.Concat(messages, f.outputs(tx, c, w, messages), steps(tx, c.ID, w.Steps), causes)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.position(), b.position()) })
	return Timeline{Items: items, Earlier: w.Since, Latest: before == 0}
}

// position keeps a draft at the end, where the work is.
func (i Item) position() int64 {
	if i.Message != nil && i.Message.Transient {
		return math.MaxInt64
	}
	return i.At.UnixMicro()
}

// causeLabels leaves out the kinds of input that are posted as well.
var causeLabels = map[journal.InputKind]string{
	journal.Start: "Work started", journal.Report: "Tickets reported back", journal.Wake: "Woken", journal.Job: "A scheduled job ran",
}

func inputs(tx *journal.Tx, all []journal.Input) (messages, causes []Item) {
	for _, in := range all {
		i := Item{ID: fmt.Sprint("in", in.ID), At: in.At}
		switch label := causeLabels[in.Kind]; {
		case (in.Kind == journal.Message || in.Details.Opens) && (in.Text != "" || len(in.Details.Files) > 0):
			i.Message = &Message{Output: journal.Output{Text: in.Text}, Person: personName(tx, in.Person),
				Input: in.ID, Quote: in.Details.Quote, Uploads: in.Details.Files}
			messages = append(messages, i)
		case label != "" && in.Text != "":
			i.Cause = &Cause{label, in.Text}
			causes = append(causes, i)
		}
	}
	return messages, causes
}

func (f *Frame) outputs(tx *journal.Tx, c journal.Conversation, w journal.Window, people []Item) (items []Item) {
	written := map[int64]string{}
	for _, i := range people {
		written[i.At.UnixMicro()] = i.Message.Text
	}
	for _, out := range w.Outputs {
		author := c.Mindset
		// A ticket can change hands, so the author is the mindset that made the next model call.
		if i := slices.IndexFunc(w.Callers, func(next journal.Caller) bool { return !next.At.Before(out.At) }); i >= 0 {
			author = w.Callers[i].Mindset
		}
		if out.Post != nil { // its first line says what is beside the thread
			_, out.Text, _ = strings.Cut(out.Text, "\n")
			author, out.Links = tx.Conversation(forum.Of(tx, c.ID).Opener).Mindset, nil
		}
		out.Conversation = c.ID                           // where its buttons are pressed
		progress := out.Transient && len(out.Buttons) > 0 // the steps say more
		if out.File != nil && len(out.Buttons) > 0 {
			out.File = tx.Output(out.ID).File // with its bytes, which must be read before deciding
		}
		// What is written here into another service's thread is repeated there, in the same commit.
		original, mirrored := written[out.At.UnixMicro()]
		mirrored = mirrored && strings.HasSuffix(out.Text, ":** "+original)
		if !progress && !mirrored && !out.Empty() {
			items = append(items, Item{ID: fmt.Sprint("out", out.ID), At: out.At, Message: &Message{Output: out, Mindset: f.mindset(author)}})
		}
	}
	return items
}

// steps lists the tool calls, and a receipt for each turn that has ended.
func steps(tx *journal.Tx, id journal.ConversationID, all []journal.Step) (items []Item) {
	if len(all) == 0 {
		return nil
	}
	spent := budget.OfTurns(tx, id, slices.MinFunc(all, func(a, b journal.Step) int { return cmp.Compare(a.Turn, b.Turn) }).Turn)
	for _, step := range all {
		if len(step.Calls) > 0 {
			items = append(items, calls(step, tx.ToolResults(id, step, excerpt))...)
		} else if total := spent[step.Turn]; total.Calls > 0 {
			items = append(items, Item{ID: fmt.Sprint("step", step.ID), At: step.At, Receipt: &Receipt{total, step.At.Sub(step.TurnAt)}})
		}
	}
	return items
}

func calls(step journal.Step, results []journal.ToolResult) (items []Item) {
	began := step.At
	for i, asked := range step.Calls {
		c := &Call{Tool: asked.Tool, Gist: gist(asked.Args), Args: indented(asked.Args)}
		if i < len(results) {
			c.Result, c.Took, began = results[i], results[i].At.Sub(began), results[i].At
		}
		items = append(items, Item{ID: fmt.Sprint("step", step.ID, "-", i), At: step.At, Call: c})
	}
	items[0].Call.USD = step.USD
	return items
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
