package mcp

import (
	"errors"
	"net/http"
	"net/url"
)

var errSessionForgotten = errors.New("it has forgotten the session")

// credentials adds the configured headers and the OAuth token to requests.
type credentials struct {
	server *server
	origin *url.URL
	next   http.RoundTripper
}

func (c *credentials) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.origin.Scheme || request.URL.Host != c.origin.Host {
		return nil, errors.New("it redirects to another site; put its new address in url")
	}
	response, token, err := c.send(request, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" {
		response.Body.Close()
		response, _, err = c.send(request, token)
	}
	if err != nil {
		return nil, err
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && c.server.config.OAuth:
		err = c.server.loginNeeded()
	case status == http.StatusUnauthorized:
		err = errors.New("it refuses justin: set its headers, or auth: oauth")
	case request.Header.Get("Mcp-Session-Id") != "" && (status == http.StatusNotFound || status == http.StatusBadRequest):
		err = errSessionForgotten // the protocol says 404; many servers say 400
	default:
		return response, nil
	}
	response.Body.Close()
	return nil, err
}

// send makes a request with a token other than the refused one.
func (c *credentials) send(request *http.Request, refused string) (response *http.Response, token string, err error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, "", err
		}
	}
	for name, value := range c.server.config.Headers {
		request.Header.Set(name, value)
	}
	if c.server.config.OAuth {
		if token, err = c.server.accessToken(request.Context(), refused); err != nil {
			return nil, "", err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err = c.next.RoundTrip(request)
	return response, token, err
}
