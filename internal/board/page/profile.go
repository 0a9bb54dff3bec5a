package page

import (
	"cmp"
	"net/url"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/feature/grants"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/scheduler"
	"justin/skills"
)

// Editable are the files of a workspace that can be edited on the board.
var Editable = []string{"SOUL.md", "MEMORY.md"}

// Profile is what a mindset's files and settings say of it.
type Profile struct {
	Role   string
	Model  model.Ref
	Effort model.Effort
	Grants grants.Set
	Skills []skills.Skill
	// File is open with its Text, and can be saved if it has a Version.
	File, Text, Version string
	History             Memory // which says whose it is
}

func (v *View) profileURL(id journal.MindsetID) string {
	return v.Root + "/mindsets/" + url.PathEscape(string(id))
}

// Show is its [Content].
func (p Profile) Show(v *View, tx *journal.Tx) (g.Node, error) {
	id := p.History.only
	v.title = v.mindset(id).Name
	others := g.Map(v.mindsets, func(m mindset) g.Node { return tab(v.profileURL(m.ID), m.Name, m.ID == id) })
	var held g.Group
	for _, kind := range []grants.Kind{grants.Folder, grants.ReadOnly, grants.Net, grants.Env, grants.SSHKey, grants.Login, grants.Machine} {
		held = append(held, g.Map(p.Grants.Of(kind), func(what string) g.Node { return chip(g.Text(string(kind) + ": " + what)) })...)
	}
	var commands g.Group
	for _, r := range scheduler.Commands(tx) {
		if r.Task.Mindset == id && (r.Key != "" || mayRead(tx, tx.Conversation(r.Conversation))) {
			commands = append(commands, h.P(code(r.Task.Command), v.ruleChips(r), link(v.Root+"/reminders", "Manage")))
		}
	}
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
		tabs(g.Map(Editable, func(name string) g.Node { return tab("?file="+name, name, name == p.File) })),
		v.editor(p),
		heading("Latest changes"),
		h.Div(h.ID("history"), h.Class("history"), live(), v.history(p.History)))}, nil
}

// editor follows its file until it is typed in. A browser drops a field's first line break, so it is given one.
func (v *View) editor(p Profile) g.Node {
	if p.Version == "" {
		return h.Section(h.Class("panel"), heading(p.File), h.Pre(h.Class("evidence"), g.Text(p.Text)))
	}
	return h.Form(h.ID("editor"), h.Class("panel"), live(), h.AutoComplete("off"), postTo(v.profileURL(p.History.only)+"?file="+p.File+"&version="+p.Version),
		h.Textarea(h.Name("content"), h.Rows("12"), named(p.File), g.Text("\n"+p.Text)),
		formProblem(),
		h.Div(h.Class("field"), remark(g.Text("It applies from the next turn.")), h.Button(h.Class("primary"), g.Text("Save"))))
}
