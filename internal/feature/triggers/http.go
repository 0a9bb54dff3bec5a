package triggers

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
	"golang.org/x/time/rate"

	"justin/internal/journal"
)

// Path is followed by a trigger's name in its URL.
const Path = "/hooks/"

const bodyLimit, perSecond, rateBurst, readTimeout = 1 << 20, 20, 200, 30 * time.Second

// OnBoard returns what serves [Path] on the board's port: nothing, if triggers have an address of their own.
func (s *Service) OnBoard() http.Handler {
	if s.settings.Load().Address != "" {
		return http.NotFoundHandler()
	}
	return s
}

// ServeHTTP takes a POST. It answers alike for a wrong name and a wrong secret.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // it fails only without a connection
	status := s.receive(r)
	http.Error(w, http.StatusText(status), status)
}

// receive lets only a sender who has the secret use up a trigger's rate.
func (s *Service) receive(r *http.Request) int {
	t := s.settings.Load().Triggers[Name(strings.ToLower(strings.TrimPrefix(r.URL.Path, Path)))]
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	bearer := subtle.ConstantTimeCompare([]byte(cmp.Or(token, r.Header.Get("X-Openclaw-Token"))), []byte(t.Secret)) == 1
	signature := r.Header.Get(api.SHA256SignatureHeader)
	if t.Secret == "" || !bearer && signature == "" {
		return http.StatusUnauthorized
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, bodyLimit+1))
	limiter, _ := s.limiters.LoadOrStore(t.Name, rate.NewLimiter(perSecond, rateBurst))
	status, problem := http.StatusTooManyRequests, ""
	switch {
	case err != nil || r.Method != http.MethodPost:
		return http.StatusBadRequest
	case len(body) > bodyLimit:
		status, problem = http.StatusRequestEntityTooLarge, "was sent an event of over 1 MiB, which I refused."
	case !bearer && api.ValidateSignature(signature, body, []byte(t.Secret)) != nil:
		return http.StatusUnauthorized
	case api.WebHookType(r) == "ping":
		return http.StatusOK
	case !limiter.(*rate.Limiter).Allow():
		problem = fmt.Sprintf("is sent more than %d events a second, so I am refusing some.", perSecond)
	}
	err = s.Journal.Update(func(tx *journal.Tx) {
		if problem != "" {
			s.tell(tx, t, problem)
		} else if s.Deliver(tx, t.Name, parse(r.Header, body)) {
			status = http.StatusAccepted
		}
	})
	if err != nil {
		return http.StatusServiceUnavailable
	}
	return status
}

// listen moves the triggers' own server to an address, or stops it. Its error is the journal's.
func (s *Service) listen(address string) error {
	if s.server != nil && s.server.Addr != address {
		_ = s.server.Close() // what was acknowledged is stored, and a sender repeats the rest
		s.server = nil
	}
	if s.server != nil || address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		problem := fmt.Sprintf("Triggers cannot listen (%v). I keep trying: free the port, or change `gateway.triggers` in justin.yaml.", err)
		return s.Journal.Update(func(tx *journal.Tx) { tx.Warn(journal.Owner, problem) })
	}
	s.server = &http.Server{Addr: address, Handler: s, ReadTimeout: readTimeout, MaxHeaderBytes: 32 << 10}
	go s.server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return nil
}
