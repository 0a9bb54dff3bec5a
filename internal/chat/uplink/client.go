package uplink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
)

// Config is what every adapter is given, besides its credentials.
type Config struct {
	Account chat.Account
	URL     string       // the service's API, if it is not at its usual address
	Client  *http.Client // without a timeout
	// Dial opens a service's socket. Without it, the environment's proxy is used.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client makes HTTP requests to one service. No error holds a URL, which may hold a credential.
type Client struct {
	Service string // its name, for errors
	URL     string // of its API, with no slash at the end
	HTTP    *http.Client
}

// API returns a client that gives a request two minutes, in which a large file can travel.
func (c Config) API(service, usualURL string) Client {
	bounded := *c.Client
	bounded.Timeout = 2 * time.Minute
	return Client{service, strings.TrimSuffix(cmp.Or(c.URL, usualURL), "/"), &bounded}
}

// Leads reports whether a link goes to the server of a URL, or by HTTPS to one within the domains.
func Leads(link, server string, domains ...string) bool {
	to, err := url.Parse(link)
	if err != nil || to.Host == "" {
		return false
	}
	within := func(domain string) bool { return strings.HasSuffix("."+strings.ToLower(to.Host), "."+domain) }
	return strings.HasPrefix(server+"/", to.Scheme+"://"+to.Host+"/") || to.Scheme == "https" && slices.ContainsFunc(domains, within)
}

// Request is one HTTP request, with at most one of the three kinds of body.
type Request struct {
	Method, URL string // the method is GET if empty
	Header      http.Header
	Body        []byte
	JSON        any
	// Form is a struct whose JSON fields are the parameters. A string is sent
	// as it is, and anything else as JSON. Empty strings and nulls are left out.
	Form any
	// File is uploaded with the form, as the parameter FileField.
	File      *chat.File
	FileField string
}

// StatusError is an answer that is no success.
type StatusError struct {
	service string
	Status  int
	Body    []byte
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("from %s: %d %s", e.service, e.Status, http.StatusText(e.Status))
}

// HasStatus reports whether a service answered with this status.
func HasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*StatusError](err)
	return ok && answer.Status == status
}

// Do returns the service's answer, whatever its status.
func (c Client) Do(ctx context.Context, r Request) (*http.Response, error) {
	contentType, body, err := r.encode()
	if err != nil {
		return nil, Permanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, Refused("the URL of "+c.Service+" is malformed", "write it like http://HOST:PORT")
	}
	maps.Copy(request.Header, r.Header)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, Unanswered(c.Service, err)
	}
	return response, nil
}

// Open returns the body of a success. Any other answer is a [StatusError], classified by its status.
func (c Client) Open(ctx context.Context, r Request) (io.ReadCloser, error) {
	response, err := c.Do(ctx, r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough
	wait, _ := time.ParseDuration(response.Header.Get("Retry-After") + "s")
	return nil, ByStatus(response.StatusCode, wait, &StatusError{c.Service, response.StatusCode, body})
}

// Decode reads the JSON of a success into each result. An empty body leaves them alone.
func (c Client) Decode(ctx context.Context, r Request, results ...any) error {
	stream, err := c.Open(ctx, r)
	if err != nil {
		return err
	}
	defer stream.Close()
	body, err := io.ReadAll(stream)
	for _, result := range results {
		if err == nil && len(body) > 0 {
			err = json.Unmarshal(body, result)
		}
	}
	if err != nil {
		return fmt.Errorf("reading the answer from %s: %w", c.Service, err)
	}
	return nil
}

func (r Request) encode() (contentType string, body []byte, err error) {
	switch {
	case r.Form != nil || r.File != nil:
		return r.encodeForm()
	case r.JSON != nil:
		body, err = marshal(r.JSON)
		return "application/json", body, err
	}
	return "", r.Body, nil
}

func (r Request) encodeForm() (contentType string, body []byte, err error) {
	var fields map[string]json.RawMessage
	if body, err = marshal(r.Form); err == nil {
		err = json.Unmarshal(body, &fields)
	}
	if err != nil {
		return "", nil, err
	}
	values := url.Values{}
	for name, data := range fields {
		var text string
		if json.Unmarshal(data, &text) != nil {
			text = string(data)
		}
		if text != "" {
			values.Set(name, text)
		}
	}
	if r.File == nil {
		return "application/x-www-form-urlencoded", []byte(values.Encode()), nil
	}
	var parts bytes.Buffer // which takes every write
	upload := multipart.NewWriter(&parts)
	w, _ := upload.CreateFormFile(r.FileField, r.File.Name)
	_, _ = w.Write(r.File.Data)
	for name := range values {
		_ = upload.WriteField(name, values.Get(name))
	}
	_ = upload.Close()
	return upload.FormDataContentType(), parts.Bytes(), nil
}

// marshal leaves < and > as they are, since escaped they would count sixfold against a limit on size.
func marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(data.Bytes()), err
}
