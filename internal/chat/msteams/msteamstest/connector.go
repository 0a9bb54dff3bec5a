package msteamstest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

// allow labels the button of a card that offers a file.
const allow = "Allow this file"

func (s *Server) connector() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(method, path string, handler http.HandlerFunc) {
		mux.HandleFunc(method+" /emea/v3"+path, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+AccessToken {
				handler(w, r)
			} else {
				refuse(w, http.StatusUnauthorized, "BotNotRegistered")
			}
		})
	}
	download := func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(s.file(r.PathValue("id"))) }
	handle("GET", "/attachments/{id}", download)
	handle("POST", "/conversations/{in}/activities", s.post)
	handle("PUT", "/conversations/{in}/activities/{id}", s.replace)
	handle("DELETE", "/conversations/{in}/activities/{id}", s.replace)
	handle("GET", "/conversations/{in}/members/{id}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, Object{"id": r.PathValue("id"), "aadObjectId": strings.TrimPrefix(r.PathValue("id"), "29:")})
	})
	handle("GET", "/teams/{team}/conversations", func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, Object{"conversations": []Object{{"id": r.PathValue("team"), "name": nil}, {"id": Channel, "name": "Ops"}}})
	})
	handle("POST", "/conversations", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Members []struct{ ID chat.UserID } }
		if json.NewDecoder(r.Body).Decode(&body) != nil || len(body.Members) != 1 {
			refuse(w, http.StatusBadRequest, "BadArgument")
			return
		}
		answer(w, http.StatusCreated, Object{"id": DM(body.Members[0].ID)})
	})
	mux.HandleFunc("/onedrive/{id}", func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		switch {
		case r.Header.Get("Authorization") != "":
			refuse(w, http.StatusUnauthorized, "unauthenticated")
		case r.Method == http.MethodGet:
			download(w, r)
		case r.Header.Get("Content-Range") != fmt.Sprintf("bytes 0-%d/%d", len(data)-1, len(data)):
			refuse(w, http.StatusBadRequest, "invalidRange")
		default:
			s.files.Store(r.PathValue("id"), data)
		}
	})
	return mux
}

func (s *Server) file(id string) []byte {
	found, _ := s.files.Load(id)
	data, _ := found.([]byte)
	return data
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	m, kind := s.read(r)
	if kind != "message" {
		return
	}
	if len(m.Text) > 28_000 {
		refuse(w, http.StatusRequestEntityTooLarge, "MessageSizeTooBig")
		return
	}
	m.ID = chat.MessageID(s.nextID())
	switch how, failed := s.Post(m); {
	case !failed && m.Text != "" && len(m.Buttons) > 0: // Teams makes two messages of text and a card
		answer(w, http.StatusCreated, Object{})
	case !failed:
		answer(w, http.StatusCreated, Object{"id": m.ID})
	case how == chat.Later:
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, "Throttled")
	case how == chat.Gone:
		refuse(w, http.StatusNotFound, "ConversationNotFound")
	case how == chat.Permanent:
		refuse(w, http.StatusForbidden, "BotDisabledByAdmin")
	default:
		panic(http.ErrAbortHandler)
	}
}

func (s *Server) replace(w http.ResponseWriter, r *http.Request) {
	var with *chattest.Sent
	if m, _ := s.read(r); r.Method == http.MethodPut {
		with = &m
	}
	if _, found := s.Replace(chat.MessageID(r.PathValue("id")), with); !found {
		refuse(w, http.StatusNotFound, "ActivityNotFoundInConversation")
	}
}

func (s *Server) read(r *http.Request) (m chattest.Sent, kind string) {
	var activity struct {
		Type, Text string
		Entities   []struct {
			Text      string
			Mentioned struct{ ID chat.UserID }
		}
		Attachments []struct {
			Name, ContentURL string
			Content          struct {
				Actions       []struct{ Title, Verb string }
				AcceptContext json.RawMessage
				UniqueID      string
			}
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&activity)
	id, thread, _ := strings.Cut(r.PathValue("in"), ";messageid=")
	m = chattest.Sent{To: chat.Address{Chat: chat.ChatID(id), Thread: chat.ThreadID(thread)}, Text: activity.Text}
	m.Fetched = strings.Contains(m.Text, "![") || strings.Contains(m.Text, "<img")
	for _, e := range activity.Entities {
		for range strings.Count(m.Text, e.Text) {
			m.Pings = append(m.Pings, e.Mentioned.ID)
		}
	}
	for _, a := range activity.Attachments {
		for _, action := range a.Content.Actions {
			m.Buttons = append(m.Buttons, chat.Button{Label: action.Title, Command: action.Verb})
		}
		if _, encoded, inline := strings.Cut(a.ContentURL, ";base64,"); inline {
			data, _ := base64.StdEncoding.DecodeString(encoded)
			m.File = &chat.File{Name: a.Name, Data: data}
		} else if a.Content.AcceptContext != nil {
			m.Buttons = append(m.Buttons, chat.Button{Label: allow, Command: string(a.Content.AcceptContext)})
		} else if a.Content.UniqueID != "" {
			m.File = &chat.File{Name: a.Name, Data: s.file(a.Content.UniqueID)}
		}
	}
	return m, activity.Type
}

func answer(w http.ResponseWriter, status int, body Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, code string) {
	answer(w, status, Object{"error": Object{"code": code}})
}
