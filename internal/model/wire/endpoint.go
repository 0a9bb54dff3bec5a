package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"
)

// maxEvent is what the makers' own clients accept. One event can hold a whole file.
const maxEvent = 32 << 20

// ErrNoLastEvent means that a stream was closed in good order, but before its protocol's last event.
var ErrNoLastEvent = errors.New("the stream ended early")

// Endpoint is how to reach one model.
type Endpoint struct {
	Client  *http.Client
	BaseURL string
	Key     string // may be empty
	// ProtocolHeaders are what the protocol requires. Headers are the owner's,
	// which override all others and are treated as secrets.
	ProtocolHeaders http.Header
	Headers         map[string]string
	// Authorize, if set, fills in a copy of the endpoint before each request, for a key that expires.
	Authorize func(*Endpoint) error

	Model     string // the provider's ID for it
	MaxTokens int    // zero leaves it to the provider
}

// Send makes one request, and has read take the answer. A body of bytes goes as
// it is, and any other as JSON. An error status, or a [Fault] from read, gives
// [model.ErrTooLong] or a [*model.Error] that holds no credential.
func (e Endpoint) Send(ctx context.Context, method, path string, body any, read func(io.Reader) error) error {
	if e.Authorize != nil {
		if err := e.Authorize(&e); err != nil {
			return err
		}
	}
	request, err := e.newRequest(ctx, method, path, body)
	if err != nil {
		return err
	}
	client := *e.Client
	client.CheckRedirect = sameOrigin
	response, err := client.Do(request) //nolint:bodyclose // drain does
	if err != nil {
		return err
	}
	defer drain(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		explanation, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
		return e.refusal(response, explanation)
	}
	err = read(response.Body)
	if fault, ok := errors.AsType[Fault](err); ok {
		return e.refusal(response, fault)
	}
	return err
}

// drain reads a body's last bytes before it closes it, which keeps the connection for the next call.
func drain(body io.ReadCloser) {
	defer body.Close()
	defer time.AfterFunc(50*time.Millisecond, func() { body.Close() }).Stop()
	_, _ = io.Copy(io.Discard, body)
}

func (e Endpoint) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	address, err := url.JoinPath(e.BaseURL, path)
	if err != nil {
		return nil, err
	}
	encoded, isBytes := body.([]byte)
	if !isBytes && body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"justin"}}
	maps.Copy(request.Header, e.ProtocolHeaders)
	if e.Key != "" {
		request.Header.Set("Authorization", "Bearer "+e.Key)
	}
	for name, value := range e.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// sameOrigin keeps a redirect from taking the key and the conversation to another server.
func sameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) >= 10 {
		return errors.New("it redirects to another server, or without end")
	}
	return nil
}

// Events posts a request, and gives read each server-sent event of the answer until it reports the last.
func (e Endpoint) Events(ctx context.Context, path string, body any, answer *Answer, read func(kind string, data []byte) (last bool, _ error)) error {
	return e.Send(ctx, http.MethodPost, path, body, func(stream io.Reader) error {
		var data []byte
		for event, err := range sse.Read(answer.Watch(stream), &sse.ReadConfig{MaxEventSize: maxEvent}) {
			if err != nil {
				return err
			}
			if data = append(data[:0], strings.TrimSpace(event.Data)...); len(data) == 0 {
				continue
			}
			if last, err := read(event.Type, data); last || err != nil {
				return err
			}
		}
		return ErrNoLastEvent
	})
}

// Fetch is [Endpoint.Send] for an answer that is one JSON value.
func (e Endpoint) Fetch(ctx context.Context, method, path string, body, into any) error {
	return e.Send(ctx, method, path, body, func(answer io.Reader) error { return json.NewDecoder(answer).Decode(into) })
}

// Ping asks the server for nothing, without a key. Only a timeout shows that it is down.
func (e Endpoint) Ping(ctx context.Context) error {
	return Endpoint{Client: e.Client, BaseURL: e.BaseURL}.Send(ctx, http.MethodHead, "/", nil, func(io.Reader) error { return nil })
}
