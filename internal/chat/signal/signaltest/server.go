// Package signaltest is a stand-in for signal-cli's HTTP daemon on loopback.
package signaltest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

// Number is the one account that the daemon has.
const Number = "+15550100"

// Object is a JSON object of signal-cli's.
type Object = map[string]any

// Person is someone on Signal. Their number may be hidden.
type Person struct{ Number, UUID string }

// Server acts as a daemon with --receive-mode on-connection: an event waits for
// a stream, and is written once.
type Server struct {
	chattest.Ledger
	URL string
	// Nameless is whether the account has no profile, without which it can join no group.
	Nameless atomic.Bool

	http   *httptest.Server
	events chan Object
	clock  atomic.Int64
	files  sync.Map
	groups sync.Map // by ID: whether the account has joined
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{events: make(chan Object, 1000)}
	s.clock.Store(time.Now().UnixMilli())
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/events", s.stream)
	mux.HandleFunc("POST /api/v1/rpc", s.rpc)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	t.Cleanup(func() {
		s.Drop()
		s.http.Close()
	})
	return s
}

// Say has a person write in a group or, with none, in their DM.
func (s *Server) Say(group chat.ChatID, from Person, text string) {
	if joined, invited := s.groups.Load(group); !invited || joined == true {
		s.Push(from, "dataMessage", s.Message(group, Object{"message": text}))
	}
}

// Invite has a person add the account to a group, of which it hears nothing until it accepts.
func (s *Server) Invite(group chat.ChatID, from Person) {
	s.groups.Store(group, false)
	s.Push(from, "dataMessage", s.Message(group, Object{"groupInfo": Object{"groupId": group, "groupName": "Family", "type": "UPDATE"}}))
}

func (s *Server) listGroups() (list []Object) {
	for id, joined := range s.groups.Range {
		pending := []Object{{"number": nil, "uuid": "0a1b2c3d-0000-4000-8000-0000000000aa"}}
		if joined == false {
			pending = append(pending, Object{"number": Number})
		}
		list = append(list, Object{"id": id, "name": "Family", "isMember": joined, "pendingMembers": pending})
	}
	return list
}

// Attach has a person send a file.
func (s *Server) Attach(group chat.ChatID, from Person, text string, file chat.File) {
	id := fmt.Sprint("file", s.clock.Add(1))
	s.files.Store(id, file.Data)
	s.Push(from, "dataMessage", s.Message(group, Object{"message": text, "attachments": []Object{{"id": id, "filename": file.Name, "size": len(file.Data)}}}))
}

// ReplyToFile has a person reply to a picture of their own.
func (s *Server) ReplyToFile(group chat.ChatID, from Person, text string, thumbnail chat.File) {
	s.files.Store("thumbnail", thumbnail.Data)
	quote := Object{"authorUuid": from.UUID, "attachments": []Object{{"contentType": "image/png", "thumbnail": Object{"id": "thumbnail"}}}}
	s.Push(from, "dataMessage", s.Message(group, Object{"message": text, "quote": quote}))
}

// Message returns a new data message with the given fields, for [Server.Push].
func (s *Server) Message(group chat.ChatID, fields Object) Object {
	m := Object{"timestamp": s.clock.Add(1), "message": nil}
	if group != "" {
		m["groupInfo"] = Object{"groupId": group, "groupName": "Family", "type": "DELIVER"}
	}
	maps.Copy(m, fields)
	return m
}

// Push queues an envelope of the given kind, such as "receiptMessage".
func (s *Server) Push(from Person, kind string, content Object) {
	envelope := Object{"sourceNumber": nil, "sourceUuid": from.UUID, "sourceName": "Person", kind: content}
	if from.Number != "" {
		envelope["sourceNumber"] = from.Number
	}
	s.events <- Object{"account": Number, "envelope": envelope}
}

// Drop cuts every connection.
func (s *Server) Drop() { s.http.CloseClientConnections() }

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("account") != Number {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for r.Context().Err() == nil && http.NewResponseController(w).Flush() == nil {
		select {
		case event := <-s.events:
			data, _ := json.Marshal(event)
			fmt.Fprintf(w, "event:receive\ndata:%s\n\n", data)
		case <-time.After(15 * time.Second):
			fmt.Fprint(w, ":\n")
		case <-r.Context().Done():
		}
	}
}

type params struct {
	Account, GroupID, Message, ID   string
	Recipient, Mention, Attachments []string
}

func (s *Server) rpc(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params params
	}
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&request) != nil {
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return
	}
	var answer Object
	switch file, _ := s.files.Load(request.Params.ID); {
	case request.Params.Account != Number:
		answer = failure(-32602, "Specified account does not exist")
	case request.Method == "send":
		answer = s.send(request.Params)
	case request.Method == "getAttachment":
		answer = Object{"result": Object{"data": file}}
	case request.Method == "listGroups":
		answer = Object{"result": s.listGroups()}
	case request.Method == "updateGroup" && s.Nameless.Load():
		answer = failure(-32603, "Failed to send message: Cannot join a V2 group as self does not have a versioned profile (IOException)")
	case request.Method == "updateGroup":
		s.groups.Store(chat.ChatID(request.Params.GroupID), true)
		answer = Object{"result": Object{}}
	case request.Method == "sendTyping":
		answer = Object{"result": Object{}}
	default:
		answer = failure(-32601, "Method not implemented")
	}
	answer["jsonrpc"], answer["id"] = "2.0", request.ID
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) send(p params) Object {
	if len(p.Recipient) > 0 == (p.GroupID != "") || strings.HasSuffix(strings.Join(p.Recipient, ""), "=") {
		return failure(-1, "Invalid recipient")
	}
	now := s.clock.Add(1)
	m := chattest.Sent{ID: chat.MessageID(strconv.FormatInt(now, 10)), Text: p.Message}
	m.To.Chat = chat.ChatID(p.GroupID + strings.Join(p.Recipient, ","))
	for _, mention := range p.Mention {
		m.Pings = append(m.Pings, chat.UserID(mention[strings.LastIndex(mention, ":")+1:]))
	}
	for _, uri := range p.Attachments {
		head, encoded, _ := strings.Cut(uri, ";base64,")
		_, name, _ := strings.Cut(head, ";filename=")
		m.File = new(chat.File)
		m.File.Name, _ = url.QueryUnescape(name)
		m.File.Data, _ = base64.StdEncoding.DecodeString(encoded)
	}
	switch how, failed := s.Post(m); {
	case !failed:
		return Object{"result": Object{"timestamp": now, "results": []Object{{"type": "SUCCESS"}}}}
	case how == chat.Later:
		return failure(-5, "Failed to send message due to rate limiting", Object{"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": 1})
	case how == chat.Gone:
		return failure(-1, "Group not found: "+p.GroupID)
	case how == chat.Permanent:
		return failure(-4, "Failed to send message due to untrusted identities", Object{"type": "IDENTITY_FAILURE"})
	}
	return failure(-1, "Failed to send message", Object{"type": "NETWORK_FAILURE"})
}

func failure(code int, message string, results ...Object) Object {
	return Object{"error": Object{"code": code, "message": message, "data": Object{"response": Object{"results": results}}}}
}
