package page

import (
	"embed"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// Assets are the styles, scripts and images, under assets/.
//
//go:embed assets
var Assets embed.FS

//go:embed icons.svg
var icons string

func (v *View) ticketURL(n forum.Number) string { return v.Root + "/tickets/" + decimal(n) }

func (v *View) threadURL(id journal.ConversationID) string { return v.Root + "/threads/" + decimal(id) }

func (v *View) boardURL(only journal.MindsetID) string {
	return v.Root + "/board?mindset=" + query(only)
}

func query[S ~string](value S) string { return url.QueryEscape(string(value)) }

func onTheWeb(link string) bool {
	return strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")
}

// later draws when the page is written, so that the journal is not held meanwhile. It must not use the transaction.
func later(draw func() g.Node) g.Node {
	return g.NodeFunc(func(w io.Writer) error { return draw().Render(w) })
}

// Markdown renders text from a person or a model. Links to the board are made
// to stay on it, under whatever name and port the browser knows it by.
func (v *View) Markdown(text string) g.Node {
	return later(func() g.Node {
		return g.Raw(strings.ReplaceAll(markdown.HTML(text), `<a href="`+v.Origin+"/", `<a href="`+v.Root+"/"))
	})
}

// plain is the start of a markdown text as one line, without its markup.
func plain(text string, limit int) g.Node {
	return later(func() g.Node {
		return g.Text(clip.Line(strings.Join(markdown.Split(clip.Middle(text, 8*limit), markdown.Plain, 16*limit), " "), limit))
	})
}

func (v *View) date(t time.Time) string {
	return t.In(v.now.Location()).Format("Mon 2 Jan 2006, 15:04 MST")
}

// shortTime is a time in short.
func (v *View) shortTime(t time.Time) g.Node {
	t, layout := t.In(v.now.Location()), "15:04"
	switch {
	case t.Year() != v.now.Year():
		layout = "2 Jan 2006"
	case t.YearDay() != v.now.YearDay():
		layout = "2 Jan"
	}
	return h.Time(h.Title(v.date(t)), g.Text(t.Format(layout)))
}

func took(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func decimal[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }
func comma(n int) string                  { return humanize.Comma(int64(n)) }
func dollars(usd float64) string          { return budget.Dollars.Format(usd) }
func capitalised(word string) string      { return strings.ToUpper(word[:1]) + word[1:] }
func slug(status chat.Status) string      { return strings.ReplaceAll(string(status), " ", "-") }

// when is a text that is there only if a condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// live marks an element that the page's script keeps up to date. It must have an ID.
func live() g.Node { return g.Attr("data-live") }

func named(label string) g.Node { return g.Attr("aria-label", label) }
func decorative() g.Node        { return g.Attr("aria-hidden", "true") }
func current(is bool) g.Node    { return g.If(is, g.Attr("aria-current", "page")) }
func postTo(url string) g.Node  { return g.Group{h.Method("post"), h.Action(url)} }

func link(url, text string) g.Node { return h.A(h.Href(url), g.Text(text)) }
func more(url, text string) g.Node { return h.A(h.Class("more"), h.Href(url), g.Text(text)) }
func code(text string) g.Node      { return h.Code(g.Text(text)) }
func kbd(key string) g.Node        { return h.Kbd(g.Text(key)) }
func span(text string) g.Node      { return h.Span(g.Text(text)) }
func bold(text string) g.Node      { return h.B(g.Text(text)) }
func heading(text string) g.Node   { return h.H2(g.Text(text)) }

func dim(content ...g.Node) g.Node    { return h.Span(h.Class("dim"), g.Group(content)) }
func remark(content ...g.Node) g.Node { return h.P(h.Class("dim"), g.Group(content)) }
func chip(content ...g.Node) g.Node   { return h.Span(h.Class("chip"), g.Group(content)) }

func sheet(content ...g.Node) g.Node {
	return h.Div(h.ID("sheet"), h.Class("sheet"), h.TabIndex("0"), live(), g.Group(content))
}

func rows(each ...g.Node) g.Node      { return h.Ul(h.Class("rows"), g.Group(each)) }
func tiles(each ...g.Node) g.Node     { return h.Dl(h.Class("tiles"), g.Group(each)) }
func tally(what string, n int) g.Node { return fact(what, g.Text(comma(n))) }

// blank stands in for content that there is none of.
func blank(title string, advice ...g.Node) g.Node {
	return h.Div(h.Class("blank"), h.H1(g.Text(title)), h.P(advice...))
}

// fact is one entry of a description list.
func fact(term string, description ...g.Node) g.Node {
	return h.Div(h.Dt(g.Text(term)), h.Dd(description...))
}

// formProblem is where the script says why a form was refused.
func formProblem() g.Node { return h.P(h.Class("problem"), h.Role("alert")) }

func secretField(name, label string, attributes ...g.Node) g.Node {
	return h.Input(h.Type("password"), h.Name(name), h.Placeholder(label), named(label), h.AutoComplete("off"), h.Required(), g.Group(attributes))
}

func attachField() g.Node {
	return g.Group{
		h.Label(h.Class("quiet attach"), h.Title("Attach files"), icon("clip"),
			h.Input(h.Type("file"), h.Name("files"), h.Multiple(), named("Attach files"))),
		h.Output(named("Attached files")),
	}
}

func icon(name string) g.Node {
	return h.SVG(h.Class("icon"), decorative(), g.El("use", h.Href("#i-"+name)))
}

func statusIcon(status chat.Status) g.Node {
	name := slug(status)
	return h.SVG(h.Class("icon status "+name), h.Role("img"), named(string(status)), g.El("use", h.Href("#i-"+name)))
}

// emblem goes before the name of a ticket, or of a conversation that is none.
func emblem(t forum.Ticket) g.Node {
	if !t.Exists() {
		return icon("hash")
	}
	return g.Group{statusIcon(t.Status), dim(g.Text("#" + decimal(t.Number)))}
}

func avatar(m mindset) g.Node {
	return h.I(h.Class("avatar hue"+decimal(m.Hue)), h.Title(m.Name), decorative(), g.Text(m.initial()))
}

func logo(size string) g.Node {
	return h.Img(h.Src("/assets/icon.svg"), h.Alt(""), h.Width(size), h.Height(size))
}
