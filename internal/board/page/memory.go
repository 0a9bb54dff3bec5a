package page

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/journal"
	"justin/workspaces/history"
)

const (
	commitsShown = 30
	mostCommits  = 500
	diffLines    = 400 // of one commit
)

// Memory is the history of what one mindset remembers, or all of them.
type Memory struct {
	only    journal.MindsetID
	commits []history.Commit
	more    int // how many to ask for in order to see more
	problem string
}

// ReadMemory reads so many of the latest commits, or the usual number for 0. It runs git, so it must be outside a transaction.
func ReadMemory(ctx context.Context, s Services, only journal.MindsetID, n int) Memory {
	home, n := s.Settings().Roster.Home, min(cmp.Or(n, commitsShown), mostCommits)
	// The turn that made this page refresh may not have been committed yet.
	flushed := home.Flush(ctx)
	commits, err := home.History(ctx, string(only), n)
	m := Memory{only: only, commits: commits}
	if err := cmp.Or(err, flushed); err != nil {
		m.problem = s.Secrets.Redact(err.Error())
	}
	if len(commits) == n && n < mostCommits {
		m.more = 4 * n
	}
	return m
}

// Show is its [Content].
func (m Memory) Show(v *View, _ *journal.Tx) (g.Node, error) {
	filters := g.Map(v.mindsets, func(of mindset) g.Node { return tab("?mindset="+query(of.ID), of.Name, of.ID == m.only) })
	return g.Group{titleBar("Memory", tabs(tab(v.Root+"/memory", "All", m.only == ""), filters)), sheet(
		v.history(m),
		g.If(len(m.commits) == 0, blank("Nothing learned yet", g.Text("What the mindsets remember is markdown in git, and each change shows here."))))}, nil
}

func (v *View) history(m Memory) g.Node {
	return g.Group{
		g.If(m.problem != "", h.P(h.Class("problem"), g.Text(m.problem))),
		later(func() g.Node { return g.Map(m.commits, v.commit) }),
		g.If(m.more > 0, more(v.Root+"/memory?mindset="+query(m.only)+"&commits="+decimal(m.more), "Show older")),
	}
}

func (v *View) commit(c history.Commit) g.Node {
	const unfolded = 12 // a diff of fewer lines starts open
	id, d, files := fmt.Sprintf("%.8s", c.ID), readDiff(c.Diff), ""
	if len(d.files) > 0 {
		files = d.files[0] + when(len(d.files) > 1, " and more") + " · "
	}
	byline := h.Small(g.Text(c.Author+" · "), v.shortTime(c.Time), g.Text(" · "+files), code(id))
	return h.Details(h.ID("commit-"+c.ID), h.Class("commit"), g.If(len(d.lines) < unfolded, h.Open()),
		h.Summary(icon("next"), h.Div(bold(c.Subject), byline), h.Ins(g.Text("+"+decimal(d.added))), h.Del(g.Text("−"+decimal(d.removed)))),
		h.Div(h.Class("diff"),
			g.Map(d.lines, diffRow),
			g.If(d.hidden > 0, diffRow(diffLine{"hunk", comma(d.hidden) + " more lines are in git"}))),
		h.Form(h.Class("undo"), postTo(v.Root+"/commits/"+c.ID+"/undo"), h.Button(g.Text("Undo this change")), formProblem()))
}

func diffRow(l diffLine) g.Node { return h.Div(h.Class(l.kind), g.Text(l.text)) }

type diff struct {
	files          []string
	lines          []diffLine
	added, removed int
	hidden         int // lines left out
}

type diffLine struct {
	kind string // file, hunk, added, removed or context
	text string
}

func readDiff(source string) (d diff) {
	inHunk := false
	for text := range strings.Lines(source) {
		line := diffLine{"context", strings.TrimRight(text, "\r\n")}
		switch {
		case strings.HasPrefix(text, "diff --git "):
			paths := strings.TrimPrefix(line.text, "diff --git ") // twice the same, as renames are not looked for
			inHunk, line = false, diffLine{"file", strings.TrimPrefix(strings.Trim(paths[:len(paths)/2], `"`), "a/")}
			d.files = append(d.files, strings.TrimPrefix(line.text, "workspaces/"))
		case strings.HasPrefix(text, "@@"):
			inHunk, line.kind = true, "hunk"
		case !inHunk || line.text == "" || text[0] == '\\':
			continue
		case text[0] == '+':
			line = diffLine{"added", line.text[1:]}
			d.added++
		case text[0] == '-':
			line = diffLine{"removed", line.text[1:]}
			d.removed++
		default:
			line.text = line.text[1:]
		}
		if len(d.lines) < diffLines {
			d.lines = append(d.lines, line)
		} else {
			d.hidden++
		}
	}
	return d
}
