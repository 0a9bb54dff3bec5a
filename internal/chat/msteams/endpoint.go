package msteams

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

const (
	bodyLimit   = 1 << 20 // a message is at most 100 KB, and comes as text and as HTML
	serviceMark = "serviceUrl"
)

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	return a.Keep(ctx, sink, a.lookUp, a.session)
}

func (a *Adapter) session(ctx context.Context, link *uplink.Link) error {
	if _, err := a.logIn(ctx); err != nil {
		return err
	}
	if err := a.keys.load(ctx); err != nil {
		return err
	}
	service, err := link.Mark(ctx, serviceMark)
	if err != nil {
		return err
	}
	a.service.Store(&service)
	if err := link.Arrange(ctx); err != nil {
		return err
	}
	listener, err := a.config.Listen("tcp", a.config.Addr)
	if err != nil {
		return fmt.Errorf("the Teams endpoint cannot listen; free its port or choose another: %w", err)
	}
	server := &http.Server{
		Handler:     endpoint{a, link, new(sync.Map)},
		BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: 15 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	link.Online()
	return fmt.Errorf("the Teams endpoint stopped: %w", server.Serve(listener))
}

type endpoint struct {
	*Adapter
	link  *uplink.Link
	given *sync.Map // the statuses that posts have had
}

// fixes say what to do about a refusal, by its status.
var fixes = map[int]string{
	http.StatusNotFound:     "make the bot's messaging endpoint end in channels.msteams.webhook.path",
	http.StatusUnauthorized: "check that MSTEAMS_APP_ID is the Azure Bot's, that the proxy passes on the Authorization header, and the clock",
	http.StatusForbidden:    "write from Teams, and set MSTEAMS_TENANT_ID to the tenant that you write from",
}

// explain logs each kind of refusal once, since anyone can cause one. Until a
// post is admitted, it may be why nobody is heard.
func (e endpoint) explain(ctx context.Context, status int, why error) {
	_, repeated := e.given.LoadOrStore(status, true)
	if _, sound := e.given.Load(http.StatusOK); !repeated && why != nil {
		f := chat.Finding{Subject: "Teams endpoint", Problem: fmt.Sprintf("it refused a request: %.200q", why), Fix: fixes[status]}
		slog.Warn(f.Problem, "account", e.Account, "fix", f.Fix)
		if !sound {
			_ = e.link.Report(ctx, f) // the log has it
		}
	} else if !repeated {
		_ = e.link.Report(ctx) // failing that, the next start clears it
	}
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in, status, why := e.admit(w, r)
	if r.Method == http.MethodPost {
		e.explain(r.Context(), status, why)
	}
	if status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	answer, err := e.handle(r.Context(), in)
	if err != nil {
		slog.Error("an activity from Teams was not handled", "account", e.Account, "error", err)
		w.WriteHeader(http.StatusServiceUnavailable)
	} else if answer != nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// admit reads a body only after its token has been verified.
func (e endpoint) admit(w http.ResponseWriter, r *http.Request) (in activity, status int, why error) {
	if r.Method != http.MethodPost || r.URL.Path != e.config.Path {
		return in, http.StatusNotFound, fmt.Errorf("its path is %s", r.URL.Path)
	}
	service, err := e.verify(r)
	if err != nil {
		return in, http.StatusUnauthorized, err
	}
	err = json.NewDecoder(http.MaxBytesReader(w, r.Body, bodyLimit)).Decode(&in)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return in, http.StatusRequestEntityTooLarge, err
	}
	switch {
	case err != nil:
		return in, http.StatusBadRequest, err
	case in.ServiceURL != service:
		return in, http.StatusUnauthorized, errors.New("its token is for another service URL")
	// On the bot's other channels, such as Web Chat, a sender can claim any ID.
	case in.ChannelID != channelID || !strings.EqualFold(in.tenant(), e.config.TenantID):
		return in, http.StatusForbidden, fmt.Errorf("it came by %s from the tenant %s", in.ChannelID, in.tenant())
	}
	return in, http.StatusOK, nil
}

func (e endpoint) handle(ctx context.Context, in activity) (*invokeAnswer, error) {
	if in.ServiceURL != *e.service.Load() {
		if err := e.link.Receive(ctx, nil, chat.Mark{Key: serviceMark, Value: in.ServiceURL}); err != nil {
			return nil, err
		}
		e.service.Store(&in.ServiceURL)
	}
	if !in.From.isPerson() {
		return nil, nil
	}
	m := e.read(in)
	e.addContent(ctx, in, &m)
	switch event := in.ChannelData.EventType; {
	case in.Type == "invoke":
		return e.invoked(ctx, in, m)
	case in.Type == "messageUpdate" && event == "editMessage":
		return nil, e.link.Edited(ctx, m)
	case in.Type == "messageDelete":
		return nil, e.link.Deleted(ctx, m.Place.Address, m.ID)
	case event == "channelDeleted":
		return nil, e.link.Gone(ctx, e.place(in.ChannelData.Channel.ID).Address)
	case in.Type != "message":
		return nil, nil
	}
	e.addQuote(ctx, in, &m)
	if m.Place.Name == "" && m.Place.Space != "" {
		m.Place.Name = e.channelName(ctx, m.Place)
	}
	return nil, e.link.Take(ctx, m)
}

// invokeAnswer is shown only to the person who pressed.
type invokeAnswer struct {
	StatusCode int    `json:"statusCode"`
	Type       string `json:"type"`
	Value      string `json:"value"`
}

func (e endpoint) invoked(ctx context.Context, in activity, m chat.Message) (*invokeAnswer, error) {
	var press struct{ Action struct{ Verb string } }
	var consent fileConsent
	switch {
	case in.Name == "adaptiveCard/action" && json.Unmarshal(in.Value, &press) == nil:
		answer := e.link.Command(ctx, chat.Command{Place: m.Place, Sender: m.Sender, Line: press.Action.Verb})
		return &invokeAnswer{http.StatusOK, "application/vnd.microsoft.activity.message", answer}, nil
	case in.Name == "fileConsent/invoke" && json.Unmarshal(in.Value, &consent) == nil:
		return nil, e.answerConsent(ctx, m.Place.Address, consent)
	}
	return nil, nil
}
