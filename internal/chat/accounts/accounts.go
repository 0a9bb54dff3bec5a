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

	stop context.CancelFunc
	life context.Context // ends once the adapter has stopped
}

// Status is the connection in a word: online, offline or stopped.
func (st *State) Status() string {
	switch {
	case st.Online:
		return "online"
	case st.Ended:
		return "stopped"
	}
	return "offline"
}

// Manager is safe for concurrent use.
type Manager struct {
	sink func(chat.Account) chat.Sink

	mu      sync.Mutex
	states  []*State
	leaving []*State // told to stop, and perhaps not yet stopped
	changed chan struct{}
	ctx     context.Context // nil until Run
	running sync.WaitGroup
}

// New returns a manager whose adapters report to the sinks that sink makes.
func New(sink func(chat.Account) chat.Sink) *Manager {
	return &Manager{sink: sink, changed: make(chan struct{})}
}

// Set makes these the accounts. Those whose login is unchanged stay connected,
// and are asked to look at their layout again.
func (m *Manager) Set(configs []Config) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.states
	m.states = nil
	for _, config := range configs {
		i := slices.IndexFunc(old, func(st *State) bool { return st.Account == config.Account && st.Login == config.Login && !st.Ended })
		if i < 0 {
			m.states = append(m.states, &State{Config: config, Adapter: config.Open(), Problem: errors.New("connecting")})
			continue
		}
		if arranger, ok := old[i].Adapter.(chat.Arranger); ok {
			arranger.Rearrange()
		}
		m.states, old = append(m.states, old[i]), slices.Delete(old, i, i+1)
	}
	m.connect(old)
	m.broadcast()
}

// Run keeps the accounts connected until ctx ends, or until none is left.
func (m *Manager) Run(ctx context.Context) (refusals error) {
	ctx, cancel := context.WithCancel(ctx)
	m.mu.Lock()
	m.ctx = ctx
	m.connect(nil)
	m.mu.Unlock()
	_ = m.Until(ctx, func() bool { // it fails only when ctx ends, which is no fault
		refusals = allRefused(m.States())
		return refusals != nil
	})
	m.mu.Lock()
	cancel()
	m.mu.Unlock()
	m.running.Wait()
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
func (m *Manager) connect(replaced []*State) {
	if m.ctx == nil || m.ctx.Err() != nil {
		return
	}
	for _, st := range replaced {
		st.stop()
	}
	leaving := slices.DeleteFunc(slices.Concat(m.leaving, replaced), func(st *State) bool { return st.life.Err() != nil })
	m.leaving = leaving
	for _, st := range m.states {
		if st.life != nil {
			continue
		}
		ctx, stop := context.WithCancel(m.ctx)
		life, stopped := context.WithCancel(context.WithoutCancel(ctx))
		st.stop, st.life = stop, life
		m.running.Go(func() {
			defer stopped()
			for _, old := range leaving {
				<-old.life.Done()
			}
			if err := st.Adapter.Run(ctx, m.sink(st.Account)); ctx.Err() == nil {
				slog.Error("account stopped", "account", st.Account.String(), "reason", err)
				m.Update(st.Account, func(st *State) { st.Online, st.Ended, st.Problem = false, true, err })
			}
		})
	}
}

// Update changes what is known of an account.
func (m *Manager) Update(account chat.Account, change func(*State)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if st := m.find(account); st != nil {
		change(st)
		m.broadcast()
	}
}

// State returns an account's state, or the zero value.
func (m *Manager) State(account chat.Account) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if st := m.find(account); st != nil {
		return *st
	}
	return State{}
}

// States returns the state of every account, in the order of their configs.
func (m *Manager) States() []State {
	m.mu.Lock()
	defer m.mu.Unlock()
	states := make([]State, len(m.states))
	for i, st := range m.states {
		states[i] = *st
	}
	return states
}

// Until waits for a condition, which it tests after each change of state.
func (m *Manager) Until(ctx context.Context, holds func() bool) error {
	for {
		m.mu.Lock()
		changed := m.changed
		m.mu.Unlock()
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
func (m *Manager) Await(ctx context.Context, account chat.Account) (chat.Adapter, error) {
	var st State
	err := m.Until(ctx, func() bool {
		st = m.State(account)
		return st.Online
	})
	return st.Adapter, err
}

// Link returns the URL of an address, or "".
func (m *Manager) Link(at chat.Address) string {
	if linker, ok := m.State(at.Account).Adapter.(chat.Linker); ok {
		return linker.Link(at)
	}
	return ""
}

func (m *Manager) find(account chat.Account) *State {
	if i := slices.IndexFunc(m.states, func(st *State) bool { return st.Account == account }); i >= 0 {
		return m.states[i]
	}
	return nil
}

func (m *Manager) broadcast() {
	close(m.changed)
	m.changed = make(chan struct{})
}
