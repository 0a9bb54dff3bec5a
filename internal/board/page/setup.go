package page

import (
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/feature/approvals"
	"justin/internal/feature/grants"
	"justin/internal/journal"
)

// Provider is a maker of models. The prefix of its keys lets the page keep a key from going to another.
type Provider struct{ Name, Variable, Prefix string }

// Providers are those whose keys the set-up asks for.
var Providers = []Provider{
	{"Anthropic", "ANTHROPIC_API_KEY", "sk-ant-"}, {"OpenAI", "OPENAI_API_KEY", "sk-"}, {"Gemini", "GEMINI_API_KEY", "AIza"},
	{"xAI", "XAI_API_KEY", "xai-"}, {"OpenRouter", "OPENROUTER_API_KEY", "sk-or-"},
}

// Welcome asks for a first model, and says why there is none.
func Welcome(problem error) Content {
	return func(v *View, _ *journal.Tx) (g.Node, error) {
		v.title = "Choose a model"
		return g.Group{titleBar("Welcome"), h.Div(h.Class("sheet setup"),
			h.H1(g.Text("Give justin a model")),
			remark(g.Text("It is the only thing to set up. You can add Discord and other chats later.")),
			v.keyForm("/welcome", "Paste an API key", h.AutoFocus()),
			v.ollamaForm(),
			remark(h.ID("missing"), live(), g.Text("A key in the environment or in "), code(".env"), g.Text(" works too. As it is, "+v.Secrets.Redact(problem.Error())+".")))}, nil
	}
}

func (v *View) keyForm(path, title string, focus g.Node) g.Node {
	choices := g.Map(Providers, func(p Provider) g.Node {
		radio := h.Input(h.Type("radio"), h.Name("variable"), h.Value(p.Variable), h.Data("prefix", p.Prefix), g.If(p == Providers[0], h.Checked()))
		return h.Label(radio, g.Text(p.Name))
	})
	return h.Form(h.ID("key"), h.Class("panel"), postTo(v.Root+path),
		heading(title),
		h.Div(h.Class("choices"), h.Role("radiogroup"), named("Provider"), choices),
		h.Div(h.Class("field"), secretField("key", "API key", focus), h.Button(h.Class("primary"), g.Text("Use this key"))),
		formProblem(),
		remark(g.Text("justin tries it with one tiny request, then keeps it in "), code(".env"), g.Text(" in its home. It goes to that provider alone.")))
}

func (v *View) ollamaForm() g.Node {
	return h.Form(h.ID("ollama"), h.Class("panel"), postTo(v.Root+"/welcome"),
		heading("Or run one on this machine"),
		h.Div(h.Class("field"),
			remark(g.Text("Start Ollama with a model that can call tools, as from "), code("ollama pull qwen3"), g.Text(".")),
			h.Button(g.Text("Look for Ollama"))),
		formProblem())
}

// Mail asks for an address and then, beside the servers that were found, for its password.
func Mail(v *View, _ *journal.Tx) (g.Node, error) {
	found := v.Request.URL.Query()
	field := func(name, label string) g.Node {
		return h.Div(h.Class("field"), h.Input(h.Name(name), h.Value(found.Get(name)), h.Placeholder(label), named(label), h.Required()))
	}
	return g.Group{titleBar("Mail"), h.Div(h.Class("sheet setup"), h.Form(h.ID("mail"), h.Class("panel"), postTo(v.Root+"/setup/mail"),
		heading("Give PA your mail"), field("address", "Mail address"),
		g.If(found.Has("imap"), g.Group{remark(g.Text("The password goes to these two servers. Check that they are your provider’s.")),
			field("imap", "IMAP server, as HOST:993"), field("smtp", "SMTP server, as HOST:465"), h.Div(h.Class("field"), secretField("password", "App password"))}),
		h.Button(h.Class("primary"), g.Text("Continue")), formProblem()))}, nil
}

// Setup shows what is connected, what is still asked for, and what the latest checks have found.
func Setup(findings []chat.Finding) Content {
	return func(v *View, tx *journal.Tx) (g.Node, error) {
		secrets := v.secretForms(tx, func(WantedSecret) bool { return true })
		return g.Group{titleBar("Set-up"), sheet(
			g.If(len(secrets) > 0, g.Group{heading("Secrets that are asked for"), secrets}),
			g.If(v.Request.URL.Query().Has("taken"), h.P(h.Role("status"), g.Text("The key works, and is in use."))),
			v.keyForm("/setup", "Replace a model’s key", nil),
			v.discordSteps(findings),
			more(v.Root+"/setup/mail", "Add a mail account"),
			h.Form(h.ID("checks"), h.Class("panel"), postTo(v.Root+"/setup/checks"),
				heading("Checks"),
				h.Div(h.Class("field"),
					remark(g.Text("As "), code("justin doctor"), g.Text(" does, this posts nothing, and makes one tiny request to each model.")),
					h.Button(g.Text("Run the checks"))),
				formProblem()),
			g.If(len(findings) > 0, h.Ul(h.ID("findings"), h.Class("rows findings"), g.Map(findings, v.finding))))}, nil
	}
}

func (v *View) discordSteps(findings []chat.Finding) g.Node {
	bots := slices.DeleteFunc(v.ChatAccounts(), func(a accounts.State) bool { return a.Account.Service != "discord" })
	const authorize = "https://discord.com/oauth2/authorize?"
	elsewhere := func(url string) g.Node { return g.Group{h.Href(url), h.Target("_blank"), h.Rel("noreferrer")} }
	invite := g.Text("If the bot is in none yet, its link appears here after step 3, or the checks.")
	for _, f := range findings {
		if _, rest, found := strings.Cut(f.Fix, authorize); found {
			invite = h.Div(h.A(h.ID("invite"), h.Class("button primary"), elsewhere(authorize+rest), icon("out"), g.Text("Invite the bot")))
		}
	}
	return h.Form(h.ID("discord"), h.Class("panel"), postTo(v.Root+"/setup/discord"),
		heading("Connect Discord"),
		g.If(len(bots) > 0, h.Ul(h.ID("accounts"), h.Class("rows"), g.Map(bots, accountRow))),
		h.Ol(h.ID("steps"), h.Class("steps"),
			h.Li(g.Text("Open "), h.A(elsewhere("https://discord.com/developers/applications"), g.Text("Discord’s applications")),
				g.Text(", and choose New Application.")),
			h.Li(g.Text("Under Bot, turn on Message Content Intent, and save.")),
			h.Li(g.Text("Press Reset Token, and paste the token here."),
				h.Div(h.Class("field"), secretField("token", "Bot token"), h.Button(h.Class("primary"), g.Text("Connect"))),
				formProblem()),
			h.Li(g.Text("Add the bot to a server that you are in, where it makes #justin and the forums. "), invite)))
}

func (v *View) finding(f chat.Finding) g.Node {
	dot, state, advice := "dot good", "Passed", f.Fix
	if f.Problem != "" {
		dot, state, advice = "dot bad", "Failed", f.Problem+when(f.Fix != "", "\n\nFix: "+f.Fix)
	}
	return h.Li(h.I(h.Class(dot)), h.Div(bold(f.Subject), g.If(advice != "", h.Div(h.Class("prose"), v.Markdown(advice)))), dim(g.Text(state)))
}

// WantedSecret is a mindset's open request for a variable that has no value yet.
type WantedSecret = approvals.Awaited[grants.Grant]

// WantedSecrets lists those that keep accepts.
func WantedSecrets(tx *journal.Tx, keep func(WantedSecret) bool) []WantedSecret {
	return slices.DeleteFunc(approvals.Awaiting[grants.Grant](tx), func(w WantedSecret) bool { return !w.Typed || !keep(w) })
}

func (v *View) secretForms(tx *journal.Tx, keep func(WantedSecret) bool) g.Group {
	return g.Map(WantedSecrets(tx, keep), v.secretForm)
}

func (v *View) secretForm(w WantedSecret) g.Node {
	return h.Form(h.ID("secret-"+decimal(w.Number)), h.Class("panel secret"), postTo(v.Root+"/secrets/"+decimal(w.Number)),
		h.Div(h.Class("field"), secretField("value", w.What.What), h.Button(h.Class("primary"), g.Text("Grant"))),
		formProblem(),
		remark(g.Text("It is kept in "), code(".env"), g.Text(" as "), code(w.What.Variable()), g.Text(" for "+w.What.Mindset+", and stays out of the conversation.")))
}
