package page

import (
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/feature/search"
	"justin/internal/journal"
)

// Search shows the hits that the owner may read, best first. A query such as "#12" also finds that ticket.
func Search(words string, hits []search.Hit) Content {
	return func(v *View, tx *journal.Tx) (g.Node, error) {
		if t := forum.Get(tx, Number[forum.Number](strings.TrimPrefix(words, "#"))); t.Exists() {
			hits = slices.Insert(hits, 0, search.Hit{Conversation: t.Conversation})
		}
		var results g.Group
		for _, hit := range hits {
			if hit.File != "" || mayRead(tx, tx.Conversation(hit.Conversation)) {
				results = append(results, v.result(tx, hit))
			}
		}
		found := rows(results)
		if len(results) == 0 {
			found = remark(g.Text(when(words != "", "Nothing was found. Other words may find it.")))
		}
		return g.Group{titleBar("Search"), h.Div(h.Class("sheet results"),
			h.Form(h.Class("field"), h.Role("search"), h.Action(v.Root+"/search"),
				h.Input(h.Type("search"), h.Name("q"), h.Value(words), named("Search"), h.Placeholder("Tickets, conversations and memory"), h.AutoFocus()),
				h.Button(h.Class("primary"), g.Text("Search"))),
			found)}, nil
	}
}

func (v *View) result(tx *journal.Tx, hit search.Hit) g.Node {
	lead, title, url, whose := icon("book"), hit.File, v.Root+"/memory", hit.Mindset
	if hit.File == "" {
		c := tx.Conversation(hit.Conversation)
		lead, title, url, whose = icon("hash"), nameOf(tx, c), v.Root+Path(tx, c.ID), c.Mindset
		if t := forum.Of(tx, c.ID); t.Exists() {
			lead, title = statusIcon(t.Status), "#"+decimal(t.Number)+" "+title
		}
	} else if hit.Mindset != "" {
		url = v.profileURL(hit.Mindset) + "?file=" + query(hit.File)
	}
	if !hit.Said.IsZero() { // the page of the thread that ends with it
		url += "?before=" + decimal(hit.Said.UnixMicro()+1)
	}
	return h.Li(lead, h.Div(
		h.A(h.Href(url), bold(title)),
		h.P(g.Text(hit.Text)),
		h.Small(g.Text(v.mindset(whose).Name), g.If(!hit.Said.IsZero(), g.Group{g.Text(" · "), v.shortTime(hit.Said)}))))
}
