package uplink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"justin/internal/chat"
)

// Request is one HTTP request to a service.
type Request struct {
	Service     string // its name, for errors
	Method, URL string // the method is GET if empty
	Header      http.Header
	Body        []byte
}

// Do returns the service's answer, whatever its status. No error holds the URL.
func (r Request) Do(ctx context.Context, client *http.Client) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, Refused("the URL of "+r.Service+" is malformed", "write it like http://HOST:PORT")
	}
	maps.Copy(request.Header, r.Header)
	response, err := client.Do(request)
	if err != nil {
		return nil, Unanswered(r.Service, err)
	}
	return response, nil
}

// Download opens a file that needs no credential beyond its URL.
func Download(ctx context.Context, client *http.Client, service, link string) (io.ReadCloser, error) {
	response, err := Request{Service: service, URL: link}.Do(ctx, client)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, ByStatus(response.StatusCode, 0, fmt.Errorf("downloading from %s: %s", service, response.Status))
	}
	return response.Body, nil
}

// Later classifies a request that did nothing and may work after wait, or
// after a second if the service did not say.
func Later(wait time.Duration, err error) error {
	return &chat.Failure{Outcome: chat.Later, Wait: max(wait, time.Second), Err: err}
}

// Gone classifies a request to a chat that no longer exists for the account.
func Gone(err error) error { return &chat.Failure{Outcome: chat.Gone, Err: err} }

// Permanent classifies a request that will never work.
func Permanent(err error) error { return &chat.Failure{Outcome: chat.Permanent, Err: err} }

// Refused classifies bad credentials. That ends a run, but a message that met
// it is kept for when the owner has acted.
func Refused(problem, fix string) error { return Later(time.Minute, &refusal{problem, fix}) }

type refusal struct{ problem, fix string }

func (r *refusal) Error() string { return r.problem + ": " + r.fix }
func (r *refusal) Unwrap() error { return chat.ErrRefused }

// ByStatus classifies err by the HTTP status that came with it.
func ByStatus(status int, retryAfter time.Duration, err error) error {
	switch {
	case status == http.StatusTooManyRequests:
		return Later(retryAfter, err)
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout:
		return Permanent(err)
	}
	return err
}

// Unanswered classifies a request that got no answer. It drops the URL, which
// may hold a credential.
func Unanswered(service string, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	err = fmt.Errorf("no answer from %s: %w", service, err)
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return Later(0, err)
	}
	return err
}

// Finding is [chat.NewFinding], except that a refusal brings its own fix.
func Finding(subject string, err error, fix string) chat.Finding {
	if r, ok := errors.AsType[*refusal](err); ok {
		return chat.Finding{Subject: subject, Problem: r.problem, Fix: r.fix}
	}
	return chat.NewFinding(subject, err, fix)
}
