package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/disk"
	"justin/internal/model"
	"justin/internal/text/clip"
)

const (
	maxTools        = 2000
	maxNameLen      = 64
	maxInstructions = 4000
)

// listing is a server's tools under its own names, as last seen. It is kept on
// disk, so that building a prompt starts no server.
type listing struct {
	Fingerprint  string
	Tools        []model.Tool
	Instructions string
}

// known reports whether the server's tools have been seen. It needs s.mu.
func (s *server) known() bool { return s.listing.Fingerprint == s.fingerprint }

// discover loads the listing, or else starts the server to ask for it.
func (s *server) discover() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var saved listing
	switch {
	case s.known():
	case load(s.file("tools"), &saved) == nil && saved.Fingerprint == s.fingerprint:
		s.listing = saved
	default:
		s.attempt()
	}
}

// list asks the server for its tools.
func (s *server) list(ctx context.Context, conn *connection) error {
	fresh := listing{Fingerprint: s.fingerprint, Instructions: clip.End(conn.session.InitializeResult().Instructions, maxInstructions)}
	for tool, err := range conn.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if len(fresh.Tools) == maxTools {
			return fmt.Errorf("it lists more than %d tools", maxTools)
		}
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil || schema[0] != '{' {
			schema = []byte(`{"type":"object"}`)
		}
		fresh.Tools = append(fresh.Tools, model.Tool{Name: tool.Name, Description: tool.Description, Schema: schema})
	}
	slices.SortFunc(fresh.Tools, func(a, b model.Tool) int { return cmp.Compare(a.Name, b.Name) })
	fresh.Tools = slices.CompactFunc(fresh.Tools, func(a, b model.Tool) bool { return a.Name == b.Name })
	if err := save(s.file("tools"), fresh); err != nil {
		slog.Warn("cannot keep an MCP server's tool list", "server", s.name, "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listing = fresh
	return nil
}

// refresh waits briefly for a listing that is missing or out of date.
func (s *server) refresh(ctx context.Context) {
	s.mu.Lock()
	conn, known := s.current, s.known()
	s.mu.Unlock()
	switch {
	case conn == nil:
	case !known && conn.backoff == 0:
		ctx, cancel := context.WithDeadline(ctx, conn.began.Add(briefWait))
		defer cancel()
		conn.await(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		if !conn.settled() && !conn.overdue && time.Since(conn.began) >= briefWait {
			conn.overdue = true
			s.note(errNoAnswer)
		}
	case conn.settled() && conn.err == nil && conn.stale.Swap(false): // not on the notice, which some servers send after each list
		ctx, cancel := context.WithTimeout(ctx, briefWait)
		defer cancel()
		conn.stale.CompareAndSwap(false, s.list(ctx, conn) != nil) // on failure the old list stands for now
	}
}

// tools applies the rules to the listing.
func (s *server) tools(ctx context.Context) (tools Toolset) {
	s.refresh(ctx)
	s.mu.Lock()
	listed, instructions := s.listing.Tools, s.listing.Instructions
	s.mu.Unlock()

	rules := s.rules.Load()
	for _, tool := range listed {
		own := tool.Name
		tool.Name = qualify(s.name, own)
		if matches(rules.Exclude, own, tool.Name) || len(rules.Include) > 0 && !matches(rules.Include, own, tool.Name) {
			continue
		}
		tools = append(tools, Tool{Tool: tool, NeedsApproval: matches(rules.Approve, own, tool.Name), server: s, own: own, instructions: instructions})
	}
	return tools
}

// qualify makes a name that every provider accepts. One that had to be altered,
// or that another server and tool could also make, ends in a hash.
func qualify(server, tool string) string {
	name := server + "__" + tool
	valid := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if valid[0] <= '9' {
		valid = "_" + valid
	}
	if valid == name && len(name) <= maxNameLen && strings.Index(name, "__") == len(server) {
		return name
	}
	suffix := "_" + digest(server + "\x00" + tool)[:8]
	return valid[:min(len(valid), maxNameLen-len(suffix))] + suffix
}

func (s *server) file(kind string) string {
	return filepath.Join(s.pool.dir, url.PathEscape(s.name)+"."+kind+".json")
}

func load[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func save[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return disk.Save(path, string(data))
}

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
	for _, s := range p.sorted() {
		var last failure
		if load(s.file("failure"), &last) == nil && last.Fingerprint == s.fingerprint {
			failing = append(failing, Status{Server: s.name, Err: errors.New(last.Reason)})
		}
	}
	return failing
}
