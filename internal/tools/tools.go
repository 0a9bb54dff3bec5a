// Package tools holds the core tools, and what makes any tool: a thin wrapper that checks
// arguments and calls the package that owns the rules. Boundaries are enforced
// here and below, never by the prompt. Every byte of a description is paid for
// on every turn.
package tools

import (
	"context"
	"path/filepath"
	"slices"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/stamp"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/scheduler"
	"justin/skills"
	"justin/workspaces"
)

// Scope is the mindset and the turn that tools work for, and what they may reach.
type Scope struct {
	Journal   *journal.Journal
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Roster    *mindsets.Roster
	Mindset   mindsets.Mindset
	Turn      journal.Turn
	Skills    skills.Set
	// Viewer is the most that the turn could see of the board. Tools look through [Scope.View].
	Viewer forum.Viewer
	// Serves reports whether a mindset may be given work on a person's authority.
	Serves func(*journal.Tx, journal.MindsetID, journal.PersonID) bool
	// Folders are those that the owner has granted.
	Folders []workspaces.Grant
	// Trusted names the offered tools that are [turn.Tool.Trusted].
	Trusted []string
	// Change is how the turn's changes to files are committed. It is set before the Run of any tool that could make one.
	Change workspaces.Change
}

// Core returns the tools that need no feature.
func (s *Scope) Core() []turn.Tool {
	return slices.Concat(s.ticketTools(), s.reminderTools(), []turn.Tool{s.rememberTool()}, s.fileTools())
}

// View returns what a turn may see of the board. A separate agent's tickets are withheld
// unless everyone whose message led to the turn may use that agent.
func (s *Scope) View(tx *journal.Tx, t journal.Turn) forum.Viewer {
	viewer := s.Viewer
	viewer.Withheld = slices.DeleteFunc(s.Roster.Separate(), func(id journal.MindsetID) bool { return s.mayAsk(tx, t, id) == nil })
	return viewer
}

// Grants returns what the turn may use besides its workspace: the granted
// folders, and the files of its tickets.
func (s *Scope) Grants(tx *journal.Tx) []workspaces.Grant {
	grants := slices.Clone(s.Folders)
	for _, file := range forum.Readable(tx, s.Turn.Conversation.ID) {
		grants = append(grants, workspaces.Grant{Path: string(file)})
	}
	return grants
}

// Reach returns all that the turn's file tools can touch.
func (s *Scope) Reach() (workspaces.Reach, error) { return journal.View(s.Journal, s.ReachIn) }

// ReachIn is Reach within a transaction.
func (s *Scope) ReachIn(tx *journal.Tx) workspaces.Reach {
	return s.Mindset.Workspace.Reach(s.Grants(tx)...).From(s.startDir(tx))
}

// CheckoutsDir is the folder of a workspace that holds its tickets' working copies. Being hidden, it is not versioned.
const CheckoutsDir = ".checkouts"

// StartDir returns where the turn's commands and relative paths start: its ticket's checkout,
// or else its workspace. A command can swap a checkout for a link, so the path must never become a grant.
func (s *Scope) StartDir() (string, error) { return journal.View(s.Journal, s.startDir) }

func (s *Scope) startDir(tx *journal.Tx) string {
	workspace, dir := s.Mindset.Workspace.Dir(), forum.Of(tx, s.Turn.Conversation.ID).Work(tx).Dir
	if filepath.Dir(dir) != filepath.Join(workspace, CheckoutsDir) || !stamp.Of(dir).Folder() {
		return workspace // also if the ticket has been moved from another mindset
	}
	return dir
}

// define returns a tool that does nothing yet. Its arguments are the fields of A:
// named by their json tags, and required unless omitempty. A jsonschema tag
// describes one, and an enum tag lists its choices, separated by spaces.
func define[A any](id catalog.Tool, description string) turn.Tool {
	return turn.Tool{Tool: model.Tool{Name: id.Name, Description: description, Schema: schemaFor[A]().encoded}, Capability: id.Capability}
}

// WithArgs wraps f, which runs or gates a tool, so that it gets a call's arguments decoded.
func WithArgs[C, A, R any](f func(C, turn.Call, A) (R, error)) func(C, turn.Call) (R, error) {
	return func(c C, call turn.Call) (none R, _ error) {
		args, err := Decode[A](call)
		if err != nil {
			return none, err
		}
		return f(c, call, args)
	}
}

// Transactional makes a tool that only touches the journal.
func Transactional[A any](id catalog.Tool, description string, apply func(*journal.Tx, turn.Call, A) (string, error)) turn.Tool {
	tool := define[A](id, description)
	tool.Apply = WithArgs(apply)
	return tool
}

// External makes a tool with outside effects, which is not run again after a crash.
func External[A any](id catalog.Tool, description string, run func(context.Context, turn.Call, A) (turn.Result, error)) turn.Tool {
	tool := define[A](id, description)
	tool.Run = WithArgs(run)
	return tool
}

// Repeatable is External for a tool that is safe to run twice.
func Repeatable[A any](id catalog.Tool, description string, run func(context.Context, turn.Call, A) (turn.Result, error)) turn.Tool {
	tool := External(id, description, run)
	tool.Repeatable = true
	return tool
}

// Text returns a result that is only text.
func Text(text string, err error) (turn.Result, error) { return turn.Result{Text: text}, err }
