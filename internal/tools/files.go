package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces"
)

// uploadLimit is Discord's, on a server without boosts.
const uploadLimit = 10 << 20

func (s *Scope) fileTools() []turn.Tool {
	read := Repeatable(catalog.Read, "Read a file (PDF, Word, Excel, image) or folder. Paths start in your workspace.", s.read)
	read.Parallel = true
	return []turn.Tool{
		s.WithRemedy(read, "read"),
		Trusted(s.WithRemedy(External(catalog.Write, "Create or replace a file.", s.write), "write")),
		Trusted(s.WithRemedy(External(catalog.Edit, "Replace text in a file.", s.edit), "write")),
		Trusted(s.WithRemedy(Repeatable(catalog.Attach, "Post a file here.", s.attach), "read")),
	}
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line to show"`
}

func (s *Scope) read(ctx context.Context, _ turn.Call, a readArgs) (turn.Result, error) {
	if body, isSkill := s.Skills.Body(a.Path); isSkill && a.Offset == 0 {
		return Text(body, nil)
	}
	reach, path, err := s.locate(a.Path)
	if err != nil {
		return turn.Result{}, err
	}
	return ReadFile(ctx, reach, path, a.Offset)
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (s *Scope) write(ctx context.Context, _ turn.Call, a writeArgs) (turn.Result, error) {
	reach, err := s.Reach()
	if err != nil {
		return turn.Result{}, err
	}
	return Text("written", reach.Write(ctx, a.Path, a.Content))
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"Exact text that occurs once"`
	New  string `json:"new"`
}

func (s *Scope) edit(_ context.Context, _ turn.Call, a editArgs) (turn.Result, error) {
	reach, err := s.Reach()
	if err != nil {
		return turn.Result{}, err
	}
	return Text("edited", reach.Edit(a.Path, a.Old, a.New))
}

type attachArgs struct {
	Path string `json:"path"`
}

func (s *Scope) attach(_ context.Context, call turn.Call, a attachArgs) (turn.Result, error) {
	reach, path, err := s.locate(a.Path)
	if err != nil {
		return turn.Result{}, err
	}
	upload, err := Upload(reach, path)
	if err != nil {
		return turn.Result{}, err
	}
	var kept string // the report gets a copy of an image, as the next screenshot may take its name
	ticket, err := journal.View(s.Journal, func(tx *journal.Tx) forum.Ticket { return forum.Of(tx, call.Turn.Conversation.ID) })
	if ticket.Exists() && strings.HasPrefix(http.DetectContentType(upload.Data), "image/") {
		kept, err = s.Mindset.Workspace.SaveAttachment(a.Path, bytes.NewReader(upload.Data))
	}
	file := journal.Extras{File: upload}
	return turn.Result{Text: "posted", Record: func(tx *journal.Tx) {
		tx.Say(journal.Output{Conversation: call.Turn.Conversation.ID, Key: call.Key, Extras: file})
		if kept != "" {
			ticket.Hand(tx, forum.File(filepath.Join(s.Mindset.Workspace.Dir(), kept)))
		}
	}}, err
}

// Upload reads a file that is to be posted.
func Upload(reach workspaces.Reach, path string) (*chat.File, error) {
	data, err := reach.Bytes(path, uploadLimit)
	if errors.Is(err, workspaces.ErrTooLarge) {
		err = fmt.Errorf("not posted: %s is past the chat's limit of %d MiB. Shrink or split it, or say where it is", path, uploadLimit>>20)
	}
	return &chat.File{Name: filepath.Base(path), Data: data}, err
}

// SkillGrant returns a read-only grant of a shared skill's folder. A skill in the mindset's own
// workspace gets none: it needs none, and could be a link that the mindset made to any folder.
func (s *Scope) SkillGrant(dir string) (workspaces.Grant, bool) {
	if dir == "" || strings.HasPrefix(dir, s.Mindset.Workspace.Dir()+"/") {
		return workspaces.Grant{}, false
	}
	grant, err := s.Roster.Home.Grant(dir, false)
	return grant, err == nil
}

// locate returns the reach in which to read a file, and its path, which for a skill's file is the one on disk.
func (s *Scope) locate(path string) (workspaces.Reach, string, error) {
	dir, file := s.Skills.Locate(path)
	path = cmp.Or(file, path)
	if grant, shared := s.SkillGrant(dir); shared {
		return s.Mindset.Workspace.Reach(grant), path, nil
	}
	reach, err := s.Reach()
	return reach, path, err
}

// ReadFile returns a file as a model can take it: as text from a line on, or as by [Open].
func ReadFile(ctx context.Context, reach workspaces.Reach, path string, offset int) (turn.Result, error) {
	text, err := reach.Read(path, offset, 0)
	if !errors.Is(err, workspaces.ErrNotText) && !strings.EqualFold(filepath.Ext(path), ".pdf") {
		return Text(text, err)
	}
	data, err := reach.Bytes(path, MediaLimit)
	if err != nil {
		return turn.Result{}, err
	}
	return Open(ctx, path, data, offset, func(text string) (string, error) { return reach.Page(strings.NewReader(text), max(offset, 1), 0) })
}
