package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/daemon"
)

const checkPatience = 45 * time.Second

// runChecks runs them all at once, and returns their findings in order.
func runChecks(ctx context.Context, checks []daemon.Check) []chat.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	found := make([][]chat.Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() {
			findings, err := abandoning(ctx, func() ([]chat.Finding, error) { return c.Run(ctx), nil })
			if err != nil {
				findings = []chat.Finding{{Subject: c.Subject, Problem: fmt.Sprint("no answer within ", checkPatience),
					Fix: "check the network, and try again"}}
			}
			found[i] = findings
		})
	}
	running.Wait()
	return slices.Concat(found...)
}
