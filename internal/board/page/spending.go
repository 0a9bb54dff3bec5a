package page

import (
	"cmp"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"justin/internal/assistant/budget"
	"justin/internal/journal"
)

const (
	daysShown = 30
	mostDays  = 366
)

// Spending is what some days have cost.
type Spending struct {
	budget.Report
	Span    int
	Today   budget.Total
	TodayBy map[journal.MindsetID]budget.Total
	Limits  func(journal.MindsetID) budget.Limits
	Charts  []Chart
}

// Chart stacks each day's spending. Its lengths are percentages of the plot.
type Chart struct {
	Title  string
	Series []Series
	Bars   []Bar
	Ticks  []string // from the top down
	Dates  []string // the first, the middle and the last
}

// Series is one mindset's or model's share of a chart.
type Series struct {
	budget.Line
	Hue int
}

// Bar is one day of one series.
type Bar struct {
	X, Y, Width, Height float64
	Hue                 int
	Label               string
}

// Spending reads the spending of the last so many days, or of the usual number for 0.
func (f *Frame) Spending(tx *journal.Tx, s Services, days int) Spending {
	settings, days := s.Settings(), min(cmp.Or(days, daysShown), mostDays)
	report := budget.Recent(tx, settings.Zone, days, journal.Everyone)
	p := newPlot(tx, settings.Zone, report)
	byMindset := p.chart("By mindset", report.Mindsets, func(u journal.Spending) string { return string(u.Mindset) },
		func(_ int, id string) (string, int) { m := f.mindset(journal.MindsetID(id)); return m.Name, m.Hue })
	byModel := p.chart("By model", report.Models, func(u journal.Spending) string { return string(u.Model) },
		func(i int, name string) (string, int) { return name, (i + hues/2) % hues })
	today := map[journal.MindsetID]budget.Total{}
	for _, line := range budget.Recent(tx, settings.Zone, 1, journal.Everyone).Mindsets {
		today[journal.MindsetID(line.Name)] = line.Total
	}
	return Spending{Report: report, Span: days, Today: report.Days[days-1].Total, TodayBy: today,
		Limits: settings.Budget, Charts: []Chart{byMindset, byModel}}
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

func (p plot) chart(title string, lines []budget.Line, key func(journal.Spending) string, look func(i int, key string) (name string, hue int)) Chart {
	c := Chart{Title: title, Ticks: []string{p.tick(p.top), p.tick(p.top / 2), "0"}}
	for _, day := range []int{0, len(p.dates) / 2, len(p.dates) - 1} {
		c.Dates = append(c.Dates, p.dates[day].Format("2 Jan"))
	}
	for i, line := range lines {
		s := Series{Line: line}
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
				c.Bars = append(c.Bars, Bar{X: slot * (float64(day) + 0.15), Y: y, Width: slot * 0.7, Height: height, Hue: s.Hue,
					Label: p.dates[day].Format("Mon 2 Jan") + ", " + s.Name + ": " + p.unit.Format(amount)})
			}
		}
	}
	return c
}
