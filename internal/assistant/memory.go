package assistant

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"justin/internal/assistant/tidy"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

func (a *Assistant) checkBudget(tx *journal.Tx, t journal.Turn) error {
	return a.spent.Check(tx, a.Settings().Budget(t.Conversation.Mindset), t)
}

// Meter makes an extra model call, such as for embeddings, if the budget allows, and bills it to the turn.
func (a *Assistant) Meter(t journal.Turn, call func() ([]model.Usage, error)) (refusal error) {
	if err := a.Journal.Read(func(tx *journal.Tx) { refusal = a.checkBudget(tx, t) }); err != nil || refusal != nil {
		return cmp.Or(err, refusal)
	}
	used, err := call()
	return errors.Join(err, a.Journal.Update(func(tx *journal.Tx) { tx.Spend(t, used...) }))
}

// tidy condenses the memory files that have grown too long. It uses the turn's model, so that they go to no other provider.
func (a *Assistant) tidy(ctx context.Context, t journal.Turn, m mindsets.Mindset, by model.Model) {
	if !m.Tools.Allows(catalog.Remember) {
		return
	}
	tidier := tidy.Tidier{Journal: a.Journal, Author: m.Title, Tell: cmp.Or(m.Member, journal.Owner), Zone: a.Settings().Zone}
	tidier.Ask = func(ctx context.Context, instructions, entries string) (string, error) {
		var response model.Response
		err := a.Meter(t, func() (_ []model.Usage, err error) {
			response, err = by.Complete(ctx, model.Request{System: []string{instructions}, Effort: model.EffortLow, Cache: model.CacheNone,
				Messages: []model.Message{{Role: model.User, Text: a.Secrets.Redact(entries)}}})
			return response.Usage, err
		})
		if response.Truncated { // half a line may say the opposite
			err = errors.New("the model's answer was cut off")
		}
		return response.Message.Text, err
	}
	err := tidier.Tidy(ctx, m.Workspace.Memory())
	if m.Shares() && t.Person == journal.Owner {
		err = errors.Join(err, tidier.Tidy(ctx, a.Settings().Roster.Home.Memory()))
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("memory not tidied", "mindset", m.ID, "reason", a.Secrets.Redact(err.Error()))
	}
}
