package providers_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/model"
	"justin/internal/model/providers"
)

// pipes is a listener whose connections are in memory, and so obey a fake clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

// overPipes is a real HTTP client whose every request goes to a handler, with no socket.
func overPipes(t *testing.T, handler http.HandlerFunc) *http.Client {
	listener, server := make(pipes), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // until it is closed
	t.Cleanup(func() { server.Close() })
	return &http.Client{Transport: &http.Transport{DialContext: listener.dial, DialTLSContext: listener.dial}}
}

func TestSilenceIsCutShortOnlyWhereItIsAFault(t *testing.T) {
	const local, spare = "ollama/qwen3", "spare/one"
	for name, c := range map[string]struct {
		primary model.Ref
		own     providers.Provider
		alone   bool
		deaf    bool          // the server answers no ping
		upload  time.Duration // for which it leaves the request unread
		comment time.Duration // between its keep-alives
		thinks  time.Duration

		answers model.Ref
		takes   time.Duration
		pings   int32
	}{
		"a dead server":            {primary: gpt, deaf: true, thinks: time.Hour, answers: spare, takes: 9 * time.Second, pings: 1},
		"a frozen Ollama":          {primary: local, deaf: true, thinks: time.Hour, answers: spare, takes: 9 * time.Second, pings: 1},
		"a stuck model":            {primary: gpt, thinks: time.Hour, answers: spare, takes: 3 * time.Minute, pings: 1},
		"a quick answer":           {primary: gpt, thinks: time.Second},
		"a model that reasons":     {primary: gpt, thinks: 2 * time.Minute, pings: 1},
		"a model that is loading":  {primary: local, thinks: 4 * time.Minute, pings: 1},
		"an answer beats the ping": {primary: gpt, deaf: true, thinks: 8 * time.Second, pings: 1},
		"a slow upload":            {primary: gpt, deaf: true, upload: 30 * time.Second, thinks: time.Second},
		"only keep-alives":         {primary: routed, deaf: true, comment: time.Minute, thinks: 10 * time.Minute},
		"no fallback":              {primary: gpt, alone: true, deaf: true, thinks: time.Minute},
		"the owner's server":       {primary: gpt, own: providers.Provider{BaseURL: "http://own.test"}, deaf: true, thinks: time.Minute},
		"the owner's timeout":      {primary: gpt, own: providers.Provider{Timeout: time.Hour}, deaf: true, thinks: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			c.own.API = providers.OpenAI
			synctest.Test(t, func(t *testing.T) {
				var pings atomic.Int32
				client := overPipes(t, func(w http.ResponseWriter, r *http.Request) {
					switch {
					case r.Method == http.MethodHead:
						if pings.Add(1); c.deaf {
							<-r.Context().Done()
						}
						http.NotFound(w, r)
					case r.Host == "spare.test":
						think(w, r, 0, 0)
					default:
						time.Sleep(c.upload)
						think(w, r, c.thinks, c.comment)
					}
				})
				catalog := providers.New(providers.Settings{Client: client, Lookup: everyKey,
					Providers: map[string]providers.Provider{"openai": c.own, "spare": {BaseURL: "http://spare.test"}}})
				fallbacks := []model.Ref{spare}
				if c.alone {
					fallbacks = nil
				}
				m, err := catalog.Chain(c.primary, fallbacks...)
				same(t, err, nil)
				if c.answers == "" {
					c.answers, c.takes = c.primary, c.upload+c.thinks
				}

				began := time.Now()
				usage := complete(t, m, thread(200)).Usage
				same(t, usage[len(usage)-1].Model, c.answers)
				same(t, time.Since(began), c.takes)
				same(t, pings.Load(), c.pings)
			})
		})
	}
}

// think answers after a time, in which it sends nothing but any keep-alives.
func think(w http.ResponseWriter, r *http.Request, takes, comment time.Duration) {
	_, _ = io.Copy(io.Discard, r.Body)
	for done, tick := time.After(takes), time.Tick(comment); ; {
		if comment > 0 {
			fmt.Fprint(w, ": processing\n\n")
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-tick:
			continue
		case <-r.Context().Done():
		case <-done:
			if r.URL.Path == "/api/chat" {
				fmt.Fprint(w, `{"message":{"content":"Hi"},"done":true}`)
			} else {
				fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hi"}}]}`+"\n\ndata: [DONE]\n\n")
			}
		}
		return
	}
}
