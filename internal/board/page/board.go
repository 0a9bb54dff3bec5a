package page

import (
	"cmp"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	cardsShown = 25
	mostCards  = 2000
)

// column is the latest tickets of one status.
type column struct {
	status chat.Status
	cards  g.Group
	total  int
	more   int // how many to ask for in order to see more; zero if there is no way
}

// Board shows a column for each status, of one mindset or of all.
func Board(v *View, tx *journal.Tx) (g.Node, error) {
	only := journal.MindsetID(v.param("mindset"))
	if only != "" {
		v.title, v.section = v.mindset(only).Name, "mindset/"+string(only)
	}
	columns := v.columns(tx, forum.Filter{Mindset: only})
	filters := g.Map(v.mindsets, func(m mindset) g.Node { return g.If(m.onBoard(), tab(v.boardURL(m.ID), m.Name, m.ID == only)) })
	return g.Group{
		titleBar("Board", h.ID("bar"), live(),
			tabs(tab(v.Root+"/board", "All", only == ""), filters),
			h.Button(h.Class("primary end"), h.Data("opens", "new"), named("New ticket"),
				icon("plus"), h.Span(h.Class("wide"), g.Text("New ticket")))),
		h.Div(h.ID("columns"), h.Class("columns"), live(),
			g.Map(columns, func(c column) g.Node { return v.column(c, only) }),
			g.Iff(!slices.ContainsFunc(columns, func(c column) bool { return c.total > 0 }), v.noTickets)),
	}, nil
}

// columns puts a card that is about to move at the top of its next column. One column may be asked to show more.
func (v *View) columns(tx *journal.Tx, filter forum.Filter) []column {
	columns := make([]column, len(chat.Statuses))
	for i, status := range chat.Statuses {
		col, limit, total := &columns[i], cardsShown, forum.Count(tx, status, filter)
		if string(status) == v.param("status") {
			limit = min(cmp.Or(Number[int](v.param("cards")), limit), mostCards)
		}
		col.status, col.total = status, col.total+total
		if total > limit && limit < mostCards {
			col.more = 4 * limit
		}
		for _, t := range forum.List(tx, status, filter, 0, limit) {
			c, err := Readable(tx, t.Conversation)
			if err != nil {
				continue
			}
			if to := &columns[slices.Index(chat.Statuses, v.statusOf(t))]; to == col {
				col.cards = append(col.cards, v.card(tx, t, c))
			} else {
				to.cards, to.total, col.total = slices.Insert(to.cards, 0, v.card(tx, t, c)), to.total+1, col.total-1
			}
		}
	}
	return columns
}

func (v *View) noTickets() g.Node {
	return blank("No tickets yet", g.Text("Ask for something in "), link(v.threadURL(v.home), "#justin"),
		g.Text(", or press "), kbd("C"), g.Text(" to open one yourself."))
}

func (v *View) column(c column, only journal.MindsetID) g.Node {
	older := v.boardURL(only) + "&status=" + query(c.status) + "&cards=" + decimal(c.more)
	return h.Section(h.ID("column-"+slug(c.status)), h.Class("column"+when(c.total == 0, " vacant")), h.Data("status", string(c.status)),
		h.H2(statusIcon(c.status), g.Text(capitalised(string(c.status))), h.Em(g.Text(comma(c.total)))),
		h.Div(h.Class("cards"), c.cards, g.If(c.more > 0, more(older, "Show older"))))
}

// waits returns the tickets that one comes after, and what else it waits for.
func waits(tx *journal.Tx, t forum.Ticket) (after []forum.Ticket, other []string) {
	if !t.Waiting() {
		other = forum.WaitingOn(tx, t)
	}
	return forum.Dependencies(tx, t.Number), other
}

func (v *View) card(tx *journal.Tx, t forum.Ticket, c journal.Conversation) g.Node {
	after, other := waits(tx, t)
	t.Status = v.statusOf(t)
	return later(func() g.Node { // a column may have thousands
		n, assignee, activity := decimal(t.Number), v.mindset(t.Mindset), v.shortTime(t.Changed)
		if c.Progress.Turn != 0 && !c.Progress.Paused {
			activity = h.Span(h.Class("working"), g.Text("Working"))
		}
		return h.Article(h.ID("ticket-"+n), h.Class("card"), h.Draggable("true"),
			h.Header(span("#"+n), activity, h.Span(h.Class("owner"), h.Role("img"), named(assignee.Name), avatar(assignee))),
			h.Div(h.Class("heading"), v.statusMenu(t), h.A(h.ID("open-"+n), h.Href(v.ticketURL(t.Number)), h.Draggable("false"), g.Text(t.Title))),
			g.If(t.Note != "" && !t.Status.Closed(), h.P(plain(t.Note, 160))),
			v.cardFooter(t, c, after, other))
	})
}

func (v *View) cardFooter(t forum.Ticket, c journal.Conversation, after []forum.Ticket, waitingOn []string) g.Node {
	var chips []g.Node
	if c.Progress.Paused {
		chips = append(chips, h.Span(h.Class("chip asking"), g.Text("Needs your approval")))
	}
	for _, words := range t.Planned(v.now) {
		chips = append(chips, h.Span(h.Class("chip"+when(t.Overdue(v.now), " asking")), g.Text(words)))
	}
	for _, t := range after {
		chips = append(chips, h.A(h.Class("chip"), h.Href(v.ticketURL(t.Number)), h.Title(t.Title), h.Draggable("false"), h.TabIndex("-1"),
			statusIcon(t.Status), g.Text("after #"+decimal(t.Number))))
	}
	for _, what := range waitingOn {
		chips = append(chips, chip(h.Title("Waiting for "+what), icon("clock"), g.Text(clip.Line(what, 120))))
	}
	if account := c.Address.Account; account != Account && account.Service != "" {
		chips = append(chips, chip(icon("out"), g.Text(string(account.Service))))
	}
	return g.If(len(chips) > 0, h.Footer(chips...))
}

// statusMenu is a ticket's status icon, which opens as a menu.
func (v *View) statusMenu(t forum.Ticket) g.Node {
	options := g.Map(chat.Statuses, func(s chat.Status) g.Node { return h.Option(g.If(s == t.Status, h.Selected()), g.Text(string(s))) })
	return h.Form(h.ID("move-"+decimal(t.Number)+"-"+slug(t.Status)), h.Class("mover"), postTo(v.ticketURL(t.Number)+"/status"), h.Title("Change status"),
		statusIcon(t.Status),
		h.Select(h.Name("status"), named("Status of ticket "+decimal(t.Number)), options))
}
