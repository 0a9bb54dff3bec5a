package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/assistant/budget"
	"justin/internal/board/page"
	"justin/internal/chat/accounts"
	"justin/scheduler"
)

func sheet(content ...g.Node) g.Node {
	return h.Div(h.ID("sheet"), h.Class("sheet"), h.TabIndex("0"), live(), g.Group(content))
}

func rows(each ...g.Node) g.Node      { return h.Ul(h.Class("rows"), g.Group(each)) }
func tiles(each ...g.Node) g.Node     { return h.Dl(h.Class("tiles"), g.Group(each)) }
func tally(what string, n int) g.Node { return fact(what, g.Text(comma(n))) }

// RemindersPage draws a [page.Reminders].
func (v View) RemindersPage(p page.Reminders) g.Node {
	set := rows(g.Map(p.Set, v.reminderRow))
	if len(p.Set) == 0 {
		set = blank("No reminders", g.Text("Say “remind me in 80 days to renew the certificate” in any thread, and it comes back there."))
	}
	return g.Group{titleBar("Reminders"), sheet(
		set,
		g.If(p.Later > 0, remark(g.Text(comma(p.Later)+" more come later."))),
		g.If(len(p.Jobs) > 0, g.Group{heading("Jobs from justin.yaml"), rows(g.Map(p.Jobs, v.jobRow))}))}
}

func (v View) reminderRow(r page.Reminder) g.Node {
	id, cancelled := decimal(r.ID), slices.ContainsFunc(v.Acts, func(a page.Act) bool { return a.Reminder == r.ID })
	return h.Li(h.ID("reminder-"+id), g.If(cancelled, h.Class("going")),
		avatar(r.Assignee),
		h.Div(bold(plain(r.Text, 300)), h.Small(g.Text(r.When()+" · "+r.Who+", in "), link(v.Root+r.Path, r.Where)), v.ruleChips(r.Reminder)),
		// A cancelled one keeps its place for now, so that a second click lands on nothing.
		h.Form(postTo(v.Root+"/reminders/"+id+"/cancel"), h.Button(named("Cancel reminder "+id), g.If(cancelled, h.Disabled()), g.Text("Cancel"))))
}

func (v View) jobRow(r scheduler.Reminder) g.Node {
	next := "Finished"
	if !r.Next.IsZero() {
		next = r.When()
	}
	return h.Li(icon("clock"), h.Div(bold(r.Key), h.Small(g.Text(next)), v.ruleChips(r)))
}

func (v View) ruleChips(r scheduler.Reminder) g.Node {
	return h.Footer(
		g.If(r.Failures > 0, h.Span(h.Class("chip bad"), g.Text("failed runs: "+decimal(r.Failures)))),
		g.If(r.Work || r.Task.Command != "", chip(g.Text(cmp.Or(r.Task.String(), "work")))),
		g.If(r.Paused, chip(g.Text("paused"))),
		g.If(r.Rule.Repeats(), chip(g.Text(r.Rule.Words(v.Now.Location())))))
}

// SpendingPage draws a [page.Spending].
func (v View) SpendingPage(p page.Spending) g.Node {
	limits := p.Limits(v.Mindsets[0].ID) // of which only Mindset differs
	own := func(m page.Mindset) g.Node { return limitRow(m.Name, p.TodayBy[m.ID], p.Limits(m.ID).Mindset) }
	spans := g.Map([]int{7, 30, 90}, func(days int) g.Node { return tab("?days="+decimal(days), decimal(days)+" days", days == p.Span) })
	var charts g.Node = g.Map(p.Charts, chartPanel)
	if p.Total.Calls == 0 {
		charts = blank("Nothing spent", g.Text("No model has been called in these days."))
	}
	return g.Group{titleBar("Spending", tabs(spans)), sheet(
		tiles(
			fact("Today", g.Text(price(p.Today)), g.If(limits.Whole.DailyUSD != 0, h.Small(g.Text("of "+dollars(limits.Whole.DailyUSD))))),
			fact(decimal(p.Span)+" days", g.Text(price(p.Total))),
			tally("Model calls", p.Total.Calls),
			tally("Tokens", p.Total.Tokens())),
		g.If(p.Total.Unpriced > 0,
			remark(g.Text(comma(p.Total.Unpriced)+" tokens went to models without a known price, and are not in the sums of money."))),
		h.Section(h.ID("today"), h.Class("panel"), heading("Today’s limits"),
			h.Table(
				h.Tr(h.Td(), h.Th(g.Text("Spent")), h.Th(g.Text("Limit"))),
				limitRow("Everything", p.Today, limits.Whole),
				g.Map(v.Mindsets, own)),
			g.If(limits.Member.DailyUSD > 0, remark(g.Text("Each member of a team, and each trigger, may spend "+dollars(limits.Member.DailyUSD)+" a day.")))),
		charts)}
}

// price does not call free what merely has no known price.
func price(t budget.Total) string {
	if t.USD == 0 && t.Unpriced > 0 {
		return "No price"
	}
	return dollars(t.USD)
}

// limitRow adds the tokens if any had no price, as those have a limit of their own.
func limitRow(name string, spent budget.Total, limit budget.Limit) g.Node {
	most := func(unit budget.Unit, amount float64) string {
		return cmp.Or(when(amount > 0, unit.Format(amount)), "No limit")
	}
	tokens := func(text string) g.Node { return g.If(spent.Unpriced > 0, h.Div(g.Text(text))) }
	return h.Tr(h.Th(h.Scope("row"), g.Text(name)),
		h.Td(g.Text(price(spent)), tokens(budget.Tokens.Format(float64(spent.Unpriced)))),
		h.Td(g.Text(most(budget.Dollars, limit.DailyUSD)), tokens(most(budget.Tokens, float64(limit.DailyTokens)))))
}

func chartPanel(c page.Chart) g.Node {
	plot := h.SVG(g.Attr("viewBox", "0 0 100 100"), g.Attr("preserveAspectRatio", "none"),
		h.Role("img"), named("Spending each day. The table below has the sums."),
		g.El("path", g.Attr("d", "M0 0h100M0 50h100M0 100h100")),
		g.Map(c.Bars, chartBar))
	return h.Section(h.Class("panel"),
		heading(c.Title),
		h.Div(h.Class("chart"), h.Div(h.Class("ticks"), g.Map(c.Ticks, span)), plot, h.Div(h.Class("dates"), g.Map(c.Dates, span))),
		seriesTable(c.Series))
}

func chartBar(b page.Bar) g.Node {
	length := func(name string, percent float64) g.Node {
		return g.Attr(name, strconv.FormatFloat(percent, 'f', 3, 64))
	}
	return g.El("rect", h.Class("hue"+decimal(b.Hue)),
		length("x", b.X), length("y", b.Y), length("width", b.Width), length("height", b.Height),
		h.TitleEl(g.Text(b.Label)))
}

func seriesTable(all []page.Series) g.Node {
	wide := h.Class("wide")
	row := func(s page.Series) g.Node {
		return h.Tr(h.Th(h.Scope("row"), h.I(h.Class("dot hue"+decimal(s.Hue))), g.Text(s.Name)),
			h.Td(g.Text(comma(s.Calls))), h.Td(wide, g.Text(comma(s.Tokens()))), h.Td(wide, g.Text(comma(s.CacheRead))), h.Td(g.Text(price(s.Total))))
	}
	return h.Table(
		h.Tr(h.Td(), h.Th(g.Text("Calls")), h.Th(wide, g.Text("Tokens")), h.Th(wide, g.Text("From cache")), h.Th(g.Text("Cost"))),
		g.Map(all, row))
}

// MemoryPage draws a [page.Memory].
func (v View) MemoryPage(p page.Memory) g.Node {
	filters := g.Map(v.Mindsets, func(m page.Mindset) g.Node { return tab("?mindset="+query(m.ID), m.Name, m.ID == p.Only) })
	return g.Group{titleBar("Memory", tabs(tab(v.Root+"/memory", "All", p.Only == ""), filters)), sheet(
		g.If(p.Problem != "", h.P(h.Class("problem"), g.Text(p.Problem))),
		g.Map(p.Commits, v.commit),
		g.If(len(p.Commits) == 0, blank("Nothing learned yet", g.Text("What the mindsets remember is markdown in git, and each change shows here."))),
		g.If(p.More > 0, more("?mindset="+query(p.Only)+"&commits="+decimal(p.More), "Show older")))}
}

func (v View) commit(c page.Commit) g.Node {
	const unfolded = 12 // a diff of fewer lines starts open
	id, files := fmt.Sprintf("%.8s", c.ID), ""
	if len(c.Files) > 0 {
		files = c.Files[0] + when(len(c.Files) > 1, " and more") + " · "
	}
	byline := h.Small(g.Text(c.Author+" · "), v.shortTime(c.Time), g.Text(" · "+files), code(id))
	return h.Details(h.ID("commit-"+c.ID), h.Class("commit"), g.If(len(c.Lines) < unfolded, h.Open()),
		h.Summary(icon("next"), h.Div(bold(c.Subject), byline), h.Ins(g.Text("+"+decimal(c.Added))), h.Del(g.Text("−"+decimal(c.Removed)))),
		h.Div(h.Class("diff"),
			g.Map(c.Lines, diffRow),
			g.If(c.Hidden > 0, diffRow(page.DiffLine{Kind: "hunk", Text: comma(c.Hidden) + " more lines are in git"}))),
		h.Form(h.Class("undo"), postTo(v.Root+"/commits/"+c.ID+"/undo"), h.Button(g.Text("Undo this change")), formProblem()))
}

func diffRow(l page.DiffLine) g.Node { return h.Div(h.Class(l.Kind), g.Text(l.Text)) }

// HealthPage draws a [page.Health].
func (v View) HealthPage(p page.Health) g.Node {
	row := func(name string, value g.Node) g.Node { return h.Li(h.Div(g.Text(name)), dim(value)) }
	noAccounts := h.Li(h.Div(h.Class("dim"), h.P(g.Text("No chat service is connected. "), link(v.Root+"/setup", "Add Discord"))))
	models := g.Text("Every mindset has one")
	if v.NoModel {
		models = link(v.Root+"/setup", "Not set up")
	}
	return g.Group{titleBar("Health"), sheet(
		tiles(
			tally("Turns running", p.Running),
			tally("Waiting for a turn", p.Waiting),
			tally("Waiting for delivery", p.Undelivered),
			tally("Scheduled", p.Reminders)),
		heading("Accounts"),
		rows(g.Map(p.Accounts, accountRow), g.If(len(p.Accounts) == 0, noAccounts)),
		heading("This process"),
		rows(
			row("Models", models),
			row("Started", g.Text(v.date(p.Started))),
			row("Memory", g.Text(humanize.Bytes(uint64(p.MemoryBytes)))),
			row("Journal", g.Text(humanize.Bytes(uint64(p.Bytes))))),
		remark(link(v.Root+"/setup", "Set-up"), g.Text(" also checks keys, permissions, the sandbox and git.")))}
}

func accountRow(a accounts.State) g.Node {
	dot, state := "dot bad", "Trying again"
	switch {
	case a.Online:
		dot, state = "dot good", "Online"
	case a.Ended:
		state = "Stopped"
	}
	return h.Li(h.I(h.Class(dot)), h.Div(bold(a.Account.String()), g.If(a.Problem != nil, h.Small(g.Text(fmt.Sprint(a.Problem))))), dim(g.Text(state)))
}
