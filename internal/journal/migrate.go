package journal

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// Each folder takes the schema to the next version. A released one never changes.
//
//go:embed migrations
var migrations embed.FS

// ErrNewer means that the journal was written by a later build.
var ErrNewer = errors.New("the journal is from a newer justin: install that version or a later one")

func (j *Journal) migrate() error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	version := func(tx *Tx) int { return Get[int](tx, "PRAGMA user_version") }
	if found, err := View(j, version); err != nil || found == len(steps) {
		return err
	}
	return j.Write(func(tx *Tx) error {
		from := version(tx)
		if from > len(steps) {
			return fmt.Errorf("%w (its format is %d, and this build reads up to %d)", ErrNewer, from, len(steps))
		}
		for _, step := range steps[from:] {
			// What is embedded can always be read.
			files, _ := fs.Glob(migrations, "migrations/"+step.Name()+"/*")
			for _, file := range files {
				script, _ := migrations.ReadFile(file)
				if _, err := j.conn.ExecContext(context.Background(), string(script)); !tx.check(err) {
					return err
				}
			}
		}
		tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return nil
	})
}
