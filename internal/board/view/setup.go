package view

import (
	"net/url"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
)

// SetupPage asks for a first model, and says why there is none.
func (v View) SetupPage(problem string) g.Node {
	return g.Group{titleBar("Welcome"), h.Div(h.Class("sheet setup"),
		h.H1(g.Text("Give justin a model")),
		remark(g.Text("It is the only thing to set up. You can add Discord and other chats later.")),
		v.keyForm(page.Providers),
		v.ollamaForm(),
		remark(h.ID("missing"), live(), g.Text("A key in the environment or in "), code(".env"), g.Text(" works too. As it is, "+problem+".")))}
}

func (v View) keyForm(providers []page.Provider) g.Node {
	choices := g.Map(providers, func(p page.Provider) g.Node {
		radio := h.Input(h.Type("radio"), h.Name("variable"), h.Value(p.Variable), h.Data("prefix", p.Prefix), g.If(p == providers[0], h.Checked()))
		return h.Label(radio, g.Text(p.Name))
	})
	return h.Form(h.ID("key"), h.Class("panel"), postTo(v.Root+"/setup"),
		heading("Paste an API key"),
		h.Div(h.Class("choices"), h.Role("radiogroup"), named("Provider"), choices),
		h.Div(h.Class("field"), secretField("key", "API key", h.AutoFocus()), h.Button(h.Class("primary"), g.Text("Use this key"))),
		formProblem(),
		remark(g.Text("justin tries it with one tiny request, then keeps it in "), code(".env"), g.Text(" in its home. It goes to that provider alone.")))
}

func (v View) ollamaForm() g.Node {
	return h.Form(h.ID("ollama"), h.Class("panel"), postTo(v.Root+"/setup"),
		heading("Or run one on this machine"),
		h.Div(h.Class("field"),
			remark(g.Text("Start Ollama with a model that can call tools, as from "), code("ollama pull qwen3"), g.Text(".")),
			h.Button(g.Text("Look for Ollama"))),
		formProblem())
}

// MailPage asks for an address and then, beside the servers that were found, for its password.
func (v View) MailPage(found url.Values) g.Node {
	field := func(name, label string) g.Node {
		return h.Div(h.Class("field"), h.Input(h.Name(name), h.Value(found.Get(name)), h.Placeholder(label), named(label), h.Required()))
	}
	return h.Div(h.Class("sheet setup"), h.Form(h.ID("mail"), h.Class("panel"), postTo(v.Root+"/setup/mail"),
		heading("Give PA your mail"), field("address", "Mail address"),
		g.If(found.Has("imap"), g.Group{remark(g.Text("The password goes to these two servers. Check that they are your provider’s.")),
			field("imap", "IMAP server, as HOST:993"), field("smtp", "SMTP server, as HOST:465"), h.Div(h.Class("field"), secretField("password", "App password"))}),
		h.Button(h.Class("primary"), g.Text("Continue")), formProblem()))
}
