package forum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	// Recent is how long a closed ticket stays in lists.
	Recent = 7 * 24 * time.Hour
	// columnLimit is how many tickets of one status a page of the overview lists.
	columnLimit = 25
)

// Overview lists the open tickets and the week's closed ones, as markdown. Each
// page, from 1, has some of every status; pages is how many it takes for all.
func (v Viewer) Overview(tx *journal.Tx, page int) (_ string, pages int) {
	text, pages := v.overview(tx, page, nil)
	return cmp.Or(text, "The board is empty."), pages
}

// overview leaves out the tickets that have been listed already, by their conversations.
func (v Viewer) overview(tx *journal.Tx, page int, listed map[journal.ConversationID]bool) (_ string, pages int) {
	var text strings.Builder
	for _, status := range chat.Statuses {
		filter, skip := Filter{Viewer: v, ClosedWithin: Recent}, (page-1)*columnLimit
		column, total := List(tx, status, filter, skip, columnLimit), Count(tx, status, filter)
		pages = max(pages, (total+columnLimit-1)/columnLimit)
		older := total - skip - len(column)
		if column = slices.DeleteFunc(column, func(t Ticket) bool { return listed[t.Conversation] }); len(column) == 0 {
			continue
		}
		fmt.Fprintf(&text, "\n**%s** (%d)\n", status, total)
		for _, t := range column {
			fmt.Fprintf(&text, "- %s, %s, %s%s", v.Title(tx, t), t.Mindset, age(tx, t.Changed), v.PlanSuffix(tx, t)+WaitingSuffix(tx, t))
			if t.Note != "" {
				text.WriteString(": " + clip.Line(t.Note, 160))
			}
			text.WriteByte('\n')
		}
		if older > 0 {
			fmt.Fprintf(&text, "- and %d older\n", older)
		}
	}
	return strings.TrimSpace(text.String()), pages
}

// Digest is the overview, after the tickets that need the owner: oldest first, each with its whole question.
func (v Viewer) Digest(tx *journal.Tx) (text string) {
	needs := slices.DeleteFunc(NeedOwner(tx), func(t Ticket) bool { return v.Hides(tx, t.Conversation) })
	listed := map[journal.ConversationID]bool{}
	for _, need := range needs[:min(len(needs), columnLimit)] {
		t := Of(tx, need.Conversation)
		listed[t.Conversation] = true
		text += fmt.Sprintf("**Needs you:** %s, %s %s%s%s\n\n", v.Title(tx, t), t.Status, age(tx, t.Changed), v.PlanSuffix(tx, t), question(tx, t))
	}
	overview, _ := v.overview(tx, 1, listed)
	return strings.TrimSpace(text + overview)
}

// question quotes what a ticket wants of its person, which may be in its note or in its last reply.
func question(tx *journal.Tx, t Ticket) string {
	text := strings.TrimSpace(strings.Join(slices.Compact([]string{t.Note, LastReply(tx, t.Number)}), "\n"))
	if text == "" || t.Status != chat.Review && t.Status != chat.Blocked || tx.Busy(t.Conversation) {
		return ""
	}
	return strings.ReplaceAll("\n"+text, "\n", "\n> ")
}

// URL returns the link to another ticket, or "" if it is out of view or involves a separate agent, which a reader may not know of.
func (v Viewer) URL(tx *journal.Tx, n Number, separate []journal.MindsetID) string {
	v.Withheld = separate
	if t, err := v.Get(tx, n); err == nil && t.Conversation != v.Here && !tx.Conversation(t.Conversation).Gone {
		return v.url(tx, t)
	}
	return ""
}

// Describe gives all that is known of a ticket.
func (v Viewer) Describe(tx *journal.Tx, t Ticket) string {
	return fmt.Sprintf("%s\nAsked by %s %s, last changed %s%s. %s\nBrief: %s", outcome(tx, t), tx.Person(t.Person).Name,
		age(tx, t.Created), age(tx, t.Changed), v.PlanSuffix(tx, t), v.url(tx, t), clip.Middle(Brief(tx, t.Number), replyLimit))
}

// Title names a ticket in markdown, with a link if it has one.
func (v Viewer) Title(tx *journal.Tx, t Ticket) string { return t.link().Markdown(v.url(tx, t)) }

func (v Viewer) url(tx *journal.Tx, t Ticket) string {
	if v.Link == nil {
		return ""
	}
	return v.Link(tx.Conversation(t.Conversation).Address)
}

func age(tx *journal.Tx, t time.Time) string { return humanize.RelTime(t, tx.Now(), "ago", "from now") }

// outcome says where a ticket stands and what came of it.
func outcome(tx *journal.Tx, t Ticket) string {
	text := fmt.Sprintf("%s: %s%s", t, t.Status, WaitingSuffix(tx, t))
	if t.overridden.Equal(t.Changed) && t.Status != chat.Todo {
		text += " (set by a person or another mindset)"
	}
	if t.Note != "" {
		text += "\nNote: " + t.Note
	}
	if reply := LastReply(tx, t.Number); reply != "" && reply != t.Note {
		text += "\nLast reply: " + reply
	}
	return text + strings.TrimSuffix("\n"+t.Work(tx).Evidence(), "\n") + listFiles(Files(tx, t.Number))
}

// WaitingOn lists what a ticket is waiting for.
func WaitingOn(tx *journal.Tx, t Ticket) (what []string) {
	var others []Ticket
	switch {
	case t.Filed():
		what, others = []string{"its start"}, Dependencies(tx, t.Number)
	case t.Waiting():
		others = Dependencies(tx, t.Number)
	case t.Status == chat.InProgress:
		what, others = tx.Expected(t.Conversation), OpenedBy(tx, t.Conversation)
	}
	for _, other := range others {
		if !other.Status.Closed() {
			what = append(what, fmt.Sprint("ticket ", other.Number))
		}
	}
	return what
}

// WaitingSuffix is [WaitingOn] as the end of a sentence.
func WaitingSuffix(tx *journal.Tx, t Ticket) string {
	if what := WaitingOn(tx, t); len(what) > 0 {
		return ", waiting for " + strings.Join(what, ", ")
	}
	return ""
}

func listFiles(files []File) (text string) {
	for _, f := range files {
		text += "\nFile: " + string(f)
	}
	return text
}

// Goal returns what a summary of the conversation must keep word for word.
func Goal(tx *journal.Tx, id journal.ConversationID) string {
	t := Of(tx, id)
	if !t.Exists() {
		return ""
	}
	return fmt.Sprintf("This is ticket %d: %s\n\n%s%s", t.Number, t.Title, Brief(tx, t.Number), listFiles(Files(tx, t.Number))+t.Work(tx).Location())
}
