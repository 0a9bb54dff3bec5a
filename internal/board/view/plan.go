package view

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
)

// planFact shows a ticket's plan, with a form whose two fields make a /ticket command.
func (v View) planFact(t forum.Ticket) g.Node {
	choice := func(field string) g.Node { return h.Option(h.Value("ticket "+field), g.Text(capitalised(field))) }
	form := h.Form(h.ID("plan"), h.Class("field"), postTo(v.threadURL(t.Conversation)+"/commands"),
		h.Select(h.Name("line"), named("What to change"), g.Map([]string{"due", "start", "priority", "title"}, choice)),
		h.Input(h.Name("line"), named("New value"), h.Placeholder("friday, later, high"), h.AutoComplete("off"), h.Required()),
		h.Button(g.Text("Set")))
	return factList("list", "Plan", g.Map(t.Planned(v.Now), func(words string) g.Node { return h.Dd(g.Text(capitalised(words))) }), h.Dd(form))
}
