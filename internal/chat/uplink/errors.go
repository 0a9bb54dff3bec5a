package uplink

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"justin/internal/chat"
)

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
