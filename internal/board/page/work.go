package page

import (
	"cmp"
	"path"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/journal"
)

// ticketTabs lead from a ticket's thread to its work, and back.
func (v *View) ticketTabs(n forum.Number, work bool) g.Node {
	return h.Div(h.Class("tabs views"), tab(v.ticketURL(n), "Thread", !work), tab(v.ticketURL(n)+"/work", "Work", work))
}

func (v *View) handedURL(n forum.Number, f forum.File) string {
	return v.ticketURL(n) + "/files?path=" + query(f)
}

// Work shows what has come of a ticket, and of the request that it is part of.
func Work(v *View, tx *journal.Tx) (g.Node, error) {
	t := forum.Get(tx, Number[forum.Number](v.Request.PathValue("ticket")))
	if _, err := Readable(tx, t.Conversation); err != nil {
		return nil, err
	}
	v.title, v.section = t.Title, "mindset/"+string(t.Mindset)
	n, w, files := t.Number, t.Work(tx), forum.Files(tx, t.Number)
	changes := readDiff(v.Secrets.Redact(tx.Mark(forum.Diffs, decimal(n))))
	tree, usd := v.requestTree(tx, t)
	section := func(title string, there bool, content ...g.Node) g.Node {
		return g.If(there, g.Group{heading(title), g.Group(content)})
	}
	branch := forum.Work{Repo: w.Repo, Branch: w.Branch, Dir: w.Dir, Landed: w.Landed, Diffstat: w.Diffstat}.Evidence()
	return g.Group{topBar(dim(g.Text("#"+decimal(n))), h.H1(g.Text(v.title)), v.ticketTabs(n, true)), sheet(
		heading("The request"+when(usd != 0, ", "+dollars(usd)+" in all")),
		h.Div(h.Class("panel tree"), tree),
		section("Proof", w.Proof != "", h.Pre(h.Class("panel evidence"+when(w.Failed, " failed")), g.Text(strings.TrimSpace(w.Proof)))),
		section("Changes", branch != "", h.Pre(h.Class("panel evidence"), g.Text(branch)),
			g.If(len(changes.lines) > 0, h.Div(h.Class("commit diff"), g.Map(changes.lines, diffRow))),
			g.If(changes.hidden > 0, remark(g.Text(comma(changes.hidden)+" more lines are in the branch.")))),
		section("Files", len(files) > 0, h.Ul(h.Class("rows files"), g.Map(files, func(f forum.File) g.Node {
			name, url := path.Base(string(f)), v.handedURL(n, f)
			picture := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
			return h.Li(h.Div(h.A(h.Href(url), g.If(picture, h.Img(h.Src(url), h.Alt(""), h.Loading("lazy"))), bold(name)), h.Small(g.Text(string(f)))))
		}))))}, nil
}

// requestTree shows the tickets of a ticket's request, below the conversation in which that was made, and sums their cost.
func (v *View) requestTree(tx *journal.Tx, shown forum.Ticket) (tree g.Node, usd float64) {
	row := func(c journal.Conversation, t forum.Ticket, spent budget.Total, below g.Node) g.Node {
		usd += spent.USD
		url := cmp.Or(when(t.Exists(), v.ticketURL(t.Number)+"/work"), v.threadURL(c.ID))
		return h.Li(h.A(h.Href(url), current(t.Number == shown.Number), emblem(t), bold(nameOf(tx, c)),
			h.Span(h.Class("dim wide"), g.Text(v.mindset(c.Mindset).Name)), h.Small(h.Title(spent.String()), g.Text(cost(spent)))), below)
	}
	var list func(newestFirst []forum.Ticket) g.Node
	list = func(newestFirst []forum.Ticket) g.Node {
		var rows g.Group
		for _, t := range slices.Backward(newestFirst) {
			if c, err := Readable(tx, t.Conversation); err == nil {
				rows = append(rows, row(c, t, budget.OfConversation(tx, c.ID), list(forum.OpenedBy(tx, c.ID))))
			}
		}
		return g.If(len(rows) > 0, h.Ul(rows))
	}
	top := shown
	for parent := forum.Of(tx, top.Opener); parent.Exists() && mayRead(tx, tx.Conversation(top.Opener)); parent = forum.Of(tx, top.Opener) {
		top = parent
	}
	tree = list(top.OpenedWith(tx))
	if c, err := Readable(tx, top.Opener); err == nil {
		tree = h.Ul(row(c, forum.Ticket{}, budget.OfRequest(tx, c.ID, top.Request()), tree))
	}
	return tree, usd
}
