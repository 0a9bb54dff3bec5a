package fallback

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"justin/internal/model"
)

// Explain puts the failure of a request to this model into plain words.
func (l *Link) Explain(err error) error { return l.diagnose(err) }

// Probe asks once, whatever the model's health, and explains a failure.
func (l *Link) Probe(ctx context.Context, request model.Request) (model.Message, error) {
	response, err := l.attempt(ctx, request, false)
	if err != nil {
		err = l.Explain(err)
	}
	return response.Message, err
}

// fault says which model failed, why, and what to do, in words fit for a thread.
type fault struct {
	ref         model.Ref
	cause       error
	why, fix    string
	transient   bool // a retry may work
	requestOnly bool // other requests may work
	wait        time.Duration
}

func (f fault) Error() string { return fmt.Sprintf("%s %s. %s", f.ref, f.why, f.fix) }
func (f fault) Unwrap() error { return f.cause }

const (
	tryLater = "Try again in a few minutes, or add a fallback model in justin.yaml."
	// maxWait keeps one absurd Retry-After from silencing a model for good.
	maxWait = time.Hour
)

func (l *Link) diagnose(err error) fault {
	f := fault{ref: l.Ref, cause: err, why: "broke off its answer", fix: tryLater, transient: true}
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		l.diagnoseRefusal(&f, refusal)
	} else if errors.Is(err, errStalled) {
		f.why = fmt.Sprintf("sent nothing for %.0f seconds", l.Stall.Seconds())
		f.fix = "Try again, or raise its provider's timeoutSeconds in justin.yaml."
	} else if errors.Is(err, errPingTimeout) {
		f.why, f.fix = "is on a server that does not respond", l.ReachHint
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		f.why, f.fix, f.transient = "has a TLS certificate that this machine does not trust", l.ReachHint, false
	} else if _, ok := errors.AsType[*url.Error](err); ok {
		f.why, f.fix = "could not be reached", l.ReachHint
	}
	return f
}

func (l *Link) diagnoseRefusal(f *fault, refusal *model.Error) {
	status := refusal.Status
	f.wait = min(refusal.RetryAfter, maxWait)
	f.transient = status >= http.StatusInternalServerError ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status == http.StatusConflict
	switch {
	case strings.Contains(refusal.Detail, "does not support tools"): // Ollama
		f.why, f.fix, f.transient = "cannot call tools", "Name a model that can in justin.yaml.", false
	case strings.Contains(refusal.Detail, "requires --jinja"): // llama.cpp, with status 500
		f.why, f.fix, f.transient = "cannot call tools", "Start its server with --jinja.", false
	case status == http.StatusTooManyRequests:
		f.why = "is over its rate limit"
	case f.transient:
		f.why = fmt.Sprintf("is overloaded or down (status %d)", status)
	case status == http.StatusUnauthorized:
		f.why, f.fix = "did not accept its credentials", l.KeyHint
	case status == http.StatusPaymentRequired:
		f.why, f.fix = "is out of credit", "Add credit or raise the spending limit with its provider."
	case status == http.StatusForbidden:
		f.why, f.fix = "is not open to this account"+summary(refusal), l.KeyHint
	case status == http.StatusNotFound:
		f.why, f.fix = "was not found"+summary(refusal), l.NameHint
	default:
		f.why, f.fix = "refused the request"+summary(refusal), "Try other words, a new conversation or another model."
		f.requestOnly = true
	}
	if f.transient && f.wait > retryWindow {
		f.fix = fmt.Sprintf("It asked for a pause of %s; try again after that.", f.wait.Round(time.Second))
	}
}

// summary is the start of a provider's explanation, before any part of the request that it quotes.
func summary(refusal *model.Error) string {
	detail, _, _ := strings.Cut(refusal.Detail, "\n")
	detail, _, _ = strings.Cut(detail, "{")
	if detail = strings.TrimRight(detail, " .:["); detail == "" {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", detail)
}
