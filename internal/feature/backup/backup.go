// Package backup keeps the home's remote current, and carries the open tickets,
// what they wait for, the reminders, the team and the channels' IDs along with its files.
//
// A snapshot holds no member's talk, notes or private reminders, and no
// invitation. Importing one is a single commit, so it happens whole or not at all.
package backup

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/feature/github"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/wake"
	"justin/scheduler"
	"justin/workspaces/backup"
	"justin/workspaces/history"
)

const (
	version = 1
	// The journal's marks: its random ID, and a digest of the snapshot that it was given.
	markScope, idMark, importMark = "backup", "journal", "imported"
)

type snapshot struct {
	Version   int                `json:"version"`
	Journal   string             `json:"journal,omitempty"` // its ID, which a restored one keeps
	Team      []team.Saved       `json:"team,omitempty"`
	Board     forum.Snapshot     `json:"board"`
	Reminders json.RawMessage    `json:"reminders"`
	Pulls     []github.SavedWait `json:"pulls,omitempty"`
	Names     []journal.Name     `json:"names,omitempty"`
}

func (s snapshot) reminders() int {
	var list []json.RawMessage
	_ = json.Unmarshal(s.Reminders, &list) // the scheduler refuses what is no list
	return len(list)
}

// audience is who reads the backup: the owner alone, unless there is a team to share it with.
func audience(tx *journal.Tx) journal.PersonID {
	if slices.ContainsFunc(tx.People(), func(p journal.Person) bool { return p.Handle != "" }) {
		return journal.Everyone
	}
	return journal.Owner
}

// Export returns a journal's snapshot. The same state gives the same bytes.
func Export(j *journal.Journal) ([]byte, error) {
	s := snapshot{Version: version}
	err := j.Write(func(tx *journal.Tx) (err error) {
		if s.Journal = tx.Mark(markScope, idMark); s.Journal == "" {
			s.Journal = rand.Text()
			tx.SetMark(markScope, idMark, s.Journal)
		}
		var reminded []journal.ConversationID
		for _, r := range scheduler.List(tx, journal.Everyone) {
			reminded = append(reminded, r.Conversation)
		}
		s.Team, s.Board = team.Export(tx), forum.Export(tx, reminded)
		reader := audience(tx)
		s.Pulls, s.Names = github.ExportWaits(tx, reader), tx.Names()
		s.Reminders, err = scheduler.Export(tx, reader)
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(s, "", "  ")
}

// ErrRestored means that a journal has been given this snapshot already.
var ErrRestored = errors.New("this home's journal was restored before; move state/ aside")

// Imported is what came back from a snapshot.
type Imported struct {
	Tickets, Reminders int
	// Losses says what could not be mended in a damaged one.
	Losses []string
}

// Import puts a snapshot in a journal that has no tickets. It needs no
// configuration, whose secrets a new machine may not have yet; zone stands in
// for any that is damaged. The result holds with [ErrRestored] too.
func Import(j *journal.Journal, data []byte, zone *time.Location) (Imported, error) {
	var s snapshot
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	data, losses, err := salvage(data, zone)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return Imported{}, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	if s.Version != version {
		return Imported{}, fmt.Errorf("the snapshot has format %d, and this build reads %d: install the justin that made it", s.Version, version)
	}
	tracker := forum.Tracker{Settings: func() forum.Settings { return forum.Settings{} }}
	clock := scheduler.New(j, func() scheduler.Settings { return scheduler.Settings{Zone: time.UTC} }, nil)
	err = j.Write(func(tx *journal.Tx) (err error) {
		if tx.Mark(markScope, importMark) == digest {
			return ErrRestored
		} else if tx.Restored() {
			return errors.New("this home's journal was restored from another snapshot; name that one, or restore into a new home")
		}
		// The team comes first, so that tickets and reminders find their people in it.
		if err = team.Restore(tx, s.Team); err != nil {
			return err
		}
		if err = forum.Import(tx, s.Board); err == nil {
			_, err = clock.Import(tx, s.Reminders)
			github.ImportWaits(tx, s.Pulls)
			tx.SetNames(s.Names)
			tracker.Resume(tx)
			tx.SetRestored()
			tx.SetMark(markScope, idMark, s.Journal)
			tx.SetMark(markScope, importMark, digest)
		}
		return err
	})
	return Imported{len(s.Board.Tickets), s.reminders(), losses}, err
}

func compare(previous, next []byte) backup.Succession {
	var before, after snapshot
	if json.Unmarshal(previous, &before) != nil || json.Unmarshal(next, &after) != nil {
		return backup.Succession{}
	}
	another := before.Journal != "" && before.Journal != after.Journal // the first release named none
	empty := before.Board.Highest == 0 && len(before.Team) == 0 && before.reminders() == 0
	return backup.Succession{
		Poorer: another && !empty || after.Board.Highest < before.Board.Highest, // a number is never used again
		// Until there is a team, a snapshot holds the reminders in the owner's DMs.
		MoreReaders: len(before.Team) == 0 && len(after.Team) > 0,
	}
}

// For returns the backup of a home and its journal, whose problems go to the owner.
func For(home *history.Store, j *journal.Journal, redact func(string) string, gitHubToken func() string) backup.Backup {
	return backup.Backup{
		History: home, Redact: redact, GitHubToken: gitHubToken, Compare: compare,
		Snapshot: func() ([]byte, error) {
			data, err := Export(j)
			if err != nil {
				return nil, err
			}
			return mask(data, redact)
		},
		Report: func(problem string) {
			if err := j.Update(func(tx *journal.Tx) { tx.Warn(journal.Owner, problem) }); err != nil {
				slog.Error("the owner was not told of a problem with the backup", "reason", err)
			}
		},
	}
}

// Run backs a home up until ctx ends. Talk that changes no ticket, reminder or member
// causes no push, and without a remote the journal is not even read.
func Run(ctx context.Context, j *journal.Journal, b backup.Backup) error {
	changed := wake.NewSignal()
	j.Subscribe(func(event journal.Event) {
		if event.Topic == journal.Changed {
			changed.Raise()
		}
	})
	b.Run(ctx, changed)
	return nil
}
