// Package search finds what a mindset has known: in its markdown, in its past
// conversations and on the board.
//
// Who may see a passage is decided when it is asked for, so the index never
// outlives a change of audience. The index is brought up to date by the search
// itself, in short transactions, and costs a reply nothing.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/skills"
	"justin/workspaces/history"
)

// Index is the search index of one journal. It is safe for concurrent use.
type Index struct {
	Journal  *journal.Journal
	Embedder func(journal.Turn) Embedder

	mu sync.Mutex
}

// Asker is who searches, and from where.
type Asker struct {
	From     journal.Conversation
	Viewer   forum.Viewer
	Folders  []Folder
	Embedder Embedder
	// Reminded is set for a repeating reminder, whose model is not sent the conversation.
	Reminded bool
	// everyMindset is set for a person, who is not held to one mindset's conversations.
	everyMindset bool
	hits         int // for each wording, if not maxHits
}

// Folder is the markdown of one folder.
type Folder struct {
	Dir       string
	Documents []history.Document
	// Shows says which of them the asker may see. Nil means all.
	Shows func(name string) bool
}

// passage is a ticket, or a part of a file or of a message.
type passage struct {
	file         fileID
	ticket       forum.Number
	entry        journal.EntryID
	conversation journal.ConversationID
	part         int
	digest       string // of a file's part, while it is being indexed
}

// byWords returns the files that the asker may see, and a page of hits for each wording.
func (x *Index) byWords(ctx context.Context, asker Asker, query string) (files map[fileID]history.Document, pages [][]passage, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if files, err = x.catchUp(ctx, asker.Folders); err != nil {
		return nil, nil, err
	}
	err = x.Journal.Read(func(tx *journal.Tx) {
		for _, wording := range strings.SplitN(query, "|", maxWordings) {
			if sought := phrases(wording); len(sought) > 0 {
				pages = append(pages, rank(tx, asker.candidates(tx, sought, slices.Collect(maps.Keys(files))), sought, asker.From.ID, cmp.Or(asker.hits, maxHits)))
			}
		}
	})
	return files, pages, err
}

// Search returns the passages that best answer a question or some keywords, for a model.
func (x *Index) Search(ctx context.Context, asker Asker, query string) (string, error) {
	files, pages, err := x.byWords(ctx, asker, query)
	if err != nil || pages == nil {
		return "", cmp.Or(err, errors.New("the query needs at least one word"))
	}
	var nearest []passage
	if e := asker.Embedder; e.Model != "" && len(files) > 0 {
		if nearest, err = x.byMeaning(ctx, e, clip.End(query, queryLimit), files); err != nil {
			slog.Warn("notes not searched by meaning", "model", e.Model, "reason", err)
		}
	}
	var hits []string
	for _, p := range fuse(pages, nearest) {
		hit, err := x.show(asker, p, files)
		if err != nil {
			return "", err
		}
		if hit != "" {
			hits = append(hits, hit)
		}
	}
	return cmp.Or(strings.Join(hits, "\n\n"), "Nothing found. Other words may find it."), nil
}

// show reads a passage from its source. One that has gone since is empty.
func (x *Index) show(asker Asker, p passage, files map[fileID]history.Document) (string, error) {
	if document, ok := files[p.file]; ok {
		text, _ := document.Text()
		if found := partOf(text, p.part); found.text != "" {
			return fmt.Sprintf("%s, line %d:\n%s", document.Name, found.line, found.text), nil
		}
		return "", nil
	}
	return journal.View(x.Journal, func(tx *journal.Tx) string {
		if p.ticket != 0 {
			return asker.showTicket(tx, forum.Get(tx, p.ticket))
		}
		return asker.showMessage(tx, p)
	})
}

func (a Asker) showTicket(tx *journal.Tx, t forum.Ticket) string {
	text := cmp.Or(result(tx, t), forum.Brief(tx, t.Number))
	return fmt.Sprintf("Ticket %s, %s, %s, %s:\n%s",
		a.Viewer.Title(tx, t), t.Mindset, t.Status, t.Changed.Format(time.DateOnly), clip.End(text, partSize))
}

func result(tx *journal.Tx, t forum.Ticket) string {
	return strings.TrimSpace(strings.Join(slices.Compact([]string{t.Note, forum.LastReply(tx, t.Number)}), "\n"))
}

// showMessage adds the answer to a question, which is what a search is usually after.
func (a Asker) showMessage(tx *journal.Tx, p passage) string {
	m := tx.EntryText(p.entry)
	said := partOf(m.Text, p.part).text
	if said == "" {
		return ""
	}
	heading := fmt.Sprintf("Entry %d, in %s, %s", m.ID, a.place(tx, p.conversation), m.At.Format(time.DateOnly))
	if m.Role == model.Assistant {
		return heading + ", you wrote:\n" + said
	}
	if answer := tx.NextAnswer(m); answer != "" {
		said += "\nYou answered: " + clip.End(answer, partSize)
	}
	return heading + ", you were told:\n" + said
}

func (a Asker) place(tx *journal.Tx, id journal.ConversationID) string {
	if t := forum.Of(tx, id); t.Exists() {
		return a.Viewer.Title(tx, t)
	}
	c, url := tx.Conversation(id), ""
	if a.Viewer.Link != nil {
		url = a.Viewer.Link(c.Address)
	}
	return journal.Link{Label: cmp.Or(c.Name, "a conversation")}.Markdown(url)
}

// Tools returns the search tool.
func (x *Index) Tools(_ context.Context, s *tools.Scope) []turn.Tool {
	type search struct {
		Query string          `json:"query,omitempty" jsonschema:"Keywords or a question. Add other wordings after |, as in: doctor | GP"`
		Entry journal.EntryID `json:"entry,omitempty" jsonschema:"Instead: an entry to read in full"`
	}
	return []turn.Tool{tools.Repeatable(catalog.Search, "Search your notes, past chats and all tickets.",
		func(ctx context.Context, call turn.Call, a search) (turn.Result, error) {
			viewer, err := journal.View(x.Journal, func(tx *journal.Tx) forum.Viewer { return s.View(tx, call.Turn) })
			if err != nil {
				return turn.Result{}, err
			}
			asker := Asker{From: call.Turn.Conversation, Viewer: viewer, Folders: folders(s), Reminded: call.Turn.Cause == journal.Job}
			if x.Embedder != nil {
				asker.Embedder = x.Embedder(call.Turn)
			}
			if a.Entry != 0 {
				return tools.Text(journal.View(x.Journal, func(tx *journal.Tx) string { return asker.read(tx, a.Entry) }))
			}
			return tools.Text(x.Search(ctx, asker, a.Query))
		})}
}

// read returns a result of the asker's own conversation, or a message that a
// search could show them, with the rest of its turn.
func (a Asker) read(tx *journal.Tx, id journal.EntryID) string {
	first := tx.EntryText(id)
	if first.Role == model.Result && first.Conversation == a.From.ID {
		return tx.ToolResult(id).Text
	}
	c := tx.Conversation(first.Conversation)
	if first.Role == model.Result || c.Mindset != a.From.Mindset || !c.VisibleTo(a.From.Audience) || a.Viewer.Hides(tx, c.ID) {
		return "There is no such entry that you can read."
	}
	var lines []string
	for _, m := range tx.RestOfTurn(first) {
		switch {
		case m.Text != "":
			lines = append(lines, fmt.Sprintf("%s: %s", m.Role, m.Text))
		case m.Role == model.Result && c.ID == a.From.ID:
			lines = append(lines, fmt.Sprintf("(a tool's result: entry %d)", m.ID))
		}
	}
	return strings.Join(lines, "\n")
}

// folders returns the markdown that a turn may search.
func folders(s *tools.Scope) (found []Folder) {
	m, home := s.Mindset, s.Roster.Home
	if m.Member == 0 || m.Member == s.Turn.Conversation.Audience {
		found = append(found, Folder{Dir: m.Workspace.Dir(), Documents: m.Workspace.Markdown()})
	}
	return append(found, Folder{Dir: home.Dir(), Documents: home.Markdown(), Shows: func(name string) bool {
		file := filepath.Join(home.Dir(), name)
		switch {
		case strings.HasPrefix(name, "skills/"):
			holds := func(skill skills.Skill) bool { return skill.Dir != "" && strings.HasPrefix(file, skill.Dir+"/") }
			return !m.Separate && slices.ContainsFunc(s.Skills.Skills, holds)
		case path.Base(name) == "TEAM_MEMORY.md":
			return m.Member == 0 || strings.HasPrefix(m.Workspace.Dir(), filepath.Dir(file)+"/")
		}
		return m.Shares() && strings.HasPrefix(name, "workspaces/")
	}})
}
