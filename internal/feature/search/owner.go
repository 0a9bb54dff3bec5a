package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/journal"
	"justin/mindsets"
)

// Hit is a passage as a person is shown it. It is in a file, or else in a conversation.
type Hit struct {
	Text         string
	File         string
	Mindset      journal.MindsetID // whose file it is; empty for a shared one
	Conversation journal.ConversationID
	Said         time.Time // zero for a ticket itself
}

// ForOwner searches what any of the mindsets could find for the owner in private.
func (x *Index) ForOwner(ctx context.Context, roster *mindsets.Roster, query string) (hits []Hit, _ error) {
	if query == "" { // which need not wait for the index
		return nil, nil
	}
	asker := Asker{From: journal.Conversation{Audience: journal.Owner}, everyMindset: true, hits: 4 * maxHits,
		Folders: []Folder{{Dir: roster.Home.Dir(), Documents: roster.Home.Markdown()}}}
	holders := map[string]journal.MindsetID{}
	for _, m := range roster.Mindsets {
		if m.Member == 0 {
			holders[m.Workspace.Dir()] = m.ID
			asker.Folders = append(asker.Folders, Folder{Dir: m.Workspace.Dir(), Documents: m.Workspace.Markdown()})
		}
	}
	files, pages, err := x.byWords(ctx, asker, strings.ReplaceAll(query, "|", " "))
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(pages...) {
		hit := Hit{Conversation: p.conversation}
		if document, ok := files[p.file]; ok {
			hit.File = document.Name
			hit.Text, _ = document.Text() // one that has gone since is left out
		}
		err := x.Journal.Read(func(tx *journal.Tx) {
			switch {
			case p.file != 0:
				hit.Mindset = holders[journal.Get[string](tx, "SELECT folder FROM search_files WHERE id = ?", p.file)]
			case p.ticket != 0:
				hit.Text = result(tx, forum.Get(tx, p.ticket)) + "\n" + forum.Brief(tx, p.ticket)
			default:
				m := tx.EntryText(p.entry)
				hit.Text, hit.Said = m.Text, m.At
			}
		})
		if err != nil {
			return nil, err
		}
		if hit.Text = fromMatch(partOf(hit.Text, p.part).text, query); hit.Text != "" {
			hits = append(hits, hit)
		}
	}
	return hits, nil
}

// fromMatch drops the lines before the first that has the start of one of a query's words.
func fromMatch(text, query string) string {
	lines, sought := strings.SplitAfter(text, "\n"), phrases(query)
	first := slices.IndexFunc(lines, func(line string) bool {
		return slices.ContainsFunc(sought, func(p string) bool {
			return strings.Contains(strings.ToLower(line), fmt.Sprintf("%.4s", strings.Trim(p, `"`)))
		})
	})
	return strings.Join(lines[max(first, 0):], "")
}
