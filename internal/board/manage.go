package board

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/board/view"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

func (s *site) showNeeds(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Needs you", view.View.NeedsPage, func(tx *journal.Tx, f *page.Frame) ([]page.NeedRow, error) { return f.NeedRows(tx), nil })
}

func (s *site) showSearch(w http.ResponseWriter, r *http.Request) error {
	words := strings.TrimSpace(r.FormValue("q"))
	hits, err := s.board.config.Index.ForOwner(r.Context(), s.Settings().Roster, words)
	return show(s, w, r, "Search", view.View.SearchPage, func(tx *journal.Tx, f *page.Frame) (page.Search, error) { return f.Search(tx, words, hits), err })
}

func (s *site) showWork(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "Work", view.View.WorkPage, func(tx *journal.Tx, f *page.Frame) (page.Work, error) {
		return f.Work(tx, s.Services, number[forum.Number](r.PathValue("ticket")))
	})
}

// sendHanded gives one of a ticket's files, which it reads as the ticket's mindset would.
func (s *site) sendHanded(w http.ResponseWriter, r *http.Request) error {
	file := r.FormValue("path")
	m, err := query(s, func(tx *journal.Tx) (mindsets.Mindset, error) {
		t := forum.Get(tx, number[forum.Number](r.PathValue("ticket")))
		if _, err := page.Readable(tx, t.Conversation); err != nil || !slices.Contains(forum.Files(tx, t.Number), forum.File(file)) {
			return mindsets.Mindset{}, page.ErrMissing
		}
		return s.mindset(t.Mindset)
	})
	if err != nil {
		return err
	}
	data, err := m.Workspace.Reach(workspaces.Grant{Path: file}).Bytes(file, uploadLimit)
	if err != nil {
		return refusal{http.StatusGone, "This cannot be opened here: " + err.Error()}
	}
	return offer(w, filepath.Base(file), data)
}

// offer shows a file whose bytes are a plain image. Any other is only offered for saving, as it could be a page.
func offer(w http.ResponseWriter, name string, data []byte) error {
	kind, disposition := http.DetectContentType(data), "inline"
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		kind, disposition = "application/octet-stream", "attachment"
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	_, err := w.Write(data)
	return err
}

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
	p.Model, p.Grants = s.board.config.Setup.Configured(r.Context(), m.ID)
	if p.Text, p.Version, err = m.Workspace.Source(p.File); err != nil {
		p.Text = "This cannot be read: " + err.Error()
	}
	if err != nil || !slices.Contains(page.Editable, p.File) { // a search leads to the other notes
		p.Version = ""
	}
	p.History, err = page.ReadMemory(r.Context(), s.Services, m.ID, 0)
	return show(s, w, r, "Mindsets", view.View.ProfilePage, func(tx *journal.Tx, f *page.Frame) (page.Profile, error) { return f.Profile(tx, p), err })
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
		return refuse("It was not undone: %s.", strings.TrimPrefix(s.Secrets.Redact(err.Error()), "nothing was undone: "))
	}
	return noContent(w, s.refreshPages())
}

// refreshPages tells open pages of a change that is not in the journal.
func (s *site) refreshPages() error {
	return s.Journal.Update(func(tx *journal.Tx) { tx.Announce(journal.Changed, page.Home(tx, s.Settings().Roster)) })
}
