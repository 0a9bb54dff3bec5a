package view

import (
	"cmp"
	"net/url"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/board/page"
	"justin/internal/feature/grants"
	"justin/internal/journal"
	"justin/scheduler"
	"justin/skills"
)

func (v View) profileURL(id journal.MindsetID) string {
	return v.Root + "/mindsets/" + url.PathEscape(string(id))
}

// ProfilePage draws a [page.Profile].
func (v View) ProfilePage(p page.Profile) g.Node {
	others := g.Map(v.Mindsets, func(m page.Mindset) g.Node { return tab(v.profileURL(m.ID), m.Name, m.ID == p.ID) })
	var held g.Group
	for _, kind := range []grants.Kind{grants.Folder, grants.ReadOnly, grants.Net, grants.Env, grants.SSHKey, grants.Login, grants.Machine} {
		held = append(held, g.Map(p.Grants.Of(kind), func(what string) g.Node { return chip(g.Text(string(kind) + ": " + what)) })...)
	}
	commands := g.Map(p.Commands, func(r scheduler.Reminder) g.Node {
		return h.P(code(r.Task.Command), v.ruleChips(r), link(v.Root+"/reminders", "Manage"))
	})
	list := func(term string, each g.Group) g.Node {
		return fact(term, each, g.If(len(each) == 0, dim(g.Text("None"))))
	}
	return g.Group{titleBar("Mindsets", tabs(others)), h.Div(h.Class("sheet"),
		h.Dl(h.ID("profile"), h.Class("panel profile"), live(),
			fact("Role", g.Text(cmp.Or(p.Role, "None is given in IDENTITY.md"))),
			fact("Model", g.Text(cmp.Or(string(p.Model), "None"))),
			fact("Effort", g.Text(cmp.Or(string(p.Effort), "The default"))),
			list("Grants", held),
			list("Skills", g.Map(p.Skills, func(s skills.Skill) g.Node { return chip(h.Title(s.Description), g.Text(s.Name)) })),
			list("Watches and kept commands", commands)),
		tabs(g.Map(page.Editable, func(name string) g.Node { return tab("?file="+name, name, name == p.File) })),
		v.editor(p),
		heading("Latest changes"),
		h.Div(h.ID("history"), h.Class("history"), live(),
			g.If(p.History.Problem != "", h.P(h.Class("problem"), g.Text(p.History.Problem))),
			g.Map(p.History.Commits, v.commit),
			g.If(p.History.More > 0, more(v.Root+"/memory?mindset="+query(p.ID)+"&commits="+decimal(p.History.More), "Show older"))))}
}

// editor follows its file until it is typed in. A browser drops a field's first line break, so it is given one.
func (v View) editor(p page.Profile) g.Node {
	if p.Version == "" {
		return h.Section(h.Class("panel"), heading(p.File), h.Pre(h.Class("evidence"), g.Text(p.Text)))
	}
	return h.Form(h.ID("editor"), h.Class("panel"), live(), h.AutoComplete("off"), postTo(v.profileURL(p.ID)+"?file="+p.File+"&version="+p.Version),
		h.Textarea(h.Name("content"), h.Rows("12"), named(p.File), g.Text("\n"+p.Text)),
		formProblem(),
		h.Div(h.Class("field"), remark(g.Text("It applies from the next turn.")), h.Button(h.Class("primary"), g.Text("Save"))))
}
