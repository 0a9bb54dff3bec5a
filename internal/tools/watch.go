package tools

import (
	"context"
	"slices"
	"strings"

	"justin/internal/journal"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/workspaces/history"
)

const watches = "watches"

// A change to a file that enters a prompt is named in its thread. A watch is
// how those files stood when work began, kept until the thread has been told,
// so that a crash hides nothing.
type watch struct {
	Conversation journal.ConversationID `json:"conversation"`
	Mindset      journal.MindsetID      `json:"mindset"`
	Before       history.Digests        `json:"before"`
}

// Watch comes before work that may change files outside a turn. Its result must be
// called when that work ends, and returns a step that names the changed prompt
// files in the thread, after a heading.
func (s *Scope) Watch(key, heading string) (end func() func(*journal.Tx)) {
	workspace, change := s.Mindset.Workspace, s.Change
	before, reviewRoles := workspace.Begin(), s.holdRoles()
	s.saveWatch(key)
	return func() func(*journal.Tx) {
		defer reviewRoles()
		files := workspace.End(before, change)
		return func(tx *journal.Tx) {
			if ForgetWatch(tx, key); len(files) > 0 {
				tx.Say(journal.Output{Conversation: s.Turn.Conversation.ID, Text: heading + ": " + formatFiles(files) + "."})
			}
		}
	}
}

// WatchTurn is [Scope.Watch] for a turn, whose tools come from [Scope.Attribute].
// Its result returns the sentence that names the files, and [ForgetWatch] follows.
func (s *Scope) WatchTurn(key string) (end func() string) {
	before := s.Mindset.Workspace.Mark()
	s.saveWatch(key)
	return func() string {
		if files := s.Mindset.Workspace.Changed(before, s.Change); len(files) > 0 {
			return "Updated " + formatFiles(files) + "."
		}
		return ""
	}
}

func (s *Scope) saveWatch(key string) {
	w := watch{s.Turn.Conversation.ID, s.Mindset.ID, s.Mindset.Workspace.Digests()}
	// A fault of the journal ends the work at its next commit.
	_ = s.Journal.Update(func(tx *journal.Tx) { journal.SetRecord(tx, watches, key, w) })
}

// Attribute has what changes during a call of these tools committed as the
// mindset's. What changes between calls is a person's.
func (s *Scope) Attribute(offered []turn.Tool) []turn.Tool {
	for i, tool := range offered {
		if tool.Run != nil && !tool.Parallel {
			offered[i].Run = func(ctx context.Context, call turn.Call) (result turn.Result, err error) {
				if s.During(func() { result, err = tool.Run(ctx, call) }) {
					result.Text += "\nIDENTITY.md was put back: a new name or role needs the owner's yes, and they have been asked."
				}
				return result, err
			}
		}
	}
	return offered
}

// During has what work changes committed as the mindset's, and reports whether its role had to be put back.
func (s *Scope) During(work func()) (restored bool) {
	reviewRoles := s.holdRoles()
	defer func() { restored = reviewRoles() }()
	s.Mindset.Workspace.During(s.Change, work)
	return false
}

// ForgetWatch forgets a watch, in the commit that names its changes.
func ForgetWatch(tx *journal.Tx, key string) { tx.SetMark(watches, key, "") }

func formatFiles(files []string) string { return "`" + strings.Join(files, "`, `") + "`" }

// ReportInterruptedChanges names the changes of the work that a crash has cut off. It
// must run before any new work begins.
func ReportInterruptedChanges(j *journal.Journal, find func(journal.MindsetID) (mindsets.Mindset, error)) error {
	left, err := journal.View(j, func(tx *journal.Tx) []journal.Record[watch] { return journal.Records[watch](tx, watches) })
	if err != nil || len(left) == 0 {
		return err
	}
	changed := map[journal.ConversationID][]string{} // a turn and its background commands share a thread
	for _, r := range left {
		m, err := find(r.Value.Mindset)
		if err != nil {
			continue // no prompt is made from the files of a mindset that is gone
		}
		if files := m.Workspace.Digests().Since(r.Value.Before); len(files) > 0 {
			changed[r.Value.Conversation] = append(changed[r.Value.Conversation], files...)
		}
	}
	return j.Update(func(tx *journal.Tx) {
		for _, r := range left {
			ForgetWatch(tx, r.Key)
		}
		for id, files := range changed {
			slices.Sort(files)
			tx.Say(journal.Output{Conversation: id,
				Text: "*Updated before justin went down, or while it was down: " + formatFiles(slices.Compact(files)) + ".*"})
		}
	})
}
