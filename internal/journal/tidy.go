package journal

import (
	"context"
	"time"

	"justin/internal/retry"
)

const (
	// KeepFiles is how long the journal holds the bytes of images and uploads.
	KeepFiles = 30 * 24 * time.Hour
	// tidyBatch keeps each commit short, so that replies get between them.
	tidyBatch = 50
)

// trims has, for each table, the statement that drops the bytes of the rows from ?1 to ?2.
var trims = map[string]string{
	"entries": `UPDATE entries SET extra = json_remove(extra, '$.media') WHERE id BETWEEN ?1 AND ?2 AND extra LIKE '{"media"%'`,
	"outbox":  `UPDATE outbox SET file = NULL WHERE id BETWEEN ?1 AND ?2 AND NOT pending AND length(file) > 0`,
}

// Tidy drops the bytes of old images and uploads, soon after the start and then
// daily, until ctx ends. The files themselves stay in the workspaces.
func (j *Journal) Tidy(ctx context.Context) error {
	for wait := time.Minute; retry.Sleep(ctx, wait) == nil; wait = 24 * time.Hour {
		for table := range trims {
			if err := j.trim(ctx, table); err != nil {
				return err
			}
		}
	}
	return nil
}

// trim keeps a cursor, so that no row is visited twice.
func (j *Journal) trim(ctx context.Context, table string) (err error) {
	const scope = "tidy"
	for more := true; more && err == nil && ctx.Err() == nil; {
		err = j.Update(func(tx *Tx) {
			old := Column[int64](tx, "SELECT id FROM (SELECT id, at FROM "+table+" WHERE id > ? ORDER BY id LIMIT ?) WHERE at < ?",
				GetRecord[int64](tx, scope, table), tidyBatch, Time(new(tx.now.Add(-KeepFiles))))
			if more = len(old) > 0; more {
				tx.Exec(trims[table], old[0], old[len(old)-1])
				SetRecord(tx, scope, table, old[len(old)-1])
			}
		})
	}
	return err
}
