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

// Send makes one request. A body of bytes goes as it is, and any other as JSON.
// An error status gives a [Response.Refusal].
func (e Endpoint) Send(ctx context.Context, method, path string, body any) (*Response, error) {
	if e.Authorize != nil {
		if err := e.Authorize(&e); err != nil {
			return nil, err
		}
	}
	request, err := e.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	client := *e.Client
	client.CheckRedirect = sameOrigin
	received, err := client.Do(request) //nolint:bodyclose // by Response.Close
	if err != nil {
		return nil, err
	}
	response := &Response{received, append(slices.Collect(maps.Values(e.Headers)), e.Key)}
	if received.StatusCode >= http.StatusMultipleChoices {
		defer response.Close()
		explanation, _ := io.ReadAll(io.LimitReader(received.Body, 1<<16))
		return nil, response.Refusal(explanation)
	}
	return response, nil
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

// Fetch is [Endpoint.Send] for an answer that is one JSON value.
func (e Endpoint) Fetch(ctx context.Context, method, path string, body, into any) error {
	response, err := e.Send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	return json.NewDecoder(response.Body).Decode(into)
}

// Ping asks the server for nothing, without a key. Only a timeout shows that it is down.
func (e Endpoint) Ping(ctx context.Context) error {
	response, err := Endpoint{Client: e.Client, BaseURL: e.BaseURL}.Send(ctx, http.MethodHead, "/", nil)
	if err == nil {
		response.Close()
	}
	return err
}
