package view

import (
	"cmp"
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// ThreadPage draws a [page.Thread].
func (v View) ThreadPage(t page.Thread) g.Node {
	return g.Group{
		v.threadBar(t),
		h.Div(h.Class("thread"),
			h.Div(h.Class("talk"), h.Div(h.Class("scroll"), v.timeline(t)), privateAnswer(), v.composer(t)),
			v.facts(t)),
	}
}

func (v View) threadBar(t page.Thread) g.Node {
	lead := icon("hash")
	if t.Ticket.Exists() {
		lead = g.Group{
			h.A(h.Class("crumb wide"), h.Href(v.boardURL(t.Assignee.ID)), avatar(t.Assignee), g.Text(t.Assignee.Name), icon("next")),
			dim(g.Text("#" + decimal(t.Ticket.Number))),
		}
	}
	out := h.A(h.Class("button end"), h.Href(t.Link), h.Rel("noreferrer"), icon("out"), span(string(t.Address.Account.Service)))
	return topBar(h.ID("bar"), live(), lead, h.H1(g.Text(v.Title)),
		g.If(t.Ticket.Exists(), v.ticketTabs(t.Ticket.Number, false)), g.If(onTheWeb(t.Link), out))
}

func (v View) timeline(t page.Thread) g.Node {
	var end g.Node
	switch {
	case !t.Latest:
		end = more(v.threadURL(t.ID), "Back to the latest")
	case t.Working:
		doing := " is working"
		if t.Queued {
			doing = " is waiting for another turn to end"
		}
		end = h.Form(h.ID("busy"), h.Class("busy"), postTo(v.threadURL(t.ID)+"/commands"),
			h.Span(h.Class("working"), g.Text(t.Assignee.Name+doing)),
			commandButton(chat.Button{Label: "Stop", Command: "stop"}))
	}
	return h.Div(h.ID("timeline"), h.Class("timeline"), h.Role("log"), live(),
		g.If(t.Earlier != 0, more("?before="+decimal(t.Earlier), "Earlier messages")),
		g.Map(t.Items, v.item),
		g.Map(t.Secrets, v.secretForm),
		end)
}

func (v View) item(i page.Item) g.Node {
	switch {
	case i.Message != nil:
		return v.message(i, i.Message)
	case i.Call != nil:
		return v.call(i, i.Call)
	case i.Cause != nil:
		return h.Details(h.ID(i.ID), h.Class("step cause"),
			h.Summary(icon("next"), span(i.Cause.Label), h.Small(v.shortTime(i.At))),
			h.Pre(g.Text(i.Cause.Text)))
	}
	r := i.Receipt
	return h.P(h.ID(i.ID), h.Class("receipt"), h.Title(r.String()),
		g.Text(took(r.Took)+" · "+when(r.USD != 0, dollars(r.USD)+" · ")+comma(r.Tokens())+" tokens"))
}

func (v View) message(i page.Item, m *page.Message) g.Node {
	portrait, text := avatar(m.Mindset), h.P(h.Class("typed"), g.Text(m.Text))
	if m.Person == "" {
		text = v.Markdown(m.Text)
	} else {
		portrait = h.I(h.Class("avatar person"), decorative(), g.Text(fmt.Sprintf("%.1s", m.Person)))
	}
	calling := m.Mention != 0 || len(m.Buttons) > 0
	return h.Article(h.ID(i.ID), h.Class("message"+when(m.Transient, " fleeting")+when(calling, " calling")),
		portrait,
		h.Header(bold(cmp.Or(m.Person, m.Mindset.Name)), v.shortTime(i.At)),
		h.Div(h.Class("prose"),
			g.If(m.Quote != "", h.BlockQuote(g.Text(clip.Line(m.Quote, 400)))),
			text,
			v.attachments(m)))
}

// attachments are what a message has below its text.
func (v View) attachments(m *page.Message) (all g.Group) {
	all = append(all, g.Map(m.Links, func(l journal.Link) g.Node { return h.A(h.Class("chip"), h.Href(v.threadURL(l.To)), g.Text(l.Label)) }))
	for i, file := range m.Uploads {
		all = append(all, h.A(h.Class("chip"), h.Href(v.Root+"/uploads/"+decimal(m.Input)+"/"+decimal(i)), icon("clip"), g.Text(file.Name)))
	}
	if m.File != nil {
		all = append(all, g.If(len(m.Buttons) > 0, h.Pre(g.Text(string(m.File.Data)))), // a question that is too long for its text
			h.A(h.Class("chip"), h.Href(v.Root+"/files/"+decimal(m.ID)), g.Attr("download"), icon("clip"), g.Text(m.File.Name)))
	}
	if m.Failure != "" {
		all = append(all, h.P(h.Class("problem"), g.Text("Not delivered to its service: "+m.Failure)))
	}
	if len(m.Buttons) > 0 {
		all = append(all, h.Form(h.Class("buttons"), postTo(v.threadURL(m.Conversation)+"/commands"), g.Map(m.Buttons, commandButton)))
	}
	return all
}

func commandButton(b chat.Button) g.Node {
	return h.Button(h.Name("line"), h.Value(b.Command), g.If(b.Danger, h.Class("danger")), g.Text(b.Label))
}

func (v View) call(i page.Item, c *page.Call) g.Node {
	r, state := c.Result, "waiting"
	var output g.Node
	if r.ID != 0 {
		state = took(c.Took)
		output = h.Pre(g.Text(r.Text), g.If(r.Cut, g.Group{g.Text("… "), link(v.Root+"/results/"+decimal(r.ID), "Show all")}))
	}
	state = when(r.Failed, c.Failure()+" · ") + state + when(c.USD != 0, " · "+dollars(c.USD))
	return h.Details(h.ID(i.ID), h.Class("step call"+when(r.Failed && c.Failure() == "failed", " failed")),
		h.Summary(icon("next"), bold(c.Tool), span(c.Gist), h.Small(g.Text(state))),
		h.Pre(g.Text(c.Args)),
		output)
}

// privateAnswer is where the script puts what a command says to this page alone.
func privateAnswer() g.Node {
	dismiss := h.Button(h.Class("quiet"), g.Attr("data-dismisses"), named("Dismiss"), h.Title("Dismiss (Esc)"), icon("close"))
	return h.Aside(h.ID("answer"), h.Class("answer"), h.Role("status"),
		h.Header(g.Text("Only you can see this"), dismiss),
		h.Div(h.Class("prose")))
}

func (v View) composer(t page.Thread) g.Node {
	invitation := g.Group{h.Placeholder("Tell justin what you need, or type / for commands"), h.AutoFocus()}
	if t.Ticket.Exists() {
		invitation = g.Group{h.Placeholder("Reply, or type / for commands")}
	}
	return h.Form(h.ID("composer"), h.Class("composer"), postTo(v.threadURL(t.ID)+"/messages"), h.EncType("multipart/form-data"),
		h.Div(h.Class("commands"), g.Attr("hidden"), g.Map(t.Commands, suggestion)),
		h.Textarea(h.Name("text"), h.Rows("1"), named("Message"), invitation),
		formProblem(),
		h.Footer(attachField(), h.Button(h.Class("primary send"), named("Send"), h.Title("Send (Enter)"), icon("send"))))
}

func suggestion(c chat.CommandSpec) g.Node {
	args := g.Map(c.Args, func(a chat.Arg) g.Node { return g.Group{g.Text(" "), h.I(g.Text(a.Name))} })
	return h.Button(h.Type("button"), h.Value("/"+c.Name+" "), bold("/"+c.Name), args, span(c.Help))
}

// facts are beside a ticket's thread. Those that are "wide" are left out on a narrow screen.
func (v View) facts(t page.Thread) g.Node {
	k := t.Ticket
	if !k.Exists() {
		return nil
	}
	return h.Aside(h.ID("facts"), h.Class("facts"), named("Ticket"), live(), h.Dl(
		fact("Status", h.Class("state"), v.statusMenu(k.Ticket), g.Text(capitalised(string(k.Status)))),
		fact("Mindset", avatar(t.Assignee), g.Text(t.Assignee.Name)),
		v.planFact(k.Ticket),
		factList("wide", "Asked by", h.Dd(g.Text(t.Asker))),
		g.If(t.From.ID != 0, factList("wide", "From", h.Dd(h.A(h.Href(v.threadURL(t.From.ID)), icon("hash"), g.Text(t.From.Name))))),
		factList("wide", "Opened", h.Dd(v.shortTime(k.Created))),
		g.If(t.Spent.Calls > 0, fact("Spent", h.Title(t.Spent.String()), g.Text(cost(t.Spent)))),
		factList("list", "Comes after", g.Map(k.After, v.related)...),
		factList("list", "Has opened", g.Map(t.Opened, v.related)...),
		factList("list", "Waiting for", g.Map(k.WaitingOn, func(what string) g.Node { return h.Dd(g.Text(what)) })...),
		g.If(k.Note != "", factList("list wide", "Note", h.Dd(h.Class("prose"), v.Markdown(k.Note)))),
		factList("list wide", "Files", g.Map(t.Files, func(f forum.File) g.Node { return h.Dd(h.A(h.Href(v.handedURL(k.Number, f)), code(string(f)))) })...)))
}

// factList is a term with its descriptions, or nothing if it has none.
func factList(class, term string, descriptions ...g.Node) g.Node {
	return g.If(len(descriptions) > 0, h.Div(h.Class(class), h.Dt(g.Text(term)), g.Group(descriptions)))
}

func (v View) related(t forum.Ticket) g.Node {
	return h.Dd(h.A(h.Href(v.ticketURL(t.Number)), statusIcon(t.Status), dim(g.Text("#"+decimal(t.Number))), g.Text(t.Title)))
}

func cost(t budget.Total) string {
	if t.USD != 0 {
		return dollars(t.USD)
	}
	return comma(t.Tokens()) + " tokens"
}

func (v View) secretForm(w page.WantedSecret) g.Node {
	return h.Form(h.ID("secret-"+decimal(w.Number)), h.Class("panel secret"), postTo(v.Root+"/secrets/"+decimal(w.Number)),
		h.Div(h.Class("field"), secretField("value", w.What.What), h.Button(h.Class("primary"), g.Text("Grant"))),
		formProblem(),
		remark(g.Text("It is kept in "), code(".env"), g.Text(" as "), code(w.What.Variable()), g.Text(" for "+w.What.Mindset+", and stays out of the conversation.")))
}
