package discordtest

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

const apiRoot = "/api/v10"

// Fault spoils requests.
type Fault struct {
	// Route is a pattern for [path.Match], such as "POST /channels/*/messages".
	Route string
	Times int // how many requests; 0 means every one until Heal
	// Status and Code make the answer an error. Cut breaks it off, and Hang
	// withholds it until the client gives up.
	Status, Code int
	Cut, Hang    bool
	// Applied lets the request take effect, although its answer is spoiled.
	Applied bool
	// Delay runs before the answer is sent, and may call the server. By itself
	// it spoils nothing.
	Delay func()
}

// Request is one that a bot made.
type Request struct {
	Route  string // as in "GET /channels/123"
	Status int    // 0 if it got no answer
}

type traffic struct {
	faults   []*Fault
	requests []Request
	windows  map[string]*limitWindow // nil until Limit
}

type limitWindow struct {
	ends time.Time
	used int
}

// Inject adds a fault. Those for one route are used up in order.
func (s *Server) Inject(f Fault) {
	defer s.change()()
	s.faults = append(s.faults, &f)
}

// Heal removes every fault.
func (s *Server) Heal() {
	defer s.change()()
	s.faults = nil
}

// Limit turns on Discord's rate limits: 50 requests a second for each bot, and
// 5 writes in 5 seconds for each route in a channel.
func (s *Server) Limit() {
	defer s.change()()
	s.windows = map[string]*limitWindow{}
}

// Requests returns every request so far, oldest first.
func (s *Server) Requests() []Request {
	defer s.look()()
	return slices.Clone(s.requests)
}

// problem is an error in Discord's form.
type problem struct {
	status     int
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitempty"`
	Global     bool    `json:"global,omitempty"`
}

func notFound(code int) problem {
	return problem{status: http.StatusNotFound, Code: code, Message: "Unknown"}
}

func refuse(code int, message string) problem {
	return problem{status: http.StatusBadRequest, Code: code, Message: message}
}

func invalid(what string) problem {
	return refuse(discordgo.ErrCodeInvalidFormBody, "Invalid Form Body: "+what)
}

var forbidden = problem{status: http.StatusForbidden, Code: discordgo.ErrCodeMissingPermissions, Message: "Missing Permissions"}

// call is a request, with what its path names.
type call struct {
	*http.Request
	bot     User
	channel *Channel
	message *Message
	body    []byte
	files   []File
}

// handler runs under the lock, and returns a body, a problem or nil.
type handler func(*call) any

// with decodes the request's body for a handler.
func with[T any](serve func(*call, T) any) handler {
	return func(c *call) any {
		var body T
		if err := json.Unmarshal(c.body, &body); err != nil {
			return invalid(err.Error())
		}
		return serve(c, body)
	}
}

func (s *Server) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r}
		c.read()
		status, body, fault := s.answer(w.Header(), c, h)
		if fault.Delay != nil {
			fault.Delay()
		}
		if fault.Hang {
			select {
			case <-r.Context().Done():
			case <-s.closed:
			}
		}
		w.Header().Set("Content-Type", "application/json")
		if status == 0 {
			// Half an answer, since Go's client would repeat a GET that got none.
			w.Header().Set("Content-Length", "2")
			status, body = http.StatusOK, []byte("{")
		}
		w.WriteHeader(status)
		_, _ = w.Write(body) // the client may have gone
	}
}

func (c *call) read() {
	if c.ParseMultipartForm(32<<20) != nil {
		c.body, _ = io.ReadAll(c.Body)
		return
	}
	c.body = []byte(c.FormValue("payload_json"))
	for _, headers := range c.MultipartForm.File {
		if f, err := headers[0].Open(); err == nil {
			data, _ := io.ReadAll(f)
			c.files = append(c.files, File{headers[0].Filename, data})
		}
	}
}

func (s *Server) answer(header http.Header, c *call, h handler) (status int, body []byte, fault Fault) {
	defer s.change()()
	route := c.Method + " " + strings.TrimPrefix(c.URL.Path, apiRoot)
	fault = s.takeFault(route)
	spoiled := fault.Status != 0 || fault.Cut || fault.Hang
	var result any
	if !spoiled || fault.Applied {
		result = s.admit(header, c, h)
	}
	if spoiled {
		spoilt := problem{status: fault.Status, Code: fault.Code, Message: http.StatusText(fault.Status)}
		if fault.Status == http.StatusTooManyRequests {
			spoilt.RetryAfter = 0.05
		}
		result = spoilt
	}
	switch r := result.(type) {
	case nil:
		status = http.StatusNoContent
	case problem:
		status = r.status
	default:
		status = http.StatusOK
		if c.Method == http.MethodPost && (strings.HasSuffix(route, "/threads") || strings.HasSuffix(c.Pattern, "{guild}/channels")) {
			status = http.StatusCreated
		}
	}
	if result != nil {
		body, _ = json.Marshal(result)
	}
	s.requests = append(s.requests, Request{route, status})
	return status, body, fault
}

func (s *Server) takeFault(route string) Fault {
	for i, f := range s.faults {
		if matches, _ := path.Match(f.Route, route); matches {
			if f.Times--; f.Times == 0 {
				s.faults = slices.Delete(s.faults, i, i+1)
			}
			return *f
		}
	}
	return Fault{}
}

func (s *Server) admit(header http.Header, c *call, h handler) any {
	if c.PathValue("token") != "" || strings.HasSuffix(c.Pattern, "/gateway") {
		return h(c)
	}
	var known bool
	if c.bot, known = s.botWith(c.Header.Get("Authorization")); !known {
		return problem{status: http.StatusUnauthorized, Message: "401: Unauthorized"}
	}
	if limited := s.throttle(header, c); limited != nil {
		return limited
	}
	if guild := c.PathValue("guild"); guild != "" && (guild != s.Guild || s.outside[c.bot.ID]) {
		return notFound(discordgo.ErrCodeUnknownGuild)
	}
	if id := c.PathValue("channel"); id != "" {
		if c.channel = s.channels[id]; c.channel == nil {
			return notFound(discordgo.ErrCodeUnknownChannel)
		}
		if !s.may(c.bot.ID, c.channel, discordgo.PermissionViewChannel) {
			return problem{status: http.StatusForbidden, Code: discordgo.ErrCodeMissingAccess, Message: "Missing Access"}
		}
	}
	if id := c.PathValue("message"); id != "" {
		if c.message = c.channel.message(id); c.message == nil {
			return notFound(discordgo.ErrCodeUnknownMessage)
		}
	}
	return h(c)
}

// throttle counts in fixed windows, each begun by its first request.
func (s *Server) throttle(header http.Header, c *call) any {
	if s.windows == nil {
		return nil
	}
	count := func(key string, length time.Duration) (used int, left float64) {
		if w := s.windows[key]; w == nil || time.Until(w.ends) <= 0 {
			s.windows[key] = &limitWindow{ends: time.Now().Add(length)}
		}
		s.windows[key].used++
		return s.windows[key].used, float64(time.Until(s.windows[key].ends).Milliseconds()+1) / 1000
	}
	limited := problem{status: http.StatusTooManyRequests, Message: "You are being rate limited."}
	if used, left := count(c.bot.ID, time.Second); used > 50 {
		limited.RetryAfter, limited.Global = left, true
		return limited
	}
	if channel := c.PathValue("channel"); channel != "" && c.Method != http.MethodGet {
		used, left := count(c.bot.ID+c.Pattern+channel, 5*time.Second)
		header.Set("X-RateLimit-Remaining", strconv.Itoa(max(5-used, 0)))
		header.Set("X-RateLimit-Reset-After", strconv.FormatFloat(left, 'f', 3, 64))
		if used > 5 {
			limited.RetryAfter = left
			return limited
		}
	}
	return nil
}
