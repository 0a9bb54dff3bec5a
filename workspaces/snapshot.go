package workspaces

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"justin/workspaces/internal/git"
)

const (
	snapshotBranch = "justin-snapshot"
	snapshotFile   = "snapshot.json"
	omissionsFile  = "left-out.json"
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
func (h *Home) nextSnapshot(ctx context.Context, theirs git.Hash, b Backup) (git.Update, error) {
	update := git.Update{Branch: snapshotBranch}
	next, errNext := b.Snapshot(h.redact)
	previous, errPrevious := h.fileAt(ctx, theirs, snapshotFile)
	omissions, err := json.MarshalIndent(h.Omissions(), "", "  ")
	if err := errors.Join(errNext, errPrevious, err); err != nil {
		return update, err
	}
	var succession Succession
	if b.Compare != nil && len(previous) > 0 {
		succession = b.Compare(previous, next)
	}
	if succession.MoreReaders {
		if err := h.shared.repo.Keep(ctx, theirs); err != nil {
			return update, err
		}
		theirs, update.Replace = "", true
	} else if succession.Poorer {
		h.report(b, fmt.Sprintf("The backup had tickets that this home does not know. To get them back, "+
			"restore into a new home with: justin restore URL --snapshot %.12s", theirs))
	}
	commit := h.newCommit(Change{Author: "justin", Subject: "Save the tickets and reminders"})
	commit.Files[snapshotFile] = git.File{Mode: git.Plain, Content: string(next)}
	commit.Files[omissionsFile] = git.File{Mode: git.Plain, Content: string(omissions)}
	update.To, err = h.shared.repo.CommitOn(ctx, theirs, commit)
	return update, err
}

// fileAt returns nothing if there is no such commit or file.
func (h *Home) fileAt(ctx context.Context, commit git.Hash, name string) ([]byte, error) {
	tree, err := h.shared.repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	content, err := h.shared.repo.Content(ctx, tree[name])
	return []byte(content), err
}
