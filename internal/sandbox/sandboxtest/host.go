// Package sandboxtest fakes commands, for tests on a fake clock.
package sandboxtest

import (
	"context"
	"sync"

	"justin/internal/sandbox"
)

// Host runs fake commands. One with no output set is a server, which runs until it is stopped.
type Host struct {
	mu      sync.Mutex
	outputs map[string]string
	started []*Process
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

// Begin starts a command.
func (h *Host) Begin(ctx context.Context, spec sandbox.Spec) *Process {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.starts++
	if output := h.outputs[spec.Command]; output != "" {
		ended := make(chan struct{})
		close(ended)
		return &Process{spec, ended, sandbox.Result{Output: output}}
	}
	server := &Process{spec, ctx.Done(), sandbox.Result{Output: "listening", Stopped: true}}
	h.started = append(h.started, server)
	return server
}

// Starts counts the commands that have been started.
func (h *Host) Starts() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.starts
}

// Servers lists those that run.
func (h *Host) Servers() (specs []sandbox.Spec) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.started {
		select {
		case <-p.done:
		default:
			specs = append(specs, p.spec)
		}
	}
	return specs
}

// Process is a fake command.
type Process struct {
	spec   sandbox.Spec
	done   <-chan struct{}
	result sandbox.Result
}

// Done is closed when it has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Output returns what it prints.
func (p *Process) Output() string { return p.result.Output }

// Wait waits for its end.
func (p *Process) Wait() sandbox.Result {
	<-p.done
	return p.result
}
