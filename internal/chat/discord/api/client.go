// Package api is a client for Discord: the objects that justin reads, REST
// requests within the rate limits, and the gateway connection.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
	"justin/internal/retry"
	"justin/internal/wake"
)

// Pace is how a request waits for its turn and for its answer.
type Pace struct {
	timeout    time.Duration // for the answer
	maxWait    time.Duration // for its route's limit; a longer wait is left to the caller
	background bool
	unlimited  bool
}

// The paces.
var (
	Urgent     = Pace{timeout: 20 * time.Second, maxWait: 6 * time.Second}
	Background = Pace{timeout: 20 * time.Second, maxWait: 6 * time.Second, background: true}
	// Brief is for a request that holds up other conversations.
	Brief = Pace{timeout: 3 * time.Second, maxWait: 2 * time.Second}
	// Unlimited is for answers to interactions, which Discord does not count.
	Unlimited = Pace{timeout: 10 * time.Second, unlimited: true}
)

const (
	uploadTimeout = 2 * time.Minute
	// ClockTolerance is how far this machine's clock may be from Discord's before
	// it is corrected. The Date header is only good to a second.
	ClockTolerance = 2 * time.Second
)

// Client makes requests for one bot. It does not go through discordgo, whose
// client waits without a context and hides the headers that pacing needs.
type Client struct {
	token  string
	client uplink.Client
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	*gate
	buckets buckets
	skew    atomic.Int64 // Discord's clock less this machine's
	Refused wake.Signal  // raised by a 401
}

// NewClient returns a client that has made no request. The URL of its API ends in the version.
func NewClient(config uplink.Config, token string) *Client {
	return &Client{
		token:  "Bot " + strings.TrimPrefix(strings.TrimSpace(token), "Bot "),
		client: config.API("Discord", "https://discord.com/api/v10"), dial: config.Dial,
		gate: newGate(), buckets: buckets{byRoute: map[string]bucket{}}, Refused: wake.NewSignal(),
	}
}

// Request is one call to the REST API. Its body is sent as JSON.
type Request struct {
	Method, Path string
	Pace         Pace
	Body         any
	// Prepare makes the body once the request's turn has come, from what is
	// known by then.
	Prepare func() (any, error)
	File    *chat.File
	// Limit names a limit that Discord counts apart from the route's, so that meeting it holds up nothing else.
	Limit string
}

// Get is Do for a GET.
func (r *Client) Get(ctx context.Context, p Pace, path string, result any) error {
	return r.Do(ctx, Request{Method: http.MethodGet, Path: path, Pace: p}, result)
}

// Do makes one attempt, and decodes the answer into result unless that is nil.
func (r *Client) Do(ctx context.Context, req Request, result any) error {
	route := routeOf(req.Method, req.Path) + req.Limit
	leave, err := r.admit(ctx, route, req.Pace)
	if err != nil {
		return err
	}
	defer leave()
	if req.Prepare != nil {
		if req.Body, err = req.Prepare(); err != nil {
			return err
		}
	}
	if req.File != nil {
		req.Pace.timeout = uploadTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, req.Pace.timeout)
	defer cancel()
	asked := time.Now()
	response, err := r.client.Do(ctx, r.encode(req))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return uplink.Unanswered("Discord", err)
	}
	r.buckets.read(route, response.Header)
	if response.StatusCode >= http.StatusMultipleChoices {
		return r.refusal(route, req.Pace, response, body)
	}
	if req.Method == http.MethodGet {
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
func (r *Client) admit(ctx context.Context, route string, p Pace) (leave func(), err error) {
	if p.unlimited {
		return func() {}, nil
	}
	for wait := r.buckets.take(route, p.background); wait > 0; wait = r.buckets.take(route, p.background) {
		if wait > p.maxWait || retry.Sleep(ctx, wait) != nil {
			return nil, &chat.Failure{Outcome: chat.Later, Wait: wait, Err: cmp.Or(ctx.Err(), errRateLimited)}
		}
	}
	if leave, err = r.enter(ctx, p.background); err != nil {
		return nil, &chat.Failure{Outcome: chat.Later, Err: err}
	}
	return leave, nil
}

func (r *Client) encode(req Request) uplink.Request {
	out := uplink.Request{Method: req.Method, URL: r.client.URL + req.Path, JSON: req.Body, Header: http.Header{
		"Authorization": {r.token},
		"User-Agent":    {"DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ")"},
	}}
	if req.File != nil {
		out.JSON, out.File, out.FileField = nil, req.File, "files[0]"
		out.Form = struct {
			Payload any `json:"payload_json"`
		}{req.Body}
	}
	return out
}

// Download opens a file, which needs no credential beyond its URL.
func (r *Client) Download(ctx context.Context, link string) (io.ReadCloser, error) {
	return r.client.Open(ctx, uplink.Request{URL: link})
}

// refusal classifies an error response, and holds back the requests that would
// meet the same limit.
func (r *Client) refusal(route string, p Pace, response *http.Response, body []byte) error {
	answer := &apiError{status: response.StatusCode}
	_ = json.Unmarshal(body, answer) // a proxy's error page has only its status
	wait := cmp.Or(seconds(answer.RetryAfter.String()), seconds(response.Header.Get("Retry-After")))
	switch {
	case p.unlimited: // its limits and its token are the interaction's own
	case answer.status == http.StatusUnauthorized:
		r.Refused.Raise()
		return &chat.Failure{Outcome: chat.Later, Wait: time.Minute, Err: ErrToken}
	case answer.status == http.StatusTooManyRequests:
		wait = cmp.Or(wait, time.Second)
		// Without a message it is the proxy in front of Discord that objects.
		if answer.Global || answer.Message == "" {
			r.pause(wait)
		} else {
			r.buckets.set(route, 0, wait)
		}
	}
	return answer.failure(wait)
}

// readClock allows for an answer's date being any moment since it was asked for.
func (r *Client) readClock(h http.Header, asked time.Time) {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		skew := time.Until(date)
		if skew <= ClockTolerance && asked.Sub(date) <= ClockTolerance {
			skew = 0
		}
		r.skew.Store(int64(skew))
	}
}

// IDAt returns the snowflake of a moment on this machine's clock.
func (r *Client) IDAt(t time.Time) ID { return IDAt(t.Add(time.Duration(r.skew.Load()))) }
