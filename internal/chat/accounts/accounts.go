// Package accounts keeps the chat accounts running, and knows their state.
// One account's trouble never touches another.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"justin/internal/chat"
)

// Config is an account to keep connected.
type Config struct {
	Account chat.Account
	// Login changes whenever the adapter must be made anew.
	Login string
	Open  func() chat.Adapter
	// Local marks an account that justin serves itself, which is no reason to
	// keep running once every other is refused.
	Local bool
}

// State is how an account is doing.
type State struct {
	Config
	Adapter chat.Adapter
	Online  bool
	// Problem says why it is not online. If Ended, it has given up.
	Problem  error
	Ended    bool
	Arranged bool
	Found    chat.Surroundings

	hangUp context.CancelFunc
	done   chan struct{}
}

func (st *State) stopped() bool {
	select {
	case <-st.done:
		return true
	default:
		return false
	}
}

// Manager is safe for concurrent use.
type Manager struct {
	sink func(chat.Account) chat.Sink

	mu      sync.Mutex
	states  []*State
	leaving []*State // hung up, and perhaps not yet stopped
	changed chan struct{}
	ctx     context.Context // nil until Run
	running sync.WaitGroup
}

// New returns a switchboard whose adapters report to the sinks that sink makes.
func New(sink func(chat.Account) chat.Sink) *Manager {
	return &Manager{sink: sink, changed: make(chan struct{})}
}

// Set makes these the accounts. Those whose login is unchanged stay connected,
// and are asked to look at their layout again.
func (s *Manager) Set(lines []Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.states
	s.states = nil
	for _, line := range lines {
		i := slices.IndexFunc(old, func(st *State) bool { return st.Account == line.Account && st.Login == line.Login && !st.Ended })
		if i < 0 {
			s.states = append(s.states, &State{Config: line, Adapter: line.Open(), Problem: errors.New("connecting")})
			continue
		}
		if arranger, ok := old[i].Adapter.(chat.Arranger); ok {
			arranger.Rearrange()
		}
		s.states, old = append(s.states, old[i]), slices.Delete(old, i, i+1)
	}
	s.connect(old)
	s.broadcast()
}

// Run keeps the accounts connected until ctx ends, or until none is left.
func (s *Manager) Run(ctx context.Context) (refusals error) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.ctx = ctx
	s.connect(nil)
	s.mu.Unlock()
	_ = s.Until(ctx, func() bool { // it fails only when ctx ends, which is no fault
		refusals = allRefused(s.States())
		return refusals != nil
	})
	s.mu.Lock()
	cancel()
	s.mu.Unlock()
	s.running.Wait()
	return refusals
}

func allRefused(states []State) error {
	var refusals []error
	for _, st := range states {
		switch {
		case st.Local:
		case !st.Ended:
			return nil
		default:
			refusals = append(refusals, fmt.Errorf("%s: %w", st.Account, st.Problem))
		}
	}
	return errors.Join(refusals...)
}

// connect starts the adapters that are new, once all that were replaced have stopped.
func (s *Manager) connect(replaced []*State) {
	if s.ctx == nil || s.ctx.Err() != nil {
		return
	}
	for _, st := range replaced {
		st.hangUp()
	}
	leaving := slices.DeleteFunc(slices.Concat(s.leaving, replaced), (*State).stopped)
	s.leaving = leaving
	for _, st := range s.states {
		if st.done != nil {
			continue
		}
		ctx, hangUp := context.WithCancel(s.ctx)
		st.hangUp, st.done = hangUp, make(chan struct{})
		s.running.Go(func() {
			defer close(st.done)
			for _, old := range leaving {
				<-old.done
			}
			if err := st.Adapter.Run(ctx, s.sink(st.Account)); ctx.Err() == nil {
				slog.Error("account stopped", "account", st.Account.String(), "reason", err)
				s.Update(st.Account, func(st *State) { st.Online, st.Ended, st.Problem = false, true, err })
			}
		})
	}
}

// Update changes what is known of an account.
func (s *Manager) Update(account chat.Account, change func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st := s.find(account); st != nil {
		change(st)
		s.broadcast()
	}
}

// State returns an account's state, or the zero value.
func (s *Manager) State(account chat.Account) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st := s.find(account); st != nil {
		return *st
	}
	return State{}
}

// States returns the state of every account, in the order of their lines.
func (s *Manager) States() []State {
	s.mu.Lock()
	defer s.mu.Unlock()
	states := make([]State, len(s.states))
	for i, st := range s.states {
		states[i] = *st
	}
	return states
}

// Until waits for a condition, which it tests after each change of state.
func (s *Manager) Until(ctx context.Context, holds func() bool) error {
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Await returns an account's adapter once it is online.
func (s *Manager) Await(ctx context.Context, account chat.Account) (chat.Adapter, error) {
	var st State
	err := s.Until(ctx, func() bool {
		st = s.State(account)
		return st.Online
	})
	return st.Adapter, err
}

// Link returns the URL of an address, or "".
func (s *Manager) Link(at chat.Address) string {
	if linker, ok := s.State(at.Account).Adapter.(chat.Linker); ok {
		return linker.Link(at)
	}
	return ""
}

func (s *Manager) find(account chat.Account) *State {
	if i := slices.IndexFunc(s.states, func(st *State) bool { return st.Account == account }); i >= 0 {
		return s.states[i]
	}
	return nil
}

func (s *Manager) broadcast() {
	close(s.changed)
	s.changed = make(chan struct{})
}
