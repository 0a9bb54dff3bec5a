package runtimes

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"justin/internal/sandbox/network"
	"justin/internal/test/loopback"
)

func TestAnEndpointTakesOnlyItsOwnToken(t *testing.T) {
	serve := func(rule *network.Rule) *process {
		p := new(process)
		e, err := p.serveTools(nil, rule)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { e.Close() })
		return p
	}
	var rule, otherRule network.Rule
	own, other := serve(&rule).endpoint, serve(&otherRule).endpoint
	if at := netip.MustParseAddrPort(strings.TrimPrefix(own.Url, "http://")); !rule.Permits(at) || otherRule.Permits(at) {
		t.Error("the endpoint is not open to its own run alone")
	}
	client := &http.Client{Transport: &http.Transport{DialContext: loopback.Dial}}
	for token, works := range map[string]bool{own.Headers[0].Value: true, other.Headers[0].Value: false, "": false} {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, own.Url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
		r.Header = http.Header{"Authorization": {token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := client.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if (response.StatusCode == http.StatusOK) != works {
			t.Errorf("the token %q got %s", token, response.Status)
		}
	}
}
