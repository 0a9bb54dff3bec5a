package board

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"justin/internal/board/page"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

// mindset returns one that is no member's private agent.
func (s *site) mindset(id journal.MindsetID) (mindsets.Mindset, error) {
	if m, known := s.Settings().Roster.Get(id); known && m.Member == 0 {
		return m, nil
	}
	return mindsets.Mindset{}, page.ErrMissing
}

func (s *site) showProfile(w http.ResponseWriter, r *http.Request) error {
	roster := s.Settings().Roster
	m, err := s.mindset(cmp.Or(journal.MindsetID(r.PathValue("id")), roster.Default))
	if err != nil {
		return err
	}
	set := roster.Skills(m)
	p := page.Profile{Effort: m.Effort, Skills: slices.Concat(set.Skills, set.Manual), File: cmp.Or(r.FormValue("file"), page.Editable[0])}
	_, p.Role = m.Workspace.Identity()
	p.Model, p.Grants = s.Setup.Configured(r.Context(), m.ID)
	if p.Text, p.Version, err = m.Workspace.Source(p.File); err != nil {
		p.Text = "This cannot be read: " + err.Error()
	}
	if err != nil || !slices.Contains(page.Editable, p.File) { // a search leads to the other notes
		p.Version = ""
	}
	p.History = page.ReadMemory(r.Context(), s.Services, m.ID, 0)
	return s.show(w, r, "Mindsets", p.Show)
}

func (s *site) showMemory(w http.ResponseWriter, r *http.Request) error {
	only := journal.MindsetID(r.FormValue("mindset"))
	if _, err := s.mindset(only); only != "" && err != nil {
		return err
	}
	return s.show(w, r, "Memory", page.ReadMemory(r.Context(), s.Services, only, page.Number[int](r.FormValue("commits"))).Show)
}

func (s *site) saveFile(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil || !r.PostForm.Has("content") { // or the file would be emptied
		return refuse("The text did not arrive whole, so nothing was saved.")
	}
	name := r.FormValue("file")
	m, err := s.mindset(journal.MindsetID(r.PathValue("id")))
	if err != nil || !slices.Contains(page.Editable, name) {
		return page.ErrMissing
	}
	by := workspaces.Change{Author: "Owner", Subject: "Edit " + name + " on the board"}
	if err := m.Workspace.Revise(name, r.FormValue("version"), r.PostFormValue("content"), by); err != nil {
		return refuse("%s was not saved: %v.", name, err)
	}
	s.redirect(w, r, "/mindsets/"+url.PathEscape(string(m.ID))+"?file="+name)
	return nil
}

func (s *site) undoCommit(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.Settings().Roster.Home.Undo(r.Context(), r.PathValue("id")); err != nil {
		return refuse("It was not undone: %s.", strings.TrimPrefix(err.Error(), "nothing was undone: "))
	}
	return noContent(w, s.refreshPages())
}

// refreshPages tells open pages of a change that is not in the journal.
func (s *site) refreshPages() error {
	return s.Journal.Update(func(tx *journal.Tx) { tx.Announce(journal.Changed, page.Home(tx, s.Settings().Roster)) })
}
