package view

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
)

// acts offers to undo those that wait. It is on every page, as a slip may lead to another.
func (v View) acts() g.Node {
	return h.Div(h.ID("acts"), h.Role("status"), live(), g.Map(v.Acts, func(a page.Act) g.Node {
		what := "About to set #" + decimal(a.Ticket) + " to " + string(a.Status)
		if a.Reminder != 0 {
			what = "About to cancel a reminder"
		}
		return h.Form(h.ID("act-"+a.Key()), postTo(v.Root+"/acts/"+a.Key()),
			h.Div(bold(what), h.Small(g.Text(a.Title))),
			h.Button(h.Name("now"), h.Value("yes"), g.Text("Do it now")),
			h.Button(h.Class("primary"), g.If(a == v.Acts[len(v.Acts)-1], h.Data("key", "u")), g.Text("Undo")))
	}))
}
