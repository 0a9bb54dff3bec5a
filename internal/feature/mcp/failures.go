package mcp

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
)

// failure is why a server could not be reached when that was last tried. It is
// kept on disk, where any process can read it.
type failure struct{ Fingerprint, Reason string }

// note records how an attempt to connect has gone. It needs s.mu.
func (s *server) note(outcome error) {
	var err error
	switch {
	case s.life.Err() != nil:
	case outcome == nil:
		err = os.Remove(s.file("failure"))
	default:
		err = save(s.file("failure"), failure{s.fingerprint, s.explain(outcome).Error()})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("cannot keep an MCP server's state", "server", s.name, "error", err)
	}
}

// Failures lists the servers that could not be reached when any justin on this
// home last tried, in name order. It contacts none.
func (p *Pool) Failures() (failing []Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.servers)) {
		var last failure
		if s := p.servers[name]; load(s.file("failure"), &last) == nil && last.Fingerprint == s.fingerprint {
			failing = append(failing, Status{Server: name, Err: errors.New(last.Reason)})
		}
	}
	return failing
}
