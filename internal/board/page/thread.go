package page

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
)

// Thread shows a conversation, or the thread of a ticket. The path names one of the two.
func Thread(commands []chat.CommandSpec) Content {
	return func(v *View, tx *journal.Tx) (g.Node, error) {
		named := forum.Get(tx, Number[forum.Number](v.Request.PathValue("ticket")))
		c, err := Readable(tx, cmp.Or(named.Conversation, Number[journal.ConversationID](v.Request.PathValue("id"))))
		if err != nil {
			return nil, err
		}
		t := forum.Of(tx, c.ID)
		v.title, v.section = nameOf(tx, c), cmp.Or(when(t.Exists(), "mindset/"+string(c.Mindset)), "thread/"+decimal(c.ID))
		return g.Group{
			v.threadBar(t, c.Address.Account.Service, when(c.Address.Account != Account, v.Accounts.Link(c.Address))),
			h.Div(h.Class("thread"),
				h.Div(h.Class("talk"), h.Div(h.Class("scroll"), v.talk(tx, c)), privateAnswer(), v.composer(c.ID, t, commands)),
				g.Iff(t.Exists(), func() g.Node { return v.facts(tx, t) })),
		}, nil
	}
}

// threadBar links to where the thread is on its own service, if that is not the board.
func (v *View) threadBar(t forum.Ticket, service chat.Service, url string) g.Node {
	lead := icon("hash")
	if m := v.mindset(t.Mindset); t.Exists() {
		lead = g.Group{
			h.A(h.Class("crumb wide"), h.Href(v.boardURL(m.ID)), avatar(m), g.Text(m.Name), icon("next")),
			dim(g.Text("#" + decimal(t.Number))),
		}
	}
	out := h.A(h.Class("button end"), h.Href(url), h.Rel("noreferrer"), icon("out"), span(string(service)))
	return topBar(h.ID("bar"), live(), lead, h.H1(g.Text(v.title)),
		g.If(t.Exists(), v.ticketTabs(t.Number, false)), g.If(onTheWeb(url), out))
}

// talk is the timeline, and below it what is going on now.
func (v *View) talk(tx *journal.Tx, c journal.Conversation) g.Node {
	before := Number[int64](v.param("before"))
	if before == 0 {
		v.reading = c.ID
	}
	var end g.Node
	switch {
	case before != 0:
		end = more(v.threadURL(c.ID), "Back to the latest")
	case tx.Busy(c.ID) && !c.Progress.Paused:
		doing := " is working"
		if v.Workload(c.ID).Queued {
			doing = " is waiting for another turn to end"
		}
		end = h.Form(h.ID("busy"), h.Class("busy"), postTo(v.threadURL(c.ID)+"/commands"),
			h.Span(h.Class("working"), g.Text(v.mindset(c.Mindset).Name+doing)),
			commandButton(chat.Button{Label: "Stop", Command: "stop"}))
	}
	return h.Div(h.ID("timeline"), h.Class("timeline"), h.Role("log"), live(),
		v.timeline(tx, c, before),
		v.secretForms(tx, func(w WantedSecret) bool { return w.Conversation == c.ID || w.ShownIn == c.ID }),
		end)
}

// privateAnswer is where the script puts what a command says to this page alone.
func privateAnswer() g.Node {
	dismiss := h.Button(h.Class("quiet"), g.Attr("data-dismisses"), named("Dismiss"), h.Title("Dismiss (Esc)"), icon("close"))
	return h.Aside(h.ID("answer"), h.Class("answer"), h.Role("status"),
		h.Header(g.Text("Only you can see this"), dismiss),
		h.Div(h.Class("prose")))
}

func (v *View) composer(id journal.ConversationID, t forum.Ticket, commands []chat.CommandSpec) g.Node {
	invitation := g.Group{h.Placeholder("Tell justin what you need, or type / for commands"), h.AutoFocus()}
	if t.Exists() {
		invitation = g.Group{h.Placeholder("Reply, or type / for commands")}
	}
	return h.Form(h.ID("composer"), h.Class("composer"), postTo(v.threadURL(id)+"/messages"), h.EncType("multipart/form-data"),
		h.Div(h.Class("commands"), g.Attr("hidden"), g.Map(commands, suggestion)),
		h.Textarea(h.Name("text"), h.Rows("1"), named("Message"), invitation),
		formProblem(),
		h.Footer(attachField(), h.Button(h.Class("primary send"), named("Send"), h.Title("Send (Enter)"), icon("send"))))
}

func suggestion(c chat.CommandSpec) g.Node {
	args := g.Map(c.Args, func(a chat.Arg) g.Node { return g.Group{g.Text(" "), h.I(g.Text(a.Name))} })
	return h.Button(h.Type("button"), h.Value("/"+c.Name+" "), bold("/"+c.Name), args, span(c.Help))
}

// facts are beside a ticket's thread. Those that are "wide" are left out on a narrow screen.
func (v *View) facts(tx *journal.Tx, t forum.Ticket) g.Node {
	assignee, spent := v.mindset(t.Mindset), budget.OfConversation(tx, t.Conversation)
	after, other := waits(tx, t)
	t.Status = v.statusOf(t)
	var from g.Node
	if opener, err := Readable(tx, t.Opener); err == nil {
		from = factList("wide", "From", h.Dd(h.A(h.Href(v.threadURL(opener.ID)), icon("hash"), g.Text(nameOf(tx, opener)))))
	}
	related := func(t forum.Ticket) g.Node {
		return h.Dd(h.A(h.Href(v.ticketURL(t.Number)), emblem(t), g.Text(t.Title)))
	}
	file := func(f forum.File) g.Node { return h.Dd(h.A(h.Href(v.handedURL(t.Number, f)), code(string(f)))) }
	return h.Aside(h.ID("facts"), h.Class("facts"), named("Ticket"), live(), h.Dl(
		fact("Status", h.Class("state"), v.statusMenu(t), g.Text(capitalised(string(t.Status)))),
		fact("Mindset", avatar(assignee), g.Text(assignee.Name)),
		v.planFact(t),
		factList("wide", "Asked by", h.Dd(g.Text(personName(tx, t.Person)))),
		from,
		factList("wide", "Opened", h.Dd(v.shortTime(t.Created))),
		g.If(spent.Calls > 0, fact("Spent", h.Title(spent.String()), g.Text(cost(spent)))),
		factList("list", "Comes after", g.Map(after, related)...),
		factList("list", "Has opened", g.Map(forum.OpenedBy(tx, t.Conversation), related)...),
		factList("list", "Waiting for", g.Map(other, func(what string) g.Node { return h.Dd(g.Text(what)) })...),
		g.If(t.Note != "", factList("list wide", "Note", h.Dd(h.Class("prose"), v.Markdown(t.Note)))),
		factList("list wide", "Files", g.Map(forum.Files(tx, t.Number), file)...)))
}

// factList is a term with its descriptions, or nothing if it has none.
func factList(class, term string, descriptions ...g.Node) g.Node {
	return g.If(len(descriptions) > 0, h.Div(h.Class(class), h.Dt(g.Text(term)), g.Group(descriptions)))
}

// planFact shows a ticket's plan, with a form whose two fields make a /ticket command.
func (v *View) planFact(t forum.Ticket) g.Node {
	choice := func(field string) g.Node { return h.Option(h.Value("ticket "+field), g.Text(capitalised(field))) }
	form := h.Form(h.ID("plan"), h.Class("field"), postTo(v.threadURL(t.Conversation)+"/commands"),
		h.Select(h.Name("line"), named("What to change"), g.Map([]string{"due", "start", "priority", "title"}, choice)),
		h.Input(h.Name("line"), named("New value"), h.Placeholder("friday, later, high"), h.AutoComplete("off"), h.Required()),
		h.Button(g.Text("Set")))
	return factList("list", "Plan", g.Map(t.Planned(v.now), func(words string) g.Node { return h.Dd(g.Text(capitalised(words))) }), h.Dd(form))
}

func cost(t budget.Total) string {
	if t.USD != 0 {
		return dollars(t.USD)
	}
	return comma(t.Tokens()) + " tokens"
}
