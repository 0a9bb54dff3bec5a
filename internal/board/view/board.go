package view

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/text/clip"
)

// BoardPage draws a [page.Board].
func (v View) BoardPage(b page.Board) g.Node {
	filters := g.Map(v.Mindsets, func(m page.Mindset) g.Node {
		return g.If(m.OnBoard(), tab(v.boardURL(m.ID), m.Name, m.ID == b.Only.ID))
	})
	return g.Group{
		titleBar("Board", h.ID("bar"), live(),
			tabs(tab(v.Root+"/board", "All", b.Only.ID == ""), filters),
			h.Button(h.Class("primary end"), h.Data("opens", "new"), named("New ticket"),
				icon("plus"), h.Span(h.Class("wide"), g.Text("New ticket")))),
		h.Div(h.ID("columns"), h.Class("columns"), live(),
			g.Map(b.Columns, func(c page.Column) g.Node { return v.statusColumn(c, b.Only) }),
			g.Iff(b.Empty, v.noTickets)),
	}
}

func (v View) noTickets() g.Node {
	return blank("No tickets yet", g.Text("Ask for something in "), link(v.threadURL(v.Home), "#justin"),
		g.Text(", or press "), kbd("C"), g.Text(" to open one yourself."))
}

func (v View) statusColumn(c page.Column, only page.Mindset) g.Node {
	older := v.boardURL(only.ID) + "&status=" + query(c.Status) + "&cards=" + decimal(c.More)
	return h.Section(h.ID("column-"+slug(c.Status)), h.Class("column"+when(c.Total == 0, " vacant")), h.Data("status", string(c.Status)),
		h.H2(statusIcon(c.Status), g.Text(capitalised(string(c.Status))), h.Em(g.Text(comma(c.Total)))),
		h.Div(h.Class("cards"), g.Map(c.Cards, v.ticketCard), g.If(c.More > 0, more(older, "Show older"))))
}

func (v View) ticketCard(c page.Card) g.Node {
	n := decimal(c.Number)
	activity := v.shortTime(c.Changed)
	if c.Working {
		activity = h.Span(h.Class("working"), g.Text("Working"))
	}
	return h.Article(h.ID("ticket-"+n), h.Class("card"), h.Draggable("true"),
		h.Header(span("#"+n), activity, h.Span(h.Class("owner"), h.Role("img"), named(c.Assignee.Name), avatar(c.Assignee))),
		h.Div(h.Class("heading"), v.statusMenu(c.Ticket), h.A(h.ID("open-"+n), h.Href(v.ticketURL(c.Number)), h.Draggable("false"), g.Text(c.Title))),
		g.If(c.Note != "" && !c.Status.Closed(), h.P(g.Text(plain(c.Note, 160)))),
		v.cardFooter(c))
}

func (v View) cardFooter(c page.Card) g.Node {
	var chips []g.Node
	if c.Paused {
		chips = append(chips, h.Span(h.Class("chip asking"), g.Text("Needs your approval")))
	}
	for _, words := range c.Planned(v.Now) {
		chips = append(chips, h.Span(h.Class("chip"+when(c.Overdue(v.Now), " asking")), g.Text(words)))
	}
	for _, t := range c.After {
		chips = append(chips, h.A(h.Class("chip"), h.Href(v.ticketURL(t.Number)), h.Title(t.Title), h.Draggable("false"), h.TabIndex("-1"),
			statusIcon(t.Status), g.Text("after #"+decimal(t.Number))))
	}
	for _, what := range c.WaitingOn {
		chips = append(chips, chip(h.Title("Waiting for "+what), icon("clock"), g.Text(clip.Line(what, 120))))
	}
	if c.Service != "" {
		chips = append(chips, chip(icon("out"), g.Text(string(c.Service))))
	}
	return g.If(len(chips) > 0, h.Footer(chips...))
}

// statusMenu is a ticket's status icon, which opens as a menu.
func (v View) statusMenu(t forum.Ticket) g.Node {
	options := g.Map(chat.Statuses, func(s chat.Status) g.Node { return h.Option(g.If(s == t.Status, h.Selected()), g.Text(string(s))) })
	return h.Form(h.ID("move-"+decimal(t.Number)+"-"+slug(t.Status)), h.Class("mover"), postTo(v.ticketURL(t.Number)+"/status"), h.Title("Change status"),
		statusIcon(t.Status),
		h.Select(h.Name("status"), named("Status of ticket "+decimal(t.Number)), options))
}
