package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"justin/workspaces/history"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

const (
	snapshotBranch = "justin-snapshot"
	snapshotFile   = "snapshot.json"
	omissionsFile  = "left-out.json"
	// lostFile names each snapshot on the branch that a poorer one has followed.
	lostFile = "lost-snapshots.txt"
)

// Succession is how a snapshot stands to the one before it.
type Succession struct {
	// Poorer means that it lacks what the one before had, and not because that ended.
	Poorer bool
	// MoreReaders means that people may now read the backup who must not see the earlier ones.
	MoreReaders bool
}

// nextSnapshot commits the snapshot and the omissions on top of the remote's,
// so that every earlier snapshot can still be restored.
func (b Backup) nextSnapshot(ctx context.Context, theirs git.Hash) (git.Update, error) {
	update := git.Update{Branch: snapshotBranch}
	next, errNext := b.Snapshot()
	previous, errPrevious := b.fileAt(ctx, theirs, snapshotFile)
	lost, errLost := b.fileAt(ctx, theirs, lostFile)
	omissions, err := json.MarshalIndent(b.Omissions(), "", "  ")
	if err := errors.Join(errNext, errPrevious, errLost, err); err != nil {
		return update, err
	}
	commit := b.History.NewCommit(history.Change{Author: "justin", Subject: "Save the tickets and reminders"})
	commit.Files[snapshotFile] = git.File{Mode: git.Plain, Content: string(next)}
	commit.Files[omissionsFile] = git.File{Mode: git.Plain, Content: string(omissions)}
	succession := b.Compare(previous, next)
	if succession.Poorer {
		lost = fmt.Appendf(lost, "%.12s\n", theirs)
		commit.Files[lostFile] = git.File{Mode: git.Plain, Content: string(lost)}
		b.report("The backup had tickets, reminders or a team that this home does not know. To get them back, "+
			"restore into a new home with: justin restore URL --snapshot %.12s", theirs)
	}
	if succession.MoreReaders && len(lost) > 0 {
		b.report("The backup's earlier snapshots hold your private reminders, but they stay, as some are the only copy of a lost journal (%s). "+
			"Before you let the team read the repository, restore what you need and delete its branch %s.", strings.Join(strings.Fields(string(lost)), ", "), snapshotBranch)
	} else if succession.MoreReaders {
		ref, err := b.repo().Keep(ctx, theirs)
		if err != nil {
			return update, err
		}
		b.report("The backup's snapshots start afresh for the team, as the earlier ones hold your private reminders. "+
			"Those stay in the home's own repository, as %s.", ref)
		theirs, update.Replace = "", true
	}
	update.To, err = b.repo().CommitOn(ctx, theirs, commit)
	return update, err
}

// fileAt returns nothing if there is no such commit or file.
func (b Backup) fileAt(ctx context.Context, commit git.Hash, name string) ([]byte, error) {
	tree, err := b.repo().Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	content, err := b.repo().Content(ctx, tree[name])
	return []byte(content), err
}

// Omissions are the paths that a backup leaves out, by the reason.
type Omissions map[layout.Reason][]string

// Omissions returns those of the last sync.
func (b Backup) Omissions() Omissions { return b.History.Omissions() }

// String gives a line to each reason, with its first few paths.
func (o Omissions) String() string {
	const shown = 12
	var out strings.Builder
	for _, why := range slices.Sorted(maps.Keys(o)) {
		var names []string
		for _, name := range o[why][:min(len(o[why]), shown)] {
			if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, ", ") {
				name = quoted
			}
			names = append(names, name)
		}
		if more := len(o[why]) - shown; more > 0 {
			names = append(names, fmt.Sprintf("and %d more (see %s on the branch %s)", more, omissionsFile, snapshotBranch))
		}
		fmt.Fprintf(&out, "  %s: %s\n", why, strings.Join(names, ", "))
	}
	return out.String()
}
