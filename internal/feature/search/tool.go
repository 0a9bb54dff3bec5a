package search

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/skills"
)

// Tools returns the search tool.
func (x *Index) Tools(_ context.Context, s *tools.Scope) []turn.Tool {
	type search struct {
		Query string `json:"query"`
	}
	return []turn.Tool{tools.Repeatable(catalog.Search, "Your notes, past chats and all tickets.",
		func(ctx context.Context, call turn.Call, a search) (turn.Result, error) {
			viewer, err := journal.View(x.Journal, func(tx *journal.Tx) forum.Viewer { return s.View(tx, call.Turn) })
			if err != nil {
				return turn.Result{}, err
			}
			return tools.Text(x.Search(ctx, Asker{From: call.Turn.Conversation, Viewer: viewer, Folders: folders(s)}, a.Query))
		})}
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
