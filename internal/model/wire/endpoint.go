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
	"slices"
)

// Endpoint is how to reach one model.
type Endpoint struct {
	Client  *http.Client
	BaseURL string
	// Key returns the credential, which may be empty.
	Key func(context.Context) (string, error)
	// ProtocolHeaders are what the protocol requires. Headers are the owner's,
	// which override all others and are treated as secrets.
	ProtocolHeaders http.Header
	Headers         map[string]string

	Model     string // the provider's ID for it
	MaxTokens int    // zero leaves it to the provider
}

// Form is a multipart request body. Any other body is sent as JSON.
type Form struct {
	ContentType string
	Data        []byte
}

// Send makes one request. An error status gives a [Response.Refusal].
func (e Endpoint) Send(ctx context.Context, method, path string, body any) (*Response, error) {
	key, err := e.Key(ctx)
	if err != nil {
		return nil, err
	}
	request, err := e.newRequest(ctx, method, path, body, key)
	if err != nil {
		return nil, err
	}
	client := *e.Client
	client.CheckRedirect = sameOrigin
	received, err := client.Do(request) //nolint:bodyclose // by Response.Close
	if err != nil {
		return nil, err
	}
	response := &Response{received, append(slices.Collect(maps.Values(e.Headers)), key)}
	if received.StatusCode >= http.StatusMultipleChoices {
		defer response.Close()
		explanation, _ := io.ReadAll(io.LimitReader(received.Body, 1<<16))
		return nil, response.Refusal(explanation)
	}
	return response, nil
}

func (e Endpoint) newRequest(ctx context.Context, method, path string, body any, key string) (*http.Request, error) {
	address, err := url.JoinPath(e.BaseURL, path)
	if err != nil {
		return nil, err
	}
	encoded, isForm := body.(Form)
	if !isForm && body != nil {
		encoded.ContentType = "application/json"
		if encoded.Data, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded.Data))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"justin"}}
	maps.Copy(request.Header, e.ProtocolHeaders)
	if body != nil {
		request.Header.Set("Content-Type", encoded.ContentType)
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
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

// Fetch is [Endpoint.Send] for an answer that is one JSON value.
func (e Endpoint) Fetch(ctx context.Context, method, path string, body, into any) error {
	response, err := e.Send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	return json.NewDecoder(response.Body).Decode(into)
}

// Ping asks the server for nothing, without a key. Any status is an answer.
func (e Endpoint) Ping(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, e.BaseURL+"/", nil)
	if err != nil {
		return err
	}
	client := *e.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
