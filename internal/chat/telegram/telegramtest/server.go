// Package telegramtest is a stand-in for Telegram's Bot API on loopback.
package telegramtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

// The one bot that the server knows.
const (
	Token   = "4242:not-a-real-telegram-token"
	BotID   = 4242
	BotName = "justin_bot"
)

// Object is a JSON object of the Bot API.
type Object = map[string]any

// Server keeps each update until a poll confirms it, as Telegram does.
type Server struct {
	chattest.Ledger
	URL string

	http    *httptest.Server
	changes chattest.Changes
	mu      sync.Mutex
	lastID  int
	updates []Object
	files   map[string][]byte
	dropped bool
	webhook string
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{files: map[string][]byte{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/bot"+Token+"/{method}", s.serve)
	mux.HandleFunc("/file/bot"+Token+"/documents/{id}", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = w.Write(s.files[r.PathValue("id")])
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusUnauthorized, "Unauthorized") })
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	t.Cleanup(func() {
		s.http.CloseClientConnections()
		s.http.Close()
	})
	return s
}

// Say has a person write in a chat: a group if its ID is negative.
func (s *Server) Say(at chat.Address, from chat.UserID, text string) {
	s.Push("message", s.Message(at, from, Object{"text": text, "entities": entities(text)}))
}

// Attach has a person send a document.
func (s *Server) Attach(at chat.Address, from chat.UserID, caption string, file chat.File) Object {
	id := "file" + strconv.Itoa(s.nextID())
	s.mu.Lock()
	s.files[id] = file.Data
	s.mu.Unlock()
	m := s.Message(at, from, Object{
		"caption": caption, "document": Object{"file_id": id, "file_name": file.Name, "file_size": len(file.Data)},
	})
	s.Push("message", m)
	return m
}

// Press has a person press a button.
func (s *Server) Press(at chat.Address, from chat.UserID, button chat.Button) {
	s.Push("callback_query", Object{"id": "press", "from": user(from), "data": button.Command, "message": s.Message(at, "4242", nil)})
}

// Message returns a new message with the given fields, for [Server.Push].
func (s *Server) Message(at chat.Address, from chat.UserID, fields Object) Object {
	in := Object{"id": json.Number(at.Chat), "type": "private"}
	if strings.HasPrefix(string(at.Chat), "-") {
		in["type"], in["title"] = "supergroup", "Ops"
	}
	m := Object{"message_id": s.nextID(), "date": time.Now().Unix(), "chat": in, "from": user(from)}
	if at.Thread != "" {
		m["message_thread_id"], m["is_topic_message"] = json.Number(at.Thread), true
		m["reply_to_message"] = Object{"message_id": json.Number(at.Thread), "from": user("4242"), "forum_topic_created": Object{"name": "A topic"}}
	}
	maps.Copy(m, fields)
	return m
}

// Push queues an update of the given kind, such as "edited_message".
func (s *Server) Push(kind string, content Object) {
	s.change(func() {
		s.lastID++
		s.updates = append(s.updates, Object{"update_id": s.lastID, kind: content})
	})
}

// Drop makes the current or next poll fail.
func (s *Server) Drop() { s.change(func() { s.dropped = true }) }

// SetWebhook gives the bot a webhook, which rules out polling.
func (s *Server) SetWebhook(url string) { s.change(func() { s.webhook = url }) }

func (s *Server) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.changes.Announce()
}

func (s *Server) nextID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	return s.lastID
}

func user(id chat.UserID) Object {
	return Object{"id": json.Number(id), "first_name": "Person", "is_bot": id == "4242"}
}

// entities marks the commands and mentions in a text, as Telegram's clients do.
func entities(text string) (found []Object) {
	offset := 0
	for word := range strings.SplitSeq(text, " ") {
		length := len(utf16.Encode([]rune(word)))
		for sign, kind := range map[string]string{"/": "bot_command", "@": "mention"} {
			if strings.HasPrefix(word, sign) {
				found = append(found, Object{"type": kind, "offset": offset, "length": length})
			}
		}
		offset += length + 1
	}
	return found
}

func (s *Server) getUpdates(w http.ResponseWriter, r *http.Request) {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	seconds, _ := strconv.Atoi(r.FormValue("timeout"))
	timeout := time.After(time.Duration(seconds) * time.Second)
	for {
		changed := s.changes.Next()
		s.mu.Lock()
		s.updates = slices.DeleteFunc(s.updates, func(u Object) bool { return u["update_id"].(int) < offset })
		page, dropped, webhook := slices.Clone(s.updates[:min(100, len(s.updates))]), s.dropped, s.webhook
		s.dropped = false
		s.mu.Unlock()
		switch {
		case dropped:
			http.Error(w, "no upstream for "+r.URL.Path, http.StatusBadGateway)
			return
		case webhook != "":
			refuse(w, http.StatusConflict, "Conflict: can't use getUpdates method while webhook is active")
			return
		case len(page) > 0:
			answer(w, page)
			return
		}
		select {
		case <-changed:
		case <-timeout:
			answer(w, []Object{})
			return
		case <-r.Context().Done():
			return
		}
	}
}

func answer(w http.ResponseWriter, result any) {
	_ = json.NewEncoder(w).Encode(Object{"ok": true, "result": result})
}

func refuse(w http.ResponseWriter, status int, description string) {
	w.WriteHeader(status)
	failure := Object{"ok": false, "error_code": status, "description": description}
	if status == http.StatusTooManyRequests {
		failure["parameters"] = Object{"retry_after": 1}
	}
	_ = json.NewEncoder(w).Encode(failure)
}
