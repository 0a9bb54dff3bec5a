package page

import (
	"cmp"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/consent"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
)

const needsShown = 50

// need is a question with buttons, or else a ticket, that waits for the owner.
type need struct {
	conversation journal.ConversationID
	since        time.Time
	question     journal.Output
}

// findNeeds lists them oldest first. A ticket with a question in its thread waits for that alone.
func (v *View) findNeeds(tx *journal.Tx) (needs []need) {
	asking := map[journal.ConversationID]bool{}
	for _, id := range slices.Concat(approvals.Undecided(tx), consent.Undecided(tx)) {
		if q := tx.Output(id); mayRead(tx, tx.Conversation(q.Conversation)) {
			asking[q.Conversation] = true
			needs = append(needs, need{q.Conversation, q.At, q})
		}
	}
	for _, t := range forum.NeedOwner(tx) {
		if !asking[t.Conversation] && !v.statusOf(t).Closed() {
			needs = append(needs, need{conversation: t.Conversation, since: t.Changed})
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return a.since.Compare(b.since) })
	return needs
}

// needsEntry leads to the needs. The script reads their count, and the latest one's time, from it.
func (v *View) needsEntry() g.Node {
	var badge g.Node
	if n := len(v.needs); n > 0 {
		badge = h.Em(h.Class("badge"), h.Data("latest", decimal(v.needs[n-1].since.UnixMicro())), g.Text(decimal(n)))
	}
	return h.A(h.ID("needs"), h.Href(v.Root+"/needs"), h.Data("key", "n"), current(v.section == "needs you"), icon("bell"), span("Needs you"), badge)
}

// Needs shows the oldest of what waits for the owner, with all that it takes to answer it.
func Needs(v *View, tx *journal.Tx) (g.Node, error) {
	shown := v.needs[:min(len(v.needs), needsShown)]
	newer := len(v.needs) - len(shown)
	return g.Group{titleBar("Needs you", h.Button(h.ID("notify"), h.Class("end"), g.Attr("hidden"), icon("bell"), g.Text("Notify me"))), sheet(
		g.Map(shown, func(n need) g.Node { return v.need(tx, n) }),
		g.If(len(shown) == 0, blank("Nothing needs you", g.Text("Approvals, questions and stuck tickets come here. Ask for something in "),
			link(v.threadURL(v.home), "#justin"), g.Text("."))),
		g.If(newer > 0, remark(g.Text(comma(newer)+" newer ones follow, as you answer these."))))}, nil
}

func (v *View) need(tx *journal.Tx, n need) g.Node {
	c, t, q := tx.Conversation(n.conversation), forum.Of(tx, n.conversation), n.question
	if c.Recipient != 0 { // notices are shown, and answered, in #justin
		c, q.Conversation = tx.Conversation(v.home), v.home
	}
	header := h.Header(emblem(t), h.H2(link(v.threadURL(c.ID), nameOf(tx, c))), h.Span(h.Class("dim wide"), g.Text(v.mindset(c.Mindset).Name)),
		g.If(t.Overdue(v.now), chip(g.Text("Overdue"))), v.shortTime(n.since))
	if q.ID != 0 {
		return h.Article(h.ID("question-"+decimal(q.ID)), h.Class("panel need"), header,
			h.Div(h.Class("prose"), v.Markdown(q.Text), v.attachments(q)),
			v.secretForms(tx, func(w WantedSecret) bool { return w.ShownIn == n.conversation && w.Key() == q.Key }))
	}
	reply, answers := forum.LastReply(tx, t.Number), forum.Answers(tx, t)
	move := func(label string, to chat.Status) g.Node {
		return h.Button(h.Name("status"), h.Value(string(to)), g.Text(label))
	}
	return h.Article(h.ID("need-"+decimal(t.Number)), h.Class("panel need"), header,
		h.Div(h.Class("prose"), v.Markdown(cmp.Or(reply, t.Note)), g.If(reply != "" && t.Note != "" && t.Note != reply, h.BlockQuote(v.Markdown(t.Note)))),
		g.If(t.Status == chat.Review && answers != nil, v.buttons(t.Conversation, answers)),
		h.Form(h.ID("reply-"+decimal(t.Number)), postTo(v.threadURL(t.Conversation)+"/messages"), h.EncType("multipart/form-data"),
			h.Textarea(h.Name("text"), h.Rows("1"), h.Placeholder("Reply"), named("Reply to ticket "+decimal(t.Number))),
			formProblem(),
			h.Footer(attachField(), h.Button(h.Class("primary"), g.Text("Send")))),
		h.Form(h.Class("buttons"), postTo(v.ticketURL(t.Number)+"/status"),
			move("Mark done", chat.Done), g.If(t.Status == chat.Blocked, move("Try again", chat.Todo))))
}
