package fallback

import (
	"context"
	"errors"
	"net/http/httptrace"
	"os"
	"sync"
	"time"

	"justin/internal/model"
	"justin/internal/retry"
)

// Together these reach the next model within ten seconds.
const (
	pingAfter   = 4 * time.Second
	pingTimeout = 5 * time.Second
)

var (
	errStalled     = errors.New("the stream stalled")
	errPingTimeout = errors.New("the server answers no ping")
)

// attempt asks once, and ends a silence that is a fault. It looks for one early
// only if there is another model that has not failed.
func (l *Link) attempt(ctx context.Context, request model.Request, hasFallback bool) (model.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(l.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	if hasFallback && l.Ping != nil {
		ctx = l.withPing(ctx, cancel)
	}
	response, err := l.Attempt(ctx, request, func() { watchdog.Reset(l.Stall) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return response, err
}

// withPing returns a context whose request is abandoned if neither it nor a ping
// gets a response. Silence alone proves nothing: a model that reasons, reads a
// long prompt or is being loaded sends not even headers, for minutes.
//
// The wait begins once the request is sent, since an upload can be slow, and
// ends with the first byte, after which the answer is being paid for.
func (l *Link) withPing(ctx context.Context, abandon context.CancelCauseFunc) context.Context {
	unanswered, answered := context.WithCancel(ctx)
	check := sync.OnceFunc(func() {
		if retry.Sleep(unanswered, pingAfter) != nil {
			return
		}
		limited, cancel := context.WithTimeout(unanswered, pingTimeout)
		defer cancel()
		if os.IsTimeout(l.Ping(limited)) && unanswered.Err() == nil {
			abandon(errPingTimeout)
		}
	})
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest:         func(httptrace.WroteRequestInfo) { go check() },
		GotFirstResponseByte: answered,
	})
}
