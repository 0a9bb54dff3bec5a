package schedules

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"justin/internal/journal"
	"justin/internal/lazy"
)

const (
	checklistFile = "HEARTBEAT.md"
	silence       = "NO_REPLY"
	// repeatAfter is when a heartbeat may bring up the same thing again.
	repeatAfter = 24 * time.Hour
)

// checklist returns what a heartbeat asks of its mindset, or "" if that is nothing.
func (j *Jobs) checklist(tx *journal.Tx, job Job) string {
	m, ok := j.assistant.Settings().Roster.Get(job.Mindset)
	if !ok {
		return ""
	}
	file := m.Workspace.PromptFile(checklistFile)
	if file.Problem != "" {
		tx.Warn(journal.Owner, file.Problem)
	}
	text := "Heartbeat. " + cmp.Or(job.Text, "Go through the checklist below.")
	switch {
	case !emptyChecklist(file.Text):
		text += "\n\n# " + checklistFile + "\n" + file.Text
	case job.Text == "" || strings.Contains(job.Text, checklistFile):
		return ""
	}
	if last := lastCopy(tx, job.Name); tx.Now().Sub(last.At) < repeatAfter {
		text += fmt.Sprintf("\n\n# Already said, %v ago; do not repeat it\n%s", tx.Now().Sub(last.At).Round(time.Minute), last.Text)
	}
	return text + "\n\nOnly your last message is posted. Unless a person should know something now, answer just " + silence + "."
}

// dropUnsentText takes the model's text out of a reply if the job is silent, or if
// the model chose to say nothing. What the program has added stays.
func dropUnsentText(end *journal.Ending, silent bool) {
	if added, spoke := strings.CutPrefix(end.Reply.Text, end.Said); silent || !spoke {
		end.Said, end.Reply.Text = "", strings.TrimSpace(added)
	}
}

// scaffolding matches what a checklist has before anyone fills it in: comments,
// headings, rules, fences, and list items or boxes with no text.
var scaffolding = lazy.Regexp(`(?s:<!--.*?-->)|(?m:^[\pZ\t]*(?:` + strings.Join([]string{
	`#+(?:[\pZ\t].*)?`, // a heading
	`[-*_=]{3,}`,       // a rule
	"```" + `\w*`,      // a fence
	`(?:[-*+•–—]|\d+[.)])[\pZ\t]*(?:\[[\pZxX]?\])?`, // an empty item
}, "|") + `)[\pZ\t\r]*$)`)

// emptyChecklist reports whether a HEARTBEAT.md asks for nothing, so that a
// heartbeat needs no model call.
func emptyChecklist(markdown string) bool {
	// The second pass is for what shared its line with a comment.
	rest := scaffolding().ReplaceAllString(strings.TrimPrefix(markdown, "\ufeff"), "")
	return strings.TrimSpace(scaffolding().ReplaceAllString(rest, "")) == ""
}
