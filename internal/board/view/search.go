package view

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
)

// SearchPage draws a [page.Search].
func (v View) SearchPage(p page.Search) g.Node {
	found := rows(g.Map(p.Results, v.result))
	if len(p.Results) == 0 {
		found = remark(g.Text(when(p.Query != "", "Nothing was found. Other words may find it.")))
	}
	return g.Group{titleBar("Search"), h.Div(h.Class("sheet results"),
		h.Form(h.Class("field"), h.Role("search"), h.Action(v.Root+"/search"),
			h.Input(h.Type("search"), h.Name("q"), h.Value(p.Query), named("Search"), h.Placeholder("Tickets, conversations and memory"), h.AutoFocus()),
			h.Button(h.Class("primary"), g.Text("Search"))),
		found)}
}

func (v View) result(r page.Result) g.Node {
	lead, title := icon("hash"), r.Title
	if r.Ticket.Exists() {
		lead, title = statusIcon(r.Ticket.Status), "#"+decimal(r.Ticket.Number)+" "+title
	} else if r.File != "" {
		lead = icon("book")
	}
	return h.Li(lead, h.Div(
		h.A(h.Href(v.Root+r.Path), bold(title)),
		h.P(g.Text(r.Text)),
		h.Small(g.Text(r.Assignee.Name), g.If(!r.Said.IsZero(), g.Group{g.Text(" · "), v.shortTime(r.Said)}))))
}
