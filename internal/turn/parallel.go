package turn

import (
	"context"
	"sync"

	"justin/internal/journal"
	"justin/internal/model"
)

// maxParallel bounds the memory and the connections that one step takes.
const maxParallel = 4

// parallelCall is a call to a [Tool.Parallel] tool, and what came of it.
type parallelCall struct {
	asked   model.Call
	tool    Tool
	call    Call
	result  Result
	failure error
}

// parallelCalls returns the next open calls, as far as they can run together.
func (t *run) parallelCalls() (next []*parallelCall) {
	open := t.unanswered()
	for i, asked := range open[:min(len(open), maxParallel)] {
		tool, call, refusal := t.prepare(asked, len(open)-i)
		if refusal != nil || !tool.Parallel || tool.Gate != nil {
			break
		}
		next = append(next, &parallelCall{asked: asked, tool: tool, call: call})
	}
	return next
}

// runParallel runs calls at the same time, and stores their results in the order of asking.
func (t *run) runParallel(ctx context.Context, calls []*parallelCall) error {
	t.presence.doing(calls[0].asked)
	err := t.await(ctx, func(ctx context.Context) {
		var running sync.WaitGroup
		for _, e := range calls {
			running.Go(func() { e.result, e.failure = runSafely(ctx, e.tool, e.call) })
		}
		running.Wait()
	}, noCheck)
	for _, e := range calls {
		if err == nil {
			err = t.store(func(tx *journal.Tx) model.Message { return t.outcome(tx, e.asked, e.result, e.failure) })
		}
	}
	return err
}
