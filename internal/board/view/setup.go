package view

import (
	"net/url"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
	"justin/internal/chat"
)

// WelcomePage asks for a first model, and says why there is none.
func (v View) WelcomePage(problem string) g.Node {
	return g.Group{titleBar("Welcome"), h.Div(h.Class("sheet setup"),
		h.H1(g.Text("Give justin a model")),
		remark(g.Text("It is the only thing to set up. You can add Discord and other chats later.")),
		v.keyForm("/welcome", "Paste an API key", h.AutoFocus()),
		v.ollamaForm(),
		remark(h.ID("missing"), live(), g.Text("A key in the environment or in "), code(".env"), g.Text(" works too. As it is, "+problem+".")))}
}

func (v View) keyForm(path, title string, focus g.Node) g.Node {
	choices := g.Map(page.Providers, func(p page.Provider) g.Node {
		radio := h.Input(h.Type("radio"), h.Name("variable"), h.Value(p.Variable), h.Data("prefix", p.Prefix), g.If(p == page.Providers[0], h.Checked()))
		return h.Label(radio, g.Text(p.Name))
	})
	return h.Form(h.ID("key"), h.Class("panel"), postTo(v.Root+path),
		heading(title),
		h.Div(h.Class("choices"), h.Role("radiogroup"), named("Provider"), choices),
		h.Div(h.Class("field"), secretField("key", "API key", focus), h.Button(h.Class("primary"), g.Text("Use this key"))),
		formProblem(),
		remark(g.Text("justin tries it with one tiny request, then keeps it in "), code(".env"), g.Text(" in its home. It goes to that provider alone.")))
}

func (v View) ollamaForm() g.Node {
	return h.Form(h.ID("ollama"), h.Class("panel"), postTo(v.Root+"/welcome"),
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
	return g.Group{titleBar("Mail"), h.Div(h.Class("sheet setup"), h.Form(h.ID("mail"), h.Class("panel"), postTo(v.Root+"/setup/mail"),
		heading("Give PA your mail"), field("address", "Mail address"),
		g.If(found.Has("imap"), g.Group{remark(g.Text("The password goes to these two servers. Check that they are your provider’s.")),
			field("imap", "IMAP server, as HOST:993"), field("smtp", "SMTP server, as HOST:465"), h.Div(h.Class("field"), secretField("password", "App password"))}),
		h.Button(h.Class("primary"), g.Text("Continue")), formProblem()))}
}

// SetupPage draws a [page.Setup].
func (v View) SetupPage(p page.Setup) g.Node {
	return g.Group{titleBar("Set-up"), sheet(
		g.If(len(p.Secrets) > 0, g.Group{heading("Secrets that are asked for"), g.Map(p.Secrets, v.secretForm)}),
		g.If(p.KeyTaken, h.P(h.Role("status"), g.Text("The key works, and is in use."))),
		v.keyForm("/setup", "Replace a model’s key", nil),
		v.discordSteps(p),
		more(v.Root+"/setup/mail", "Add a mail account"),
		h.Form(h.ID("checks"), h.Class("panel"), postTo(v.Root+"/setup/checks"),
			heading("Checks"),
			h.Div(h.Class("field"),
				remark(g.Text("As "), code("justin doctor"), g.Text(" does, this posts nothing, and makes one tiny request to each model.")),
				h.Button(g.Text("Run the checks"))),
			formProblem()),
		g.If(len(p.Findings) > 0, h.Ul(h.ID("findings"), h.Class("rows findings"), g.Map(p.Findings, v.finding))))}
}

func (v View) discordSteps(p page.Setup) g.Node {
	const authorize = "https://discord.com/oauth2/authorize?"
	elsewhere := func(url string) g.Node { return g.Group{h.Href(url), h.Target("_blank"), h.Rel("noreferrer")} }
	invite := g.Text("If the bot is in none yet, its link appears here after step 3, or the checks.")
	for _, f := range p.Findings {
		if _, rest, found := strings.Cut(f.Fix, authorize); found {
			invite = h.Div(h.A(h.ID("invite"), h.Class("button primary"), elsewhere(authorize+rest), icon("out"), g.Text("Invite the bot")))
		}
	}
	return h.Form(h.ID("discord"), h.Class("panel"), postTo(v.Root+"/setup/discord"),
		heading("Connect Discord"),
		g.If(len(p.Discord) > 0, h.Ul(h.ID("accounts"), h.Class("rows"), g.Map(p.Discord, accountRow))),
		h.Ol(h.ID("steps"), h.Class("steps"),
			h.Li(g.Text("Open "), h.A(elsewhere("https://discord.com/developers/applications"), g.Text("Discord’s applications")),
				g.Text(", and choose New Application.")),
			h.Li(g.Text("Under Bot, turn on Message Content Intent, and save.")),
			h.Li(g.Text("Press Reset Token, and paste the token here."),
				h.Div(h.Class("field"), secretField("token", "Bot token"), h.Button(h.Class("primary"), g.Text("Connect"))),
				formProblem()),
			h.Li(g.Text("Add the bot to a server that you are in, where it makes #justin and the forums. "), invite)))
}

func (v View) finding(f chat.Finding) g.Node {
	dot, state := "dot good", "Passed"
	if f.Problem != "" {
		dot, state = "dot bad", "Failed"
	}
	advice := h.Div(h.Class("prose"), v.Markdown(f.Problem+when(f.Fix != "", "\n\nFix: "+f.Fix)))
	return h.Li(h.I(h.Class(dot)), h.Div(bold(f.Subject), g.If(f.Problem != "", advice)), dim(g.Text(state)))
}
