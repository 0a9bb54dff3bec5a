// Package uplink holds what chat adapters do alike: they stay connected with
// growing delays, say which chats the configuration's references mean, and send
// no faster than their service allows. Discord's adapter keeps its own limits,
// since it is told its pace in each answer.
package uplink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/retry"
	"justin/internal/wake"
)

// Link joins a running adapter to its sink.
type Link struct {
	chat.Sink
	account chat.Account
	lookUp  LookUp

	mu       sync.Mutex
	reported chat.Surroundings
	problems []chat.Finding
}

// LookUp returns the chat that a reference means to the service itself.
type LookUp func(ref string) (chat.Place, bool)

// Keeper keeps one account connected. Adapters embed it, which makes each a
// [chat.Arranger].
type Keeper struct {
	Account   chat.Account
	Pacer     *Pacer
	rearrange wake.Signal
}

// NewKeeper returns a keeper that has not started.
func NewKeeper(account chat.Account, pacer *Pacer) Keeper {
	return Keeper{account, pacer, wake.NewSignal()}
}

// Rearrange implements [chat.Arranger].
func (k Keeper) Rearrange() { k.rearrange.Raise() }

// Keep does the work of [chat.Adapter.Run]. It calls session, which lasts as
// long as one connection, again whenever that fails.
func (k Keeper) Keep(ctx context.Context, sink chat.Sink, lookUp LookUp, session func(context.Context, *Link) error) error {
	link := &Link{Sink: sink, account: k.Account, lookUp: lookUp}
	err := Retry(ctx, func() error {
		ctx, end := context.WithCancelCause(ctx)
		var arranger sync.WaitGroup
		arranger.Go(func() { end(k.follow(ctx, link)) })
		end(session(ctx, link))
		arranger.Wait()
		return context.Cause(ctx)
	}, sink.Offline)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Retry repeats attempt until it succeeds, is refused, or ctx ends, and tells
// failed of each other failure. The second attempt comes at once, and later ones
// after growing delays. These start again after an attempt that lasted a minute.
func Retry(ctx context.Context, attempt func() error, failed func(error)) error {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := attempt()
		if err == nil || errors.Is(err, chat.ErrRefused) || ctx.Err() != nil {
			return err
		}
		failed(err)
		if time.Since(began) >= time.Minute {
			failures = 0
		}
		backoff := retry.Backoff{First: 250 * time.Millisecond, Max: time.Minute}
		outcome, wait := chat.Classify(err)
		if outcome == chat.Later && wait <= time.Second { // it cost the service nothing, as when the network is down
			backoff.Max = 8 * time.Second
		}
		if failures > 0 {
			wait = max(wait, backoff.Delay(failures-1))
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// follow arranges again whenever the layout changes.
func (k Keeper) follow(ctx context.Context, link *Link) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-k.rearrange:
			if !link.arranged() {
				continue // the session is about to, with the new layout
			}
			if err := link.Arrange(ctx); err != nil {
				return err
			}
		}
	}
}

// Arrange tells the sink what the layout's references mean, if that is news.
func (l *Link) Arrange(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := chat.Surroundings{Channels: map[string]chat.Place{}, Problems: l.problems}
	var warnings []string
	for _, want := range l.Layout().Channels {
		place, ok := l.lookUp(want.Ref)
		if !ok {
			stored, err := l.Mark(ctx, nameKey(want.Ref))
			if err != nil {
				return err
			}
			ok = json.Unmarshal([]byte(stored), &place) == nil
		}
		if ok {
			found.Channels[want.Ref] = place
			continue
		}
		found.Unknown = append(found.Unknown, want.Ref)
		if len(want.RuledIn) > 0 {
			p := UnknownChat(want.Ref)
			warnings = append(warnings, fmt.Sprintf("On %s, %s: %s. To fix it, %s.", l.account, p.Subject, p.Problem, p.Fix))
		}
	}
	if !reflect.DeepEqual(found, l.reported) {
		if err := l.Arranged(ctx, found); err != nil {
			return err
		}
		l.reported = found
	}
	for _, text := range warnings {
		if err := l.Warn(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

// Report replaces the account's [chat.Surroundings.Problems].
func (l *Link) Report(ctx context.Context, problems ...chat.Finding) error {
	l.mu.Lock()
	l.problems = problems
	l.mu.Unlock()
	return l.Arrange(ctx)
}

// UnknownChat describes a name that has an entry of its own, and that no chat is known to have.
func UnknownChat(name string) chat.Finding {
	return chat.Finding{Subject: fmt.Sprintf("chat %q", name),
		Problem: "no chat of that name is known, so until one is, its limits on who is heard hold in every chat that has no entry of its own",
		Fix:     "correct the name in justin.yaml or give the chat's ID; if the name is right, add the bot to that chat and write there"}
}

// arranged reports whether the sink has been told anything yet. Until then a
// service may not have listed its chats.
func (l *Link) arranged() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reported.Channels != nil
}

// Take stores messages, for a service that cannot list its chats and so tells their names only there.
func (l *Link) Take(ctx context.Context, messages ...chat.Message) error {
	for _, m := range messages {
		if err := l.learn(ctx, m); err != nil {
			return err
		}
	}
	return l.Receive(ctx, messages)
}

// learn gives a name to the first chat in which a listed person writes under
// it, since anyone can make a group with that name and add the account.
func (l *Link) learn(ctx context.Context, m chat.Message) error {
	if m.Place.Name == "" || !slices.Contains(l.Layout().People, m.Sender.ID) {
		return nil
	}
	key := nameKey(m.Place.Name)
	stored, err := l.Mark(ctx, key)
	if err == nil && stored == "" {
		place := chat.Place{Address: m.Place.Address, Kind: m.Place.Kind, Space: m.Place.Space, Name: m.Place.Name}
		place.Thread = ""
		text, _ := json.Marshal(place) // plain data
		err = l.Receive(ctx, nil, chat.Mark{Key: key, Value: string(text)})
	}
	if err != nil {
		return err
	}
	return l.Arrange(ctx) // also for a stored name, since the first attempt may have failed here
}

func nameKey(name string) string {
	return chat.NameMark + strings.ToLower(strings.TrimPrefix(name, "#"))
}
