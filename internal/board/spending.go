package board

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"justin/internal/assistant/budget"
	"justin/internal/journal"
)

const (
	daysShown = 30
	mostDays  = 366
)

type spending struct {
	budget.Report
	Span   int
	Spans  []int
	Today  budget.Total
	Limit  budget.Limit
	Charts []chart
}

// chart stacks each day's spending. Its lengths are percentages of the plot.
type chart struct {
	Title  string
	Series []series
	Bars   []bar
	Ticks  []string // from the top down
	Dates  []string // the first, the middle and the last
}

type series struct {
	budget.Line
	Hue int
}

type bar struct {
	X, Y, Width, Height float64
	Hue                 int
	Label               string
}

func (s *site) showSpending(w http.ResponseWriter, r *http.Request) error {
	settings := s.Settings()
	days := min(cmp.Or(number[int](r.URL.Query().Get("days")), daysShown), mostDays)
	return show(s, w, r, "spending", view.spendingPage, func(tx *journal.Tx, f *frame) (spending, error) {
		page := spending{Report: budget.Recent(tx, settings.Zone, days, journal.Everyone), Span: days, Spans: []int{7, daysShown, 90},
			Limit: settings.Budget(settings.Roster.Default).Whole}
		page.Today = page.Days[days-1].Total
		p := newPlot(tx, settings.Zone, page.Report)
		byMindset := p.chart("By mindset", page.Mindsets, func(u journal.Spending) string { return string(u.Mindset) },
			func(_ int, id string) (string, int) { m := f.mindset(journal.MindsetID(id)); return m.Name, m.Hue })
		byModel := p.chart("By model", page.Models, func(u journal.Spending) string { return string(u.Model) },
			func(i int, name string) (string, int) { return name, (i + hues/2) % hues })
		page.Charts = []chart{byMindset, byModel}
		return page, nil
	})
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

func (p plot) chart(title string, lines []budget.Line, key func(journal.Spending) string, look func(i int, key string) (name string, hue int)) chart {
	c := chart{Title: title, Ticks: []string{p.tick(p.top), p.tick(p.top / 2), "0"}}
	for _, day := range []int{0, len(p.dates) / 2, len(p.dates) - 1} {
		c.Dates = append(c.Dates, p.dates[day].Format("2 Jan"))
	}
	for i, line := range lines {
		s := series{Line: line}
		s.Name, s.Hue = look(i, line.Name)
		c.Series = append(c.Series, s)
	}
	slot := 100 / float64(len(p.dates))
	for day, usage := range p.usage {
		amounts := map[string]float64{}
		for _, u := range usage {
			amounts[key(u)] += p.amount(u.Cost, u.Tokens())
		}
		y := 100.0
		for i, s := range c.Series {
			if amount := amounts[lines[i].Name]; amount > 0 {
				height := 100 * amount / p.top
				y -= height
				c.Bars = append(c.Bars, bar{X: slot * (float64(day) + 0.15), Y: y, Width: slot * 0.7, Height: height, Hue: s.Hue,
					Label: p.dates[day].Format("Mon 2 Jan") + ", " + s.Name + ": " + p.unit.Format(amount)})
			}
		}
	}
	return c
}
