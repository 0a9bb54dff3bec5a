package approvals

import (
	"fmt"
	"strings"
	"unicode"

	"justin/internal/ask"
	"justin/internal/chat"
	"justin/internal/journal"
)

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

	out := journal.Output{Conversation: a.shownIn, Key: a.key(), Extras: journal.Extras{Mention: decider, Buttons: a.buttons(q)}}
	out.Text = fmt.Sprintf("**Approval %d.** %s asks to %s:", a.id, asker, q.Action)
	ask.Show(&out, q.Detail, q.Format)
	if q.PageURL != "" {
		out.Text += "\n" + journal.Link{Label: "Open the page"}.Markdown(q.PageURL)
	}
	if q.Always != "" {
		tx.SetMark(alwaysOffers, a.key(), "offered")
		out.Text += "\n" + q.Always
	}
	if q.Awaits != nil {
		journal.SetRecord(tx, awaiting, a.key(), Awaited[any]{int64(a.id), a.conversation, a.shownIn, q.Awaits, q.Typed})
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

func (a *approval) buttons(q *Question) (buttons []chat.Button) {
	offer := func(offered bool, label string, scope verdict) {
		if offered {
			buttons = append(buttons, chat.Button{Label: label, Command: strings.TrimSpace(fmt.Sprint("approve ", a.id, " ", scope))})
		}
	}
	offer(q.Awaits == nil, "Approve once", once)
	offer(q.Awaits != nil && !q.Typed, "Grant", "")
	offer(a.covers != "", "Approve for this ticket", forTicket)
	offer(q.Always != "", "Always allow this program", always)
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
