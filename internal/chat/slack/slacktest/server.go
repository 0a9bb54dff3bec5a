// Package slacktest is a stand-in for Slack's Web API and Socket Mode on loopback.
package slacktest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

// The one app that the server knows, and the channel #ops that it is in.
const (
	BotToken = "xoxb-not-a-real-token"
	AppToken = "xapp-not-a-real-token"
	BotUser  = "U0JUSTIN0"
	Channel  = "C0000000OPS"
)

// Object is a JSON object of Slack's.
type Object = map[string]any

// Server is one workspace. An event goes to the newest socket, once; whatever
// is said while there is none can be had only from history.
type Server struct {
	chattest.Ledger
	// Answers holds what was shown to one person, in answer to a command.
	Answers chattest.Ledger
	URL     string
	// Scopes are those that the app was granted, if a test names them.
	Scopes string

	mu           sync.Mutex
	clock        int64
	history      []Object
	files        map[string]chat.File
	socket       *websocket.Conn
	acknowledged map[string]bool
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{files: map[string]chat.File{}, acknowledged: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/socket", s.accept)
	mux.HandleFunc("POST /respond", s.respond)
	mux.HandleFunc("/files/{id}", s.file)
	mux.HandleFunc("/{method}", s.serve)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		s.Drop()
		server.Close()
	})
	return s
}

// DM is the chat that the bot has with a person.
func DM(user chat.UserID) chat.ChatID { return "D" + chat.ChatID(user) }

// Say has a person write, and returns the message's stamp, which can be a thread.
func (s *Server) Say(at chat.Address, from chat.UserID, text string) string {
	return s.Write(at, Object{"user": from, "text": strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)})
}

// Attach has a person send a file.
func (s *Server) Attach(at chat.Address, from chat.UserID, text string, file chat.File) {
	id := s.keep("", file)
	s.Write(at, Object{"user": from, "text": text, "subtype": "file_share", "files": []Object{
		{"id": id, "name": file.Name, "size": len(file.Data), "url_private": s.URL + "/files/" + id},
	}})
}

// Write adds a message with the given fields to history, and announces it.
func (s *Server) Write(at chat.Address, fields Object) string {
	return s.write(s.stamp(), at, fields)
}

func (s *Server) write(ts string, at chat.Address, fields Object) string {
	m := Object{"type": "message", "ts": ts, "channel": string(at.Chat)}
	maps.Copy(m, fields)
	if at.Thread != "" {
		m["thread_ts"] = string(at.Thread)
	}
	s.mu.Lock()
	s.history = append(s.history, m)
	s.mu.Unlock()
	s.Push(ts, "events_api", Object{"event": m})
	return ts
}

// Press has a person press a button.
func (s *Server) Press(at chat.Address, from chat.UserID, button chat.Button) {
	s.Push(s.stamp(), "interactive", Object{
		"type": "block_actions", "user": Object{"id": from}, "channel": Object{"id": at.Chat}, "response_url": s.URL + "/respond",
		"message": Object{"ts": s.stamp(), "thread_ts": at.Thread}, "actions": []Object{{"value": button.Command}},
	})
}

// Slash has a person type /justin and then text.
func (s *Server) Slash(in chat.ChatID, from chat.UserID, text string) {
	s.Push(s.stamp(), "slash_commands", Object{"command": "/justin", "text": text, "user_id": from, "channel_id": in, "response_url": s.URL + "/respond"})
}

// Push sends an envelope, if there is a socket.
func (s *Server) Push(id, kind string, payload Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		_ = s.socket.WriteJSON(Object{"envelope_id": id, "type": kind, "payload": payload})
	}
}

// Acknowledged reports whether the event for the message with this stamp was.
func (s *Server) Acknowledged(ts string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acknowledged[ts]
}

// Drop cuts the socket.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		s.socket.Close()
	}
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err == nil {
		s.socket = conn
	}
	s.mu.Unlock()
	if err != nil {
		return
	}
	defer conn.Close()
	s.Push("", "hello", nil)
	go func() {
		for conn.WriteControl(websocket.PingMessage, nil, time.Time{}) == nil {
			select {
			case <-time.After(10 * time.Second):
			case <-r.Context().Done():
				return
			}
		}
	}()
	for ack := (map[string]string{}); conn.ReadJSON(&ack) == nil; {
		s.mu.Lock()
		s.acknowledged[ack["envelope_id"]] = true
		s.mu.Unlock()
	}
}

func (s *Server) stamp() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

// keep stores a file under an ID, or under a new one.
func (s *Server) keep(id string, file chat.File) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id == "" {
		id = fmt.Sprint("F", len(s.files))
	}
	s.files[id] = file
	return id
}

func (s *Server) kept(id string) chat.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[id]
}
