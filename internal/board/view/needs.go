package view

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
	"justin/internal/chat"
)

// needsEntry leads to the needs. The script reads their count, and the latest one's time, from it.
func (v View) needsEntry() g.Node {
	var badge g.Node
	if n := len(v.Needs); n > 0 {
		badge = h.Em(h.Class("badge"), h.Data("latest", decimal(v.Needs[n-1].Since.UnixMicro())), g.Text(decimal(n)))
	}
	return h.A(h.ID("needs"), h.Href(v.Root+"/needs"), h.Data("key", "n"), current(v.Section == "needs you"), icon("bell"), span("Needs you"), badge)
}

// NeedsPage draws what waits for the owner.
func (v View) NeedsPage(all []page.NeedRow) g.Node {
	later := len(v.Needs) - len(all)
	return g.Group{titleBar("Needs you", h.Button(h.ID("notify"), h.Class("end"), g.Attr("hidden"), icon("bell"), g.Text("Notify me"))), sheet(
		g.Map(all, v.need),
		g.If(len(all) == 0, blank("Nothing needs you", g.Text("Approvals, questions and stuck tickets come here. Ask for something in "),
			link(v.threadURL(v.Home), "#justin"), g.Text("."))),
		g.If(later > 0, remark(g.Text(comma(later)+" newer ones follow, as you answer these."))))}
}

func (v View) need(n page.NeedRow) g.Node {
	t, q, lead := n.Ticket, n.Question, icon("hash")
	if t.Exists() {
		lead = g.Group{statusIcon(t.Status), dim(g.Text("#" + decimal(t.Number)))}
	}
	header := h.Header(lead, h.H2(link(v.threadURL(n.Conversation), n.Name)), h.Span(h.Class("dim wide"), g.Text(n.Assignee.Name)), g.If(t.Overdue(v.Now), chip(g.Text("Overdue"))), v.shortTime(n.Since))
	if q.ID != 0 {
		return h.Article(h.ID("question-"+decimal(q.ID)), h.Class("panel need"), header,
			h.Div(h.Class("prose"), v.Markdown(q.Text), v.attachments(&page.Message{Output: q})),
			g.Map(n.Secrets, v.secretForm))
	}
	move := func(label string, to chat.Status) g.Node {
		return h.Button(h.Name("status"), h.Value(string(to)), g.Text(label))
	}
	return h.Article(h.ID("need-"+decimal(t.Number)), h.Class("panel need"), header,
		h.Div(h.Class("prose"), v.Markdown(cmp.Or(n.Reply, t.Note)), g.If(n.Reply != "" && t.Note != "" && t.Note != n.Reply, h.BlockQuote(v.Markdown(t.Note)))),
		g.If(t.Status == chat.Review && n.Answers != nil, h.Form(h.Class("buttons"), postTo(v.threadURL(t.Conversation)+"/commands"), g.Map(n.Answers, commandButton))),
		h.Form(h.ID("reply-"+decimal(t.Number)), postTo(v.threadURL(t.Conversation)+"/messages"), h.EncType("multipart/form-data"),
			h.Textarea(h.Name("text"), h.Rows("1"), h.Placeholder("Reply"), named("Reply to ticket "+decimal(t.Number))),
			formProblem(),
			h.Footer(attachField(), h.Button(h.Class("primary"), g.Text("Send")))),
		h.Form(h.Class("buttons"), postTo(v.ticketURL(t.Number)+"/status"),
			move("Mark done", chat.Done), g.If(t.Status == chat.Blocked, move("Try again", chat.Todo))))
}
