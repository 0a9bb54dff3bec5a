package page

import (
	"cmp"
	"context"
	"strings"

	"justin/internal/journal"
	"justin/workspaces/history"
)

const (
	commitsShown = 30
	mostCommits  = 500
	diffLines    = 400 // of one commit
)

// Memory is the history of what the mindsets remember.
type Memory struct {
	Only    journal.MindsetID
	Commits []Commit
	More    int // how many to ask for in order to see more
	Problem string
}

// Commit is a commit with its diff parsed.
type Commit struct {
	history.Commit
	Files          []string
	Lines          []DiffLine
	Added, Removed int
	Hidden         int // lines left out
}

// DiffLine is one line of a diff.
type DiffLine struct {
	Kind string // file, hunk, added, removed or context
	Text string
}

// ReadMemory reads the latest commits, of one mindset or of all. It runs git, so it must be outside a transaction.
func ReadMemory(ctx context.Context, s Services, only journal.MindsetID, commits int) (Memory, error) {
	roster := s.Settings().Roster
	p := Memory{Only: only}
	if m, known := roster.Get(p.Only); p.Only != "" && (!known || m.Member != 0) {
		return p, ErrMissing
	}
	n := min(cmp.Or(commits, commitsShown), mostCommits)
	// The turn that made this page refresh may not have been committed yet.
	flushed := roster.Home.Flush(ctx)
	history, err := roster.Home.History(ctx, string(p.Only), n)
	if err := cmp.Or(err, flushed); err != nil {
		p.Problem = s.Secrets.Redact(err.Error())
	}
	for _, c := range history {
		p.Commits = append(p.Commits, readDiff(c))
	}
	if len(history) == n && n < mostCommits {
		p.More = 4 * n
	}
	return p, nil
}

func readDiff(source history.Commit) Commit {
	c := Commit{Commit: source}
	inHunk := false
	for text := range strings.Lines(source.Diff) {
		line := DiffLine{"context", strings.TrimRight(text, "\r\n")}
		switch {
		case strings.HasPrefix(text, "diff --git "):
			paths := strings.TrimPrefix(line.Text, "diff --git ") // twice the same, as renames are not looked for
			inHunk, line = false, DiffLine{"file", strings.TrimPrefix(strings.Trim(paths[:len(paths)/2], `"`), "a/")}
			c.Files = append(c.Files, strings.TrimPrefix(line.Text, "workspaces/"))
		case strings.HasPrefix(text, "@@"):
			inHunk, line.Kind = true, "hunk"
		case !inHunk || line.Text == "" || text[0] == '\\':
			continue
		case text[0] == '+':
			line = DiffLine{"added", line.Text[1:]}
			c.Added++
		case text[0] == '-':
			line = DiffLine{"removed", line.Text[1:]}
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
