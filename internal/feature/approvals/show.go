package approvals

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/journal"
)

// inlineLimit keeps a detail within one message, so that the buttons are never
// under just its end.
const inlineLimit = 1400

// post stores the question and shows it to whoever must decide.
func (q *Question) post(tx *journal.Tx, t journal.Turn, a approval) {
	c, decider := t.Conversation, journal.Owner
	if !q.OwnerOnly && tx.Person(t.Person).Admin() {
		decider = t.Person
	}
	asker := fmt.Sprintf("`%s`", c.Mindset)
	if decider != t.Person {
		asker += ", working for " + plainName(tx.Person(t.Person)) + ","
	}
	a.shownIn = c.ID
	if !present(tx, t, decider) {
		a.shownIn = tx.Notices(decider)
		tx.Say(journal.Output{Conversation: c.ID,
			Text: "This needs approval, so I have asked the owner. They see what I would do, and nothing else from here."})
	}
	a.insert(tx)

	out := journal.Output{Conversation: a.shownIn, Key: a.key(), Extras: journal.Extras{Mention: decider, Buttons: a.buttons()}}
	out.Text = fmt.Sprintf("**Approval %d.** %s asks to %s", a.id, asker, q.Action)
	if detail := markdown.Reveal(q.Detail); len(detail) <= inlineLimit {
		out.Text += ":\n```" + q.Format + "\n" + strings.TrimSuffix(detail, "\n") + "\n```"
	} else {
		out.File = &chat.File{Name: fmt.Sprintf("approval-%d.%s", a.id, cmp.Or(q.Format, "txt")), Data: []byte(detail)}
		out.Text += fmt.Sprintf(". It is too long for one message: read all of `%s` before you decide.", out.File.Name)
	}
	if q.PageURL != "" {
		out.Text += "\n" + journal.Link{Label: "Open the page"}.Markdown(q.PageURL)
	}
	if q.Always != "" {
		a.offerAlways(tx, &out, q.Always)
	}
	if q.Awaits != nil {
		a.await(tx, &out, q)
	}
	tx.Say(out)
}

// present reports whether a person can see what is said in a turn's conversation.
func present(tx *journal.Tx, t journal.Turn, person journal.PersonID) bool {
	c := t.Conversation
	if !c.VisibleTo(person) {
		return false
	}
	if person == t.Person {
		return true
	}
	service := c.Address.Account.Service // empty until a ticket has its post
	return c.Kind != chat.Direct && (service == "" || tx.UserOn(service, person).ID != "")
}

func (a *approval) buttons() []chat.Button {
	buttons := []chat.Button{{Label: "Approve once", Command: fmt.Sprint("approve ", a.id, " ", once)}}
	if a.covers != "" {
		buttons = append(buttons, chat.Button{Label: "Approve for this ticket", Command: fmt.Sprint("approve ", a.id, " ", forTicket)})
	}
	return append(buttons, chat.Button{Label: "Deny", Command: fmt.Sprint("deny ", a.id), Danger: true})
}

// plainName keeps a name, which its bearer chose, from being read as markup.
func plainName(p journal.Person) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune(" .'-", r) {
			return r
		}
		return -1
	}, p.Name)
}
