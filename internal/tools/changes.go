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

// baselines is the scope of the stored records, which keep their released name.
const baselines = "watches"

// A baseline is how the files that enter a prompt stood when work began. Each change to
// them is reported in the thread, and the baseline is stored until then, so that a crash hides none.
type baseline struct {
	Conversation journal.ConversationID `json:"conversation"`
	Mindset      journal.MindsetID      `json:"mindset"`
	Before       history.Digests        `json:"before"`
}

// TrackChanges is called before work that may change files outside a turn, and end after it.
// End returns a journal update that posts the heading and the changed prompt files in the thread.
func (s *Scope) TrackChanges(key, heading string) (end func() func(*journal.Tx)) {
	workspace, change := s.Mindset.Workspace, s.Change
	before, reviewRoles := workspace.Begin(), s.holdRoles()
	s.saveBaseline(key)
	return func() func(*journal.Tx) {
		defer reviewRoles()
		files := workspace.End(before, change)
		return func(tx *journal.Tx) {
			if ForgetBaseline(tx, key); len(files) > 0 {
				tx.Say(journal.Output{Conversation: s.Turn.Conversation.ID, Text: heading + ": " + formatFiles(files) + "."})
			}
		}
	}
}

// TrackTurn is [Scope.TrackChanges] for a turn, whose tools must be wrapped by [Scope.Attribute].
// End returns the sentence that names the files. The commit that posts it calls [ForgetBaseline].
func (s *Scope) TrackTurn(key string) (end func() string) {
	before := s.Mindset.Workspace.Mark()
	s.saveBaseline(key)
	return func() string {
		if files := s.Mindset.Workspace.Changed(before, s.Change); len(files) > 0 {
			return "Updated " + formatFiles(files) + "."
		}
		return ""
	}
}

func (s *Scope) saveBaseline(key string) {
	b := baseline{s.Turn.Conversation.ID, s.Mindset.ID, s.Mindset.Workspace.Digests()}
	// A fault of the journal ends the work at its next commit.
	_ = s.Journal.Update(func(tx *journal.Tx) { journal.SetRecord(tx, baselines, key, b) })
}

// Attribute wraps tools so that git credits the mindset with the files that change
// during their calls. A change between two calls is credited to a person.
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

// During runs work, and credits the mindset with the files that change meanwhile. If it
// changed its own name or role, IDENTITY.md is restored until the owner approves.
func (s *Scope) During(work func()) (restored bool) {
	reviewRoles := s.holdRoles()
	defer func() { restored = reviewRoles() }()
	s.Mindset.Workspace.During(s.Change, work)
	return false
}

// ForgetBaseline deletes a baseline, in the commit that reports its changes.
func ForgetBaseline(tx *journal.Tx, key string) { tx.SetMark(baselines, key, "") }

func formatFiles(files []string) string { return "`" + strings.Join(files, "`, `") + "`" }

// ReportInterruptedChanges names the changes of the work that a crash has cut off. It
// must run before any new work begins.
func ReportInterruptedChanges(j *journal.Journal, find func(journal.MindsetID) (mindsets.Mindset, error)) error {
	left, err := journal.View(j, func(tx *journal.Tx) []journal.Record[baseline] { return journal.Records[baseline](tx, baselines) })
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
			ForgetBaseline(tx, r.Key)
		}
		for id, files := range changed {
			slices.Sort(files)
			tx.Say(journal.Output{Conversation: id,
				Text: "*Updated before justin went down, or while it was down: " + formatFiles(slices.Compact(files)) + ".*"})
		}
	})
}
