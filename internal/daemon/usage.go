package daemon

import (
	"context"

	"justin/internal/assistant/budget"
	"justin/internal/journal"
)

var UsageQuery = query[int, budget.Report]{"usage", (*App).reportUsage}

func (a *App) reportUsage(_ context.Context, days int) (budget.Report, error) {
	return journal.View(a.Journal, func(tx *journal.Tx) budget.Report {
		return budget.Recent(tx, a.Settings().Zone, days, journal.Everyone)
	})
}
