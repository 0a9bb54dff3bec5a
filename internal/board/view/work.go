package view

import (
	"mime"
	"path"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/board/page"
)

// ticketTabs lead from a ticket's thread to its work, and back.
func (v View) ticketTabs(n forum.Number, work bool) g.Node {
	return h.Div(h.Class("tabs views"), tab(v.ticketURL(n), "Thread", !work), tab(v.ticketURL(n)+"/work", "Work", work))
}

func (v View) handedURL(n forum.Number, f forum.File) string {
	return v.ticketURL(n) + "/files?path=" + query(f)
}

// WorkPage draws a [page.Work].
func (v View) WorkPage(w page.Work) g.Node {
	n := w.Ticket.Number
	section := func(title string, there bool, content ...g.Node) g.Node {
		return g.If(there, g.Group{heading(title), g.Group(content)})
	}
	branch := forum.Work{Repo: w.Repo, Branch: w.Branch, Dir: w.Dir, Landed: w.Landed, Diffstat: w.Diffstat}.Evidence()
	return g.Group{topBar(dim(g.Text("#"+decimal(n))), h.H1(g.Text(v.Title)), v.ticketTabs(n, true)), sheet(
		heading("The request"+when(w.USD != 0, ", "+dollars(w.USD)+" in all")),
		h.Div(h.Class("panel tree"), v.parts(w.Parts, n)),
		section("Proof", w.Proof != "", h.Pre(h.Class("panel evidence"+when(w.Failed, " failed")), g.Text(strings.TrimSpace(w.Proof)))),
		section("Changes", branch != "", h.Pre(h.Class("panel evidence"), g.Text(branch)),
			g.If(len(w.Diff.Lines) > 0, h.Div(h.Class("commit diff"), g.Map(w.Diff.Lines, diffRow))),
			g.If(w.Diff.Hidden > 0, remark(g.Text(comma(w.Diff.Hidden)+" more lines are in the branch.")))),
		section("Files", len(w.Files) > 0, h.Ul(h.Class("rows files"), g.Map(w.Files, func(f forum.File) g.Node {
			name, url := path.Base(string(f)), v.handedURL(n, f)
			picture := strings.HasPrefix(mime.TypeByExtension(path.Ext(name)), "image/") && !strings.EqualFold(path.Ext(name), ".svg")
			return h.Li(h.Div(h.A(h.Href(url), g.If(picture, h.Img(h.Src(url), h.Alt(""), h.Loading("lazy"))), bold(name)), h.Small(g.Text(string(f)))))
		}))))}
}

func (v View) parts(all []page.Part, shown forum.Number) g.Node {
	return g.If(len(all) > 0, h.Ul(g.Map(all, func(p page.Part) g.Node {
		lead, url := icon("hash"), v.threadURL(p.ID)
		if t := p.Ticket; t.Exists() {
			lead, url = g.Group{statusIcon(t.Status), dim(g.Text("#" + decimal(t.Number)))}, v.ticketURL(t.Number)+"/work"
		}
		return h.Li(h.A(h.Href(url), current(p.Ticket.Number == shown), lead, bold(p.Name), h.Span(h.Class("dim wide"), g.Text(p.Assignee.Name)),
			h.Small(h.Title(p.Spent.String()), g.Text(cost(p.Spent)))), v.parts(p.Parts, shown))
	})))
}
