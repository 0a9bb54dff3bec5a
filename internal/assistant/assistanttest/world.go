// Package assistanttest runs a whole assistant in process, so that a test reads
// as a conversation:
//
//	w := assistanttest.Start(t, modeltest.Sequence(modeltest.Say("Hello.")))
//	w.Main.Say("Hi")
//	w.Main.Hear("Hello.")
//
// The journal and the home are real. The model is scripted, and the chat service
// is in memory and outlives the assistant. Nothing polls or uses the network, so
// it works inside a synctest bubble, where waiting is free, and outside one.
package assistanttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/secret"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/skills"
	"justin/workspaces"
)

// The mindsets' whole SOUL.md, by which a script tells them apart with [modeltest.Request.Instructed].
const (
	Main     = "You are the chief of staff."
	Engineer = "You are the engineer."
	Sysadmin = "You are the administrator."
)

// Owner is the owner, on every service.
var Owner = chat.User{ID: "owner", Name: "Olive"}

// World is an assistant, its home, its model and its chat services. Use it from
// the test's own goroutine.
type World struct {
	// Assistant and Home are made anew by each start.
	*assistant.Assistant
	Home *workspaces.Home

	Dir     string // the home
	Model   *modeltest.Model
	Secrets *secret.Redactor
	// Chat is the service "discord", with #justin for main, the forum dev for
	// design-engineer and the forum sysadmin for sysadmin.
	Chat *Service
	Main Room // #justin

	// Features, if set, is called at each start, before the assistant has its settings.
	Features func(a *assistant.Assistant) []assistant.Feature
	// Adjust, if set, changes the default settings at each start and [World.Reconfigure].
	Adjust func(s *assistant.Settings)
	// Pace is steer with no debounce, unless it is changed before a start.
	Pace turn.Pace
	// Patience is how long a wait may take before it fails the test.
	Patience time.Duration

	t        testing.TB
	services []*Service
	process  *process
	commits  int

	// mu guards the state of the services and of the process.
	mu      sync.Mutex
	changed chan struct{}
}

// New returns a world whose assistant has not been started.
func New(t testing.TB, script modeltest.Script) *World {
	t.Helper()
	w := &World{Dir: t.TempDir(), Model: modeltest.New(script), Secrets: new(secret.Redactor), Pace: turn.Pace{Mode: turn.Steer},
		Patience: time.Minute, t: t, changed: make(chan struct{})}
	w.Script(script)
	w.Chat = w.AddService("discord")
	w.Main = w.Chat.Channel("justin")
	w.Chat.Forum("dev")
	w.Chat.Forum("sysadmin")
	for id, soul := range map[string]string{"main": Main, "design-engineer": Engineer, "sysadmin": Sysadmin} {
		w.WriteFile("workspaces/"+id+"/SOUL.md", soul+"\n")
	}
	t.Cleanup(func() {
		w.Stop()
		if err := w.Model.Refused(); err != nil {
			t.Errorf("the model was sent a malformed history: %v", err)
		}
		if t.Failed() {
			t.Log(w.Transcript())
		}
	})
	return w
}

// Start returns a world whose assistant is online.
func Start(t testing.TB, script modeltest.Script) *World {
	t.Helper()
	w := New(t, script)
	w.Start()
	return w
}

// Reconfigure applies the settings anew to the running assistant.
func (w *World) Reconfigure() {
	w.t.Helper()
	pace := w.Pace
	library := &skills.Library{Shared: []string{filepath.Join(w.Home.Dir(), "skills")}}
	roster := &mindsets.Roster{Home: w.Home, Library: library, Default: "main"}
	s := &assistant.Settings{
		Policy:  intake.Policy{Access: map[chat.Account]intake.Access{}, Roster: roster},
		Model:   func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) { return w.Model, nil },
		Folders: map[journal.MindsetID][]workspaces.Grant{},
		Pace:    func(chat.Service) turn.Pace { return pace },
		Budget:  func(journal.MindsetID) budget.Limits { return budget.Limits{Zone: time.UTC} },
		Tickets: forum.Settings{Tickets: 20, Depth: 4, Turns: 60},
		Zone:    time.UTC, MaxConcurrent: 16, MaxSteps: 100, MaxReminders: 10, TurnTimeout: time.Hour,
	}
	w.AddMindset(s, "main", "justin").Tools.Profile = catalog.Orchestrator
	w.AddMindset(s, "design-engineer", "dev")
	w.AddMindset(s, "sysadmin", "sysadmin")
	for _, service := range w.services {
		for _, account := range service.accounts {
			s.Accounts = append(s.Accounts, service.line(account, w.process))
			s.Access[account] = intake.Access{Rules: []chat.Rule{{Direct: true, Users: service.listed}, {Users: service.listed}}}
		}
	}
	if w.Adjust != nil {
		w.Adjust(s)
	}
	commit, err := w.Prepare(s)
	w.must(err)
	commit()
}

// AddMindset adds a mindset to settings, bound to chats of [World.Chat]'s first account.
func (w *World) AddMindset(s *assistant.Settings, id journal.MindsetID, chats ...string) *mindsets.Mindset {
	w.t.Helper()
	workspace, err := w.Home.Workspace(string(id), "")
	w.must(err)
	w.must(workspace.Seed("", ""))
	for _, name := range chats {
		s.Roster.Bindings = append(s.Roster.Bindings, mindsets.Binding{Mindset: id, Service: w.Chat.Name, Account: w.Chat.Account().ID, Chat: name})
	}
	s.Roster.Mindsets = append(s.Roster.Mindsets, mindsets.Mindset{ID: id, Workspace: workspace})
	return &s.Roster.Mindsets[len(s.Roster.Mindsets)-1]
}

// WaitIdle waits until every turn has ended or paused, and all is delivered.
func (w *World) WaitIdle() {
	w.t.Helper()
	w.Until("everything to settle", w.Idle)
}

// Idle reports whether the assistant is running and has nothing left to do now.
func (w *World) Idle() bool {
	if !w.Running() || !w.caughtUp(true) {
		return false
	}
	idle, err := journal.View(w.Journal, func(tx *journal.Tx) bool {
		return len(tx.Undelivered()) == 0 && !slices.ContainsFunc(tx.Unfinished(), func(id journal.ConversationID) bool {
			written := slices.ContainsFunc(tx.Pending(id), func(in journal.Input) bool { return in.Kind == journal.Message })
			return written || !tx.Conversation(id).Progress.Paused
		})
	})
	return idle && err == nil
}

// Until waits for a condition, which it tests after each commit, model call and
// change in a chat service.
func (w *World) Until(what string, holds func() bool) {
	w.t.Helper()
	timeout := time.NewTimer(w.Patience)
	defer timeout.Stop()
	for {
		changed := locked(w, func() chan struct{} { return w.changed })
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-timeout.C:
			if !holds() {
				w.t.Fatalf("waited %v for %s", w.Patience, what)
			}
		}
	}
}

// Asked waits for the model to be sent a request that holds all of the texts, and returns the first.
func (w *World) Asked(texts ...string) modeltest.Request {
	w.t.Helper()
	w.Until(fmt.Sprintf("the model to be sent %q", texts), func() bool { return len(w.Model.Requests(texts...)) > 0 })
	return w.Model.Requests(texts...)[0]
}

// Script replaces the model's script.
func (w *World) Script(script modeltest.Script) {
	w.Model.Script(func(r modeltest.Request) modeltest.Reply {
		w.change(func() {})
		return script(r)
	})
}

// Do runs a transaction on the running assistant's journal.
func (w *World) Do(do func(tx *journal.Tx)) {
	w.t.Helper()
	w.must(w.Journal.Update(do))
}

// WriteFile writes a file, by its path from the home.
func (w *World) WriteFile(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

// ReadFile returns a file by its path from the home, or "" if there is none.
func (w *World) ReadFile(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	if !os.IsNotExist(err) {
		w.must(err)
	}
	return string(data)
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// change alters the world's state, and wakes whoever waits on it.
func (w *World) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	close(w.changed)
	w.changed = make(chan struct{})
}

func locked[T any](w *World, get func() T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return get()
}
