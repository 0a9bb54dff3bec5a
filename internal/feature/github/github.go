// Package github lets a mindset work with the repositories granted to it, and
// nothing else on the account.
//
// The token stays in justin. Git talks to GitHub only from a bare mirror that
// justin owns, and git runs in a workspace only through the mindset's own shell,
// without the token. What passes between the two is objects, never configuration
// or hooks. Nothing here forces a push or pushes a default branch.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"

	"justin/internal/retry"
)

const (
	requestTimeout = time.Minute
	// longestWait is how long a request waits out a rate limit before giving up.
	longestWait = 30 * time.Second
	maxPages    = 30
	perPage     = 100
)

// ErrNotFound means that something does not exist, or that the token cannot see it.
var ErrNotFound = errors.New("GitHub finds no such thing, or the token has no access to it")

var errForbidden = errors.New("the GitHub token lacks a permission")

// RateLimitError means that GitHub takes no requests for a while.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit is used up until " + e.Until.UTC().Format("15:04 UTC")
}

// Options configure a client.
type Options struct {
	Token string
	HTTP  *http.Client
	// Mirrors is a folder for justin's copies of repositories, out of commands' reach.
	Mirrors string
	// APIURL defaults to that of github.com, and GitURL to the site that APIURL belongs to.
	APIURL, GitURL string
}

// Client talks to GitHub with one token. It is safe for concurrent use.
type Client struct {
	api                    *api.Client
	anonymous              *http.Client // without the token, for logs, which another host serves
	token, mirrors, gitURL string
}

// New returns a client, without contacting GitHub.
func New(options Options) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(options.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("GitHub's API address: %w", err)
	}
	client := *options.HTTP
	client.Timeout = requestTimeout
	// A moved repository or issue may now lie outside the grant.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &Client{
		api: api.NewClient(&client), anonymous: &client, token: options.Token, mirrors: options.Mirrors,
		gitURL: strings.TrimSuffix(cmp.Or(options.GitURL, base.Scheme+"://"+strings.TrimPrefix(base.Host, "api.")), "/") + "/",
	}
	if c.token != "" {
		c.api = c.api.WithAuthToken(c.token)
	}
	c.api.BaseURL = base
	return c, nil
}

// send makes a request, waiting out a short rate limit. Only a request that
// GitHub turned away is repeated.
func send[T any](ctx context.Context, request func() (T, *api.Response, error)) (T, *api.Response, error) {
	const retries = 2
	for attempt := 0; ; attempt++ {
		value, response, err := request()
		if err == nil {
			return value, response, nil
		}
		wait, limited := rateLimit(err)
		if !limited {
			return value, nil, explain(err)
		}
		if wait > longestWait || attempt == retries {
			return value, nil, &RateLimitError{Until: time.Now().Add(wait)}
		}
		if retry.Sleep(ctx, wait) != nil {
			return value, nil, ctx.Err()
		}
	}
}

func one[T any](ctx context.Context, request func() (T, *api.Response, error)) (T, error) {
	value, _, err := send(ctx, request)
	return value, err
}

// all follows a list to its last page.
func all[T any](ctx context.Context, request func(api.ListOptions) ([]T, *api.Response, error)) (items []T, err error) {
	page := api.ListOptions{PerPage: perPage}
	for range maxPages {
		some, response, err := send(ctx, func() ([]T, *api.Response, error) { return request(page) })
		if err != nil {
			return nil, err
		}
		items = append(items, some...)
		page.Page = response.NextPage
		if page.Page == 0 {
			return items, nil
		}
	}
	return nil, fmt.Errorf("the list has more than %d entries", maxPages*perPage)
}

// rateLimit reads the headers itself where go-github does not: on a 429.
func rateLimit(err error) (wait time.Duration, limited bool) {
	const unstated = time.Minute
	if primary, ok := errors.AsType[*api.RateLimitError](err); ok {
		return time.Until(primary.Rate.Reset.Time) + time.Second, true
	}
	if secondary, ok := errors.AsType[*api.AbuseRateLimitError](err); ok {
		return *cmp.Or(secondary.RetryAfter, new(unstated)), true
	}
	refusal, ok := errors.AsType[*api.ErrorResponse](err)
	if !ok {
		return 0, false
	}
	header, status := refusal.Response.Header, refusal.Response.StatusCode
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil && status < http.StatusInternalServerError {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return time.Until(time.Unix(reset+1, 0)), status == http.StatusTooManyRequests
	}
	return unstated, status == http.StatusTooManyRequests
}

func explain(err error) error {
	refusal, ok := errors.AsType[*api.ErrorResponse](err)
	if !ok || refusal.Response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("GitHub gave no proper answer, so look before repeating a write: %w", err)
	}
	switch refusal.Response.StatusCode {
	case http.StatusNotFound:
		return ErrNotFound
	case http.StatusUnauthorized:
		return errors.New("GitHub refuses the token: the owner must replace it")
	case http.StatusForbidden:
		return fmt.Errorf("%w: %s", errForbidden, refusal.Message)
	case http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect:
		return errors.New("it has been moved or renamed on GitHub: use its new name, which needs its own grant")
	}
	reasons := []string{refusal.Message}
	for _, detail := range refusal.Errors {
		reasons = append(reasons, cmp.Or(detail.Message, detail.Field+" is "+detail.Code))
	}
	return fmt.Errorf("GitHub refuses: %s", strings.Join(reasons, "; "))
}
