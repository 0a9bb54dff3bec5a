package board

import (
	"cmp"
	"net/http"
	"strings"

	"justin/internal/journal"
	"justin/workspaces"
)

const (
	commitsShown = 30
	mostCommits  = 500
	diffLines    = 400 // of one commit
)

type memory struct {
	Only    journal.MindsetID
	Commits []commit
	More    int // how many to ask for in order to see more
	Problem string
}

type commit struct {
	workspaces.Commit
	Files          []string
	Lines          []diffLine
	Added, Removed int
	Hidden         int // lines left out
}

type diffLine struct {
	Kind string // file, hunk, added, removed or context
	Text string
}

func (s *site) showMemory(w http.ResponseWriter, r *http.Request) error {
	query, roster := r.URL.Query(), s.Settings().Roster
	page := memory{Only: journal.MindsetID(query.Get("mindset"))}
	if m, known := roster.Get(page.Only); page.Only != "" && (!known || m.Member != 0) {
		return errMissing
	}
	n := min(cmp.Or(number[int](query.Get("commits")), commitsShown), mostCommits)
	// The turn that made this page refresh may not have been committed yet.
	flushed := roster.Home.Flush(r.Context())
	history, err := roster.Home.History(r.Context(), string(page.Only), n)
	if err := cmp.Or(err, flushed); err != nil {
		page.Problem = s.Secrets.Redact(err.Error())
	}
	for _, c := range history {
		page.Commits = append(page.Commits, readDiff(c))
	}
	if len(history) == n && n < mostCommits {
		page.More = 4 * n
	}
	return show(s, w, r, "memory", view.memoryPage, func(*journal.Tx, *frame) (memory, error) { return page, nil })
}

func readDiff(source workspaces.Commit) commit {
	c := commit{Commit: source}
	inHunk := false
	for text := range strings.Lines(source.Diff) {
		line := diffLine{"context", strings.TrimRight(text, "\r\n")}
		switch {
		case strings.HasPrefix(text, "diff --git "):
			paths := strings.TrimPrefix(line.Text, "diff --git ") // twice the same, as renames are not looked for
			inHunk, line = false, diffLine{"file", strings.TrimPrefix(strings.Trim(paths[:len(paths)/2], `"`), "a/")}
			c.Files = append(c.Files, strings.TrimPrefix(line.Text, "workspaces/"))
		case strings.HasPrefix(text, "@@"):
			inHunk, line.Kind = true, "hunk"
		case !inHunk || line.Text == "" || text[0] == '\\':
			continue
		case text[0] == '+':
			line = diffLine{"added", line.Text[1:]}
			c.Added++
		case text[0] == '-':
			line = diffLine{"removed", line.Text[1:]}
			c.Removed++
		default:
			line.Text = line.Text[1:]
		}
		if len(c.Lines) < diffLines {
			c.Lines = append(c.Lines, line)
		} else {
			c.Hidden++
		}
	}
	return c
}
