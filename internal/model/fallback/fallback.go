// Package fallback makes one dependable model out of several. A chain moves to
// its next model as soon as one fails, retries for about a minute when none is
// left, and returns to its primary after a cool-down. It never asks a provider
// again sooner than that provider said to.
package fallback

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"justin/internal/model"
	"justin/internal/retry"
)

const (
	retryWindow = time.Minute // no retry starts later than this
	maxTries    = 6           // for each model
	firstRetry  = time.Second
)

// Attempter asks a model once, calling alive at each sign of life.
type Attempter interface {
	Attempt(ctx context.Context, request model.Request, alive func()) (model.Response, error)
}

// Link is a model and its health, which every chain that holds it shares.
type Link struct {
	Attempter
	Ref    model.Ref
	Window int
	// Small is the provider's small model, if it has one besides this.
	Small *Link
	// Stall is the longest silence that is not a failure.
	Stall time.Duration
	// Ping, if set, is a free request that the server answers at once, however busy the model is.
	Ping func(context.Context) error
	// The hints say what to do about a refused key, no connection and an unknown model.
	KeyHint, ReachHint, NameHint string

	health health
}

// Chain is a [model.Model]: a primary, then its fallbacks.
type Chain []*Link

// Window is that of the model that would be asked first.
func (c Chain) Window() int { return c.candidates()[0].Window }

// candidate is a link's state within one call.
type candidate struct {
	*Link
	tries   int
	retryAt time.Time
	fault   fault
}

// candidates lists the links in order, with those that are cooling down last.
func (c Chain) candidates() []*candidate {
	var healthy, cooling []*candidate
	for _, link := range c {
		if last, notBefore, ok := link.health.cooling(); ok {
			cooling = append(cooling, &candidate{Link: link, retryAt: notBefore, fault: last})
		} else {
			healthy = append(healthy, &candidate{Link: link})
		}
	}
	return append(healthy, cooling...)
}

// Complete implements [model.Model]. Unless it is cancelled, its error is
// [model.ErrTooLong] or has a line for each model, saying what to do.
func (c Chain) Complete(ctx context.Context, request model.Request) (model.Response, error) {
	var billed []model.Usage
	if small := c[0].Small; request.Small && small != nil {
		response, err := small.attempt(ctx, request, false)
		if err == nil {
			return response, nil
		}
		billed = response.Usage
	}
	candidates, deadline := c.candidates(), time.Now().Add(retryWindow)
	for {
		next := choose(candidates, deadline)
		if next == nil {
			var faults error
			for _, c := range candidates {
				faults = errors.Join(faults, c.fault)
			}
			return model.Response{Usage: billed}, faults
		}
		if err := retry.Sleep(ctx, time.Until(next.retryAt)); err != nil {
			return model.Response{Usage: billed}, err
		}
		hasFallback := slices.ContainsFunc(candidates, func(c *candidate) bool { return c != next && c.fault.cause == nil })
		response, err := next.attempt(ctx, request, hasFallback)
		billed = append(billed, response.Usage...)
		switch {
		case err == nil:
			next.health.recover()
			response.Usage, response.Notice = billed, c.notice(next.Link, candidates)
			return response, nil
		case ctx.Err() != nil:
			return model.Response{Usage: billed}, ctx.Err()
		case errors.Is(err, model.ErrTooLong):
			return model.Response{Usage: billed}, err
		}
		next.failed(err)
	}
}

// choose prefers a model that can be asked for the first time now, and then
// the one that can be asked again soonest.
func choose(candidates []*candidate, deadline time.Time) (soonest *candidate) {
	now := time.Now()
	for _, c := range candidates {
		switch {
		case c.tries == 0 && !c.retryAt.After(now):
			return c
		case c.tries > 0 && !c.fault.transient, c.tries == maxTries, c.retryAt.After(deadline):
		case soonest == nil || c.retryAt.Before(soonest.retryAt):
			soonest = c
		}
	}
	if now.After(deadline) {
		return nil
	}
	return soonest
}

func (c *candidate) failed(err error) {
	c.fault = c.diagnose(err)
	backoff := firstRetry << c.tries
	c.retryAt = time.Now().Add(max(c.fault.wait, backoff-rand.N(backoff/4)))
	c.tries++
	if !c.fault.requestOnly {
		c.health.fail(c.fault)
	}
}

func (c Chain) notice(answered *Link, candidates []*candidate) string {
	primary := c[0]
	if answered == primary || !primary.health.announce(answered.Ref) {
		return ""
	}
	why := candidates[slices.IndexFunc(candidates, func(c *candidate) bool { return c.Link == primary })].fault.why
	return fmt.Sprintf("%s %s, so %s is answering for now.", primary.Ref, why, answered.Ref)
}
