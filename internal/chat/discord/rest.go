package discord

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
	"justin/internal/retry"
)

// pace is how a request waits for its turn and for its answer.
type pace struct {
	timeout    time.Duration // for the answer
	patience   time.Duration // for its route's limit; a longer wait is left to the caller
	background bool
	unlimited  bool
}

var (
	urgent     = pace{timeout: 20 * time.Second, patience: 6 * time.Second}
	background = pace{timeout: 20 * time.Second, patience: 6 * time.Second, background: true}
	// brief is for a request that holds up other conversations.
	brief = pace{timeout: 3 * time.Second, patience: 2 * time.Second}
	// unlimited is for answers to interactions, which Discord does not count.
	unlimited = pace{timeout: 10 * time.Second, unlimited: true}
)

const (
	uploadTimeout = 2 * time.Minute
	// clockTolerance is how far this machine's clock may be from Discord's before
	// it is corrected. The Date header is only good to a second.
	clockTolerance = 2 * time.Second
)

// rest makes requests for one bot. It does not go through discordgo, whose
// client waits without a context and hides the headers that pacing needs.
type rest struct {
	base, token string
	client      *http.Client
	dial        func(ctx context.Context, network, address string) (net.Conn, error)
	gate        *gate
	buckets     buckets
	skew        atomic.Int64  // Discord's clock less this machine's
	refused     uplink.Signal // raised by a 401
}

type request struct {
	method, path string
	pace         pace
	body         any
	// prepare makes the body once the request's turn has come, from what is
	// known by then.
	prepare func() (any, error)
	file    *chat.File
}

func (r *rest) get(ctx context.Context, p pace, path string, result any) error {
	return r.do(ctx, request{method: http.MethodGet, path: path, pace: p}, result)
}

// do makes one attempt, and decodes the answer into result unless that is nil.
func (r *rest) do(ctx context.Context, req request, result any) error {
	route := routeOf(req.method, req.path)
	leave, err := r.admit(ctx, route, req.pace)
	if err != nil {
		return err
	}
	defer leave()
	if req.prepare != nil {
		if req.body, err = req.prepare(); err != nil {
			return err
		}
	}
	if req.file != nil {
		req.pace.timeout = uploadTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, req.pace.timeout)
	defer cancel()
	out, err := r.encode(ctx, req)
	if err != nil {
		return uplink.Permanent(uplink.WithoutURL(err))
	}
	asked := time.Now()
	response, err := r.client.Do(out)
	if err != nil {
		return uplink.Unanswered("Discord", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return uplink.Unanswered("Discord", err)
	}
	r.buckets.read(route, response.Header)
	if response.StatusCode >= http.StatusMultipleChoices {
		return r.refusal(route, req.pace, response, body)
	}
	if req.method == http.MethodGet {
		r.readClock(response.Header, asked)
	}
	if result != nil {
		if err := json.Unmarshal(body, result); err != nil {
			return fmt.Errorf("reading Discord's answer: %w", err)
		}
	}
	return nil
}

// admit waits for the route's limit and then for the bot's, so that a request
// held by its own channel takes no slot from another.
func (r *rest) admit(ctx context.Context, route string, p pace) (leave func(), err error) {
	if p.unlimited {
		return func() {}, nil
	}
	for wait := r.buckets.take(route, p.background); wait > 0; wait = r.buckets.take(route, p.background) {
		if wait > p.patience || retry.Sleep(ctx, wait) != nil {
			return nil, &chat.Failure{Outcome: chat.Later, Wait: wait, Err: cmp.Or(ctx.Err(), errRateLimited)}
		}
	}
	if leave, err = r.gate.enter(ctx, p.background); err != nil {
		return nil, &chat.Failure{Outcome: chat.Later, Err: err}
	}
	return leave, nil
}

func (r *rest) encode(ctx context.Context, req request) (*http.Request, error) {
	var body []byte
	var err error
	contentType := "application/json"
	switch {
	case req.file != nil:
		file := &discordgo.File{Name: req.file.Name, Reader: bytes.NewReader(req.file.Data)}
		contentType, body, err = discordgo.MultipartBodyWithJSON(req.body, []*discordgo.File{file})
	case req.body != nil:
		body, err = json.Marshal(req.body)
	}
	if err != nil {
		return nil, err
	}
	out, err := http.NewRequestWithContext(ctx, req.method, r.base+req.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Authorization", r.token)
	out.Header.Set("User-Agent", "DiscordBot (https://github.com/bwmarrin/discordgo, v"+discordgo.VERSION+")")
	if body != nil {
		out.Header.Set("Content-Type", contentType)
	}
	return out, nil
}

// refusal classifies an error response, and holds back the requests that would
// meet the same limit.
func (r *rest) refusal(route string, p pace, response *http.Response, body []byte) error {
	answer := &apiError{status: response.StatusCode}
	_ = json.Unmarshal(body, answer) // a proxy's error page has only its status
	wait := cmp.Or(seconds(answer.RetryAfter.String()), seconds(response.Header.Get("Retry-After")))
	switch {
	case p.unlimited: // its limits and its token are the interaction's own
	case answer.status == http.StatusUnauthorized:
		r.refused.Raise()
		return &chat.Failure{Outcome: chat.Later, Wait: time.Minute, Err: errToken}
	case answer.status == http.StatusTooManyRequests:
		wait = cmp.Or(wait, time.Second)
		// Without a message it is the proxy in front of Discord that objects.
		if answer.Global || answer.Message == "" {
			r.gate.pause(wait)
		} else {
			r.buckets.set(route, 0, wait)
		}
	}
	return answer.failure(wait)
}

// readClock allows for an answer's date being any moment since it was asked for.
func (r *rest) readClock(h http.Header, asked time.Time) {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		skew := time.Until(date)
		if skew <= clockTolerance && asked.Sub(date) <= clockTolerance {
			skew = 0
		}
		r.skew.Store(int64(skew))
	}
}

// idAt returns the snowflake of a moment on this machine's clock.
func (r *rest) idAt(t time.Time) id { return idAt(t.Add(time.Duration(r.skew.Load()))) }
