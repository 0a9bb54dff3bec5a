package page

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/journal"
)

func document(title string, head, body g.Node) g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1, viewport-fit=cover, interactive-widget=resizes-content")),
			h.TitleEl(g.Text(title+" · justin")),
			h.Link(h.Rel("icon"), h.Href("/assets/icon.svg")),
			stylesheet("board.css"),
			head),
		body))
}

func stylesheet(name string) g.Node { return h.Link(h.Rel("stylesheet"), h.Href("/assets/"+name)) }
func script(name string) g.Node     { return h.Script(h.Type("module"), h.Src("/assets/"+name)) }

func (v *View) frame(sidebar, content g.Node) g.Node {
	return document(v.title, g.Group{stylesheet("pages.css"), stylesheet("manage.css"), script("board.js"), script("manage.js")}, h.Body(h.Data("root", v.Root),
		g.Raw(icons),
		sidebar,
		h.Main(v.banners(), content, v.undoBar()),
		v.newTicketDialog(),
		keysDialog(),
		h.Div(h.ID("toast"), h.Class("prose"), h.Role("status"))))
}

// Locked is for whoever has no token, so it has no view, and cannot give the root away.
func Locked(problem string) g.Node {
	return document("Locked", script("locked.js"), h.Body(h.Class("locked"), h.Div(h.Class("blank"),
		logo("44"),
		h.H1(g.Text("This board needs its link")),
		h.P(h.Class("problem"), g.Text(problem)),
		h.P(g.Text("Run "), code("justin status"), g.Text(", and open the link that it prints. Each browser needs it once.")),
		h.P(g.Text("Or paste the token from "), code("state/board-token"), g.Text(", in justin’s home.")),
		h.Form(h.Class("field"), h.Action("/"), secretField("token", "Token"), h.Button(h.Class("primary"), g.Text("Open"))))))
}

// Missing stands in for a page that does not exist.
func Missing(v *View, _ *journal.Tx) (g.Node, error) {
	return g.Group{
		titleBar(v.title),
		blank("There is no such page", g.Text("Go back to "), link(v.Root+"/board", "the board"), g.Text(".")),
	}, nil
}

func (v *View) sidebar(unread, chats g.Group) g.Node {
	section := func(name, symbol string, rest ...g.Node) g.Node {
		return h.A(h.Href(v.Root+"/"+name), current(v.section == name), icon(symbol), span(capitalised(name)), g.Group(rest))
	}
	return h.Nav(h.ID("nav"), named("Pages"), live(),
		h.Div(h.Class("brand"), logo("22"), bold("justin"),
			h.Button(h.Class("quiet raised"), h.Data("opens", "new"), h.Title("New ticket (C)"), named("New ticket"), icon("plus"))),
		v.threadEntry(v.home, "justin", h.Data("key", "t")),
		v.needsEntry(),
		section("board", "board", h.Data("key", "b")),
		section("search", "search", h.Data("key", "/")),
		section("reminders", "clock", h.Data("key", "r")),
		section("spending", "chart", h.Data("key", "s")),
		section("memory", "book", h.Data("key", "m")),
		section("mindsets", "person"),
		section("health", "pulse"),
		h.A(h.Href(v.Root+"/setup"), current(v.section == "set-up"), icon("sliders"), span("Set-up")),
		g.If(len(unread) > 0, heading("New for you")),
		unread,
		heading("Forums"),
		g.Map(v.mindsets, v.mindsetEntry),
		g.If(len(chats) > 0, heading("Elsewhere")),
		chats,
		h.Button(h.Class("keys"), h.Data("opens", "keys"), g.Text("Keyboard "), kbd("?")))
}

// chats leads to the latest conversations that are no tickets.
func (v *View) chats(tx *journal.Tx) (entries g.Group) {
	const listed, read = 12, 100 // some turn out not to be listed
	for _, c := range tx.Chats(journal.Owner, read) {
		if len(entries) < listed && c.ID != v.home && mayRead(tx, c) && !forum.Of(tx, c.ID).Exists() {
			entries = append(entries, v.threadEntry(c.ID, nameOf(tx, c), h.Em(g.Text(string(c.Address.Account.Service)))))
		}
	}
	return entries
}

func (v *View) threadEntry(id journal.ConversationID, name string, rest g.Node) g.Node {
	return h.A(h.Href(v.threadURL(id)), current(v.section == "thread/"+decimal(id)), icon("hash"), span(name), rest)
}

func (v *View) mindsetEntry(m mindset) g.Node {
	return g.If(m.onBoard(), h.A(h.Href(v.boardURL(m.ID)), current(v.within(m)),
		avatar(m), span(m.Name), g.If(m.Open > 0, h.Em(g.Text(decimal(m.Open))))))
}

// within reports whether the page is a mindset's board, or one of its tickets.
func (v *View) within(m mindset) bool { return v.section == "mindset/"+string(m.ID) }

func (v *View) banners() g.Node {
	noModel := h.P(h.Class("banner"), g.Text("No model is set up, so nobody can answer yet. "), link(v.Root+"/setup", "Choose one"))
	return g.Group{
		h.P(h.ID("offline"), h.Class("banner"), h.Role("status"), g.Attr("hidden"),
			g.Text("justin is not answering. This page will catch up when it is back.")),
		h.Div(h.ID("banners"), live(), g.If(v.NoModel && v.section != "welcome", noModel)),
	}
}

// topBar heads a page. On a narrow screen it also opens the sidebar.
func topBar(content ...g.Node) g.Node {
	menu := h.Button(h.Class("quiet menu"), g.Attr("data-menu"), named("Pages"), h.Aria("controls", "nav"), icon("menu"))
	return h.Header(h.Class("bar"), menu, g.Group(content))
}

func titleBar(title string, rest ...g.Node) g.Node { return topBar(h.H1(g.Text(title)), g.Group(rest)) }

func tabs(each ...g.Node) g.Node { return h.Div(h.Class("tabs"), g.Group(each)) }

func tab(url, name string, chosen bool) g.Node {
	return h.A(h.Href(url), current(chosen), g.Text(name))
}

func (v *View) newTicketDialog() g.Node {
	assignees := g.Map(v.mindsets, func(m mindset) g.Node {
		return g.If(m.Forum, h.Option(h.Value(string(m.ID)), g.If(v.within(m), h.Selected()), g.Text(m.Name)))
	})
	return h.Dialog(h.ID("new"), named("New ticket"), h.Form(postTo(v.Root+"/tickets"), h.EncType("multipart/form-data"),
		h.Header(
			h.Select(h.ID("assignee"), h.Name("mindset"), named("Mindset"), h.Required(), live(), assignees),
			dim(g.Text("New ticket")),
			closeButton(h.Type("button"))),
		h.Input(h.Name("title"), h.Class("title"), h.Placeholder("Title"), named("Title"),
			h.MaxLength("200"), h.AutoComplete("off"), h.Required(), h.AutoFocus()),
		h.Textarea(h.Name("text"), h.Rows("5"), h.Placeholder("All that the mindset needs to know…"), named("Brief")),
		formProblem(),
		h.Footer(attachField(), h.Button(h.Class("primary"), g.Text("Open ticket")),
			h.Button(h.Name("prefix"), h.Value("Later:"), g.Text("File for later"))))) // second, as Enter presses the first
}

func keysDialog() g.Node {
	keys := func(each ...string) g.Node { return g.Map(each, kbd) }
	shortcut := func(does string, press ...g.Node) g.Node { return g.Group{h.Dt(g.Text(does)), h.Dd(press...)} }
	return h.Dialog(h.ID("keys"), named("Keyboard"),
		h.Header(bold("Keyboard"), closeButton()),
		h.Dl(
			shortcut("Go from card to card", keys("←", "↑", "↓", "→"), g.Text(" or "), keys("H", "J", "K", "L")),
			shortcut("Open the card", keys("Enter")),
			shortcut("Move the ticket to a column", keys("1"), g.Text(" to "), keys("6")),
			shortcut("Undo", keys("U")),
			shortcut("New ticket", keys("C")),
			shortcut("Search", keys("/"), g.Text(" or "), keys("Ctrl K")),
			shortcut("What needs you", keys("N")),
			shortcut("In a thread: use these keys, and write again", keys("Esc", "W")),
			shortcut("Talk to justin", keys("T")),
			shortcut("Board, reminders, spending, memory", keys("B", "R", "S", "M"))))
}

func closeButton(attributes ...g.Node) g.Node {
	return h.Button(g.Group(attributes), h.Class("quiet"), g.Attr("data-closes"), named("Close"), icon("close"))
}
