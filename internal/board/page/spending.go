package page

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/assistant/budget"
	"justin/internal/journal"
)

const (
	daysShown = 30
	mostDays  = 366
)

// Spending shows what the last days have cost, and today's against each limit.
func Spending(v *View, tx *journal.Tx) (g.Node, error) {
	days := min(cmp.Or(Number[int](v.param("days")), daysShown), mostDays)
	report, today := budget.Recent(tx, v.now.Location(), days, journal.Everyone), budget.Recent(tx, v.now.Location(), 1, journal.Everyone)
	limitsOf := v.Settings().Budget
	limits := limitsOf(v.mindsets[0].ID) // of which only Mindset differs
	spent := map[string]budget.Total{}
	for _, line := range today.Mindsets {
		spent[line.Name] = line.Total
	}
	own := func(m mindset) g.Node { return limitRow(m.Name, spent[string(m.ID)], limitsOf(m.ID).Mindset) }
	spans := g.Map([]int{7, 30, 90}, func(n int) g.Node { return tab("?days="+decimal(n), decimal(n)+" days", n == days) })
	p := newPlot(tx, v.now.Location(), report)
	charts := later(func() g.Node {
		return g.Group{
			p.chart("By mindset", report.Mindsets, func(u journal.Spending) string { return string(u.Mindset) },
				func(_ int, id string) (string, int) { m := v.mindset(journal.MindsetID(id)); return m.Name, m.Hue }),
			p.chart("By model", report.Models, func(u journal.Spending) string { return string(u.Model) },
				func(i int, name string) (string, int) { return name, (i + hues/2) % hues }),
		}
	})
	if report.Total.Calls == 0 {
		charts = blank("Nothing spent", g.Text("No model has been called in these days."))
	}
	return g.Group{titleBar("Spending", tabs(spans)), sheet(
		tiles(
			fact("Today", g.Text(price(today.Total)), g.If(limits.Whole.DailyUSD != 0, h.Small(g.Text("of "+dollars(limits.Whole.DailyUSD))))),
			fact(decimal(days)+" days", g.Text(price(report.Total))),
			tally("Model calls", report.Total.Calls),
			tally("Tokens", report.Total.Tokens())),
		g.If(report.Total.Unpriced > 0,
			remark(g.Text(comma(report.Total.Unpriced)+" tokens went to models without a known price, and are not in the sums of money."))),
		h.Section(h.ID("today"), h.Class("panel"), heading("Today’s limits"),
			h.Table(
				h.Tr(h.Td(), h.Th(g.Text("Spent")), h.Th(g.Text("Limit"))),
				limitRow("Everything", today.Total, limits.Whole),
				g.Map(v.mindsets, own)),
			g.If(limits.Member.DailyUSD > 0, remark(g.Text("Each member of a team, and each trigger, may spend "+dollars(limits.Member.DailyUSD)+" a day.")))),
		charts)}, nil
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

// plot is what the charts have in common.
type plot struct {
	dates []time.Time
	usage [][]journal.Spending // for each date
	unit  budget.Unit          // tokens, if nothing had a price
	top   float64
}

func newPlot(tx *journal.Tx, zone *time.Location, report budget.Report) plot {
	p := plot{unit: budget.Dollars}
	if report.Total.USD == 0 {
		p.unit = budget.Tokens
	}
	for _, day := range report.Days {
		date, _ := time.ParseInLocation(time.DateOnly, day.Name, zone) // the report wrote it
		p.dates, p.usage = append(p.dates, date), append(p.usage, tx.Spent(date, date.AddDate(0, 0, 1)))
		p.top = max(p.top, p.amount(day.USD, day.Tokens()))
	}
	if p.top > 0 { // up to a number whose half is round too
		step := math.Pow(10, math.Floor(math.Log10(p.top)))
		p.top = math.Ceil(p.top/step) * step
	}
	return p
}

func (p plot) amount(usd float64, tokens int) float64 {
	if p.unit == budget.Tokens {
		return float64(tokens)
	}
	return usd
}

func (p plot) tick(amount float64) string {
	if p.unit == budget.Tokens {
		return humanize.SIWithDigits(amount, 1, "")
	}
	return p.unit.Format(amount)
}

// chart stacks each day's spending, above a table of the sums. Key says which line some usage belongs to.
func (p plot) chart(title string, lines []budget.Line, key func(journal.Spending) string, look func(i int, key string) (name string, hue int)) g.Node {
	var bars, sums g.Group
	stacked, wide := make([]float64, len(p.dates)), h.Class("wide")
	for i, line := range lines {
		name, hue := look(i, line.Name)
		for day, usage := range p.usage {
			var amount float64
			for _, u := range usage {
				if key(u) == line.Name {
					amount += p.amount(u.Cost, u.Tokens())
				}
			}
			if stacked[day] += amount; amount > 0 {
				bars = append(bars, p.bar(day, stacked[day], amount, name, hue))
			}
		}
		sums = append(sums, h.Tr(h.Th(h.Scope("row"), h.I(h.Class("dot hue"+decimal(hue))), g.Text(name)),
			h.Td(g.Text(comma(line.Calls))), h.Td(wide, g.Text(comma(line.Tokens()))), h.Td(wide, g.Text(comma(line.CacheRead))), h.Td(g.Text(price(line.Total)))))
	}
	dates := g.Map([]int{0, len(p.dates) / 2, len(p.dates) - 1}, func(day int) g.Node { return span(p.dates[day].Format("2 Jan")) })
	return h.Section(h.Class("panel"),
		heading(title),
		h.Div(h.Class("chart"),
			h.Div(h.Class("ticks"), span(p.tick(p.top)), span(p.tick(p.top/2)), span("0")),
			h.SVG(g.Attr("viewBox", "0 0 100 100"), g.Attr("preserveAspectRatio", "none"),
				h.Role("img"), named("Spending each day. The table below has the sums."),
				g.El("path", g.Attr("d", "M0 0h100M0 50h100M0 100h100")),
				bars),
			h.Div(h.Class("dates"), dates)),
		h.Table(h.Tr(h.Td(), h.Th(g.Text("Calls")), h.Th(wide, g.Text("Tokens")), h.Th(wide, g.Text("From cache")), h.Th(g.Text("Cost"))), sums))
}

// bar is one line's amount on one day, with its upper edge at top.
func (p plot) bar(day int, top, amount float64, name string, hue int) g.Node {
	percent := func(name string, share float64) g.Node {
		return g.Attr(name, strconv.FormatFloat(100*share, 'f', 3, 64))
	}
	slot := 1 / float64(len(p.dates))
	return g.El("rect", h.Class("hue"+decimal(hue)),
		percent("x", slot*(float64(day)+0.15)), percent("y", 1-top/p.top), percent("width", slot*0.7), percent("height", amount/p.top),
		h.TitleEl(g.Text(p.dates[day].Format("Mon 2 Jan")+", "+name+": "+p.unit.Format(amount))))
}
