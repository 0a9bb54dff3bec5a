// Package sandboxtest fakes commands, for tests on a fake clock.
package sandboxtest

import (
	"context"
	"slices"
	"sync"

	"justin/internal/sandbox"
)

// Host runs fake commands. One with no output set is a server, which runs until it is stopped.
type Host struct {
	mu      sync.Mutex
	outputs map[string]string
	servers []*sandbox.Spec
	most    int
	starts  int
}

// Set has a command print something and end at once or, for "", be a server.
func (h *Host) Set(command, output string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outputs == nil {
		h.outputs = map[string]string{}
	}
	h.outputs[command] = output
}

// Run stands in for [sandbox.Run].
func (h *Host) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.starts++
	if output := h.outputs[spec.Command]; output != "" {
		return sandbox.Result{Output: output}, nil
	}
	h.servers = append(h.servers, &spec)
	h.most = max(h.most, len(h.servers))
	h.mu.Unlock()
	<-ctx.Done()
	h.mu.Lock()
	h.servers = slices.DeleteFunc(h.servers, func(other *sandbox.Spec) bool { return other == &spec })
	return sandbox.Result{Stopped: true}, nil
}

// Starts counts the commands that have been started.
func (h *Host) Starts() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.starts
}

// Servers lists those that run.
func (h *Host) Servers() []*sandbox.Spec {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.servers)
}

// MostServers returns how many have ever run at once.
func (h *Host) MostServers() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.most
}
