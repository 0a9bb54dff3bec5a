package journal

import (
	"context"
	"strconv"
	"time"

	"justin/internal/retry"
)

const (
	// KeepFiles is how long the journal holds the bytes of images and uploads.
	KeepFiles = 30 * 24 * time.Hour
	// tidyBatch keeps each commit short, so that replies get between them.
	tidyBatch = 50
)

// bulk is a table whose old rows can do without something large.
type bulk struct {
	table string
	// old selects the rows after ?1 and from before ?2, and shed trims those from ?1 to ?2.
	old, shed string
}

// Tidy drops the bytes of old images and uploads, soon after the start and then
// daily, until ctx ends. The files themselves stay in the workspaces.
func (j *Journal) Tidy(ctx context.Context) error {
	const batch = ` WHERE id > ?1 ORDER BY id LIMIT ?3) WHERE at < ?2`
	for wait := time.Minute; ; wait = 24 * time.Hour {
		if retry.Sleep(ctx, wait) != nil {
			return nil
		}
		for _, b := range []bulk{
			{"entries", `SELECT id FROM (SELECT id, at FROM entries` + batch,
				`UPDATE entries SET extra = json_remove(extra, '$.media') WHERE id BETWEEN ?1 AND ?2 AND extra LIKE '{"media"%'`},
			{"outbox", `SELECT id FROM (SELECT id, at FROM outbox` + batch,
				`UPDATE outbox SET file = NULL WHERE id BETWEEN ?1 AND ?2 AND NOT pending AND length(file) > 0`},
		} {
			if err := j.shed(ctx, b); err != nil {
				return err
			}
		}
	}
}

// shed visits each row once in its life, by a cursor.
func (j *Journal) shed(ctx context.Context, b bulk) error {
	const scope = "tidy"
	for ctx.Err() == nil {
		old, err := View(j, func(tx *Tx) []int64 {
			cursor, _ := strconv.ParseInt(tx.Mark(scope, b.table), 10, 64) // none is zero
			before := tx.now.Add(-KeepFiles)
			return Column[int64](tx, b.old, cursor, Time(&before), tidyBatch)
		})
		if err != nil || len(old) == 0 {
			return err
		}
		if err := j.Update(func(tx *Tx) {
			tx.Exec(b.shed, old[0], old[len(old)-1])
			tx.SetMark(scope, b.table, strconv.FormatInt(old[len(old)-1], 10))
		}); err != nil {
			return err
		}
	}
	return nil
}
