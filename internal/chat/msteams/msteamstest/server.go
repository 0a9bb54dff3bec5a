// Package msteamstest is a stand-in, on loopback, for Microsoft's login and key
// servers, the Bot Connector and OneDrive.
package msteamstest

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/test/loopback"
)

// The one bot that the server knows, and a channel that it is in.
const (
	AppID       = "00000000-0000-4000-8000-0000000000a1"
	AppPassword = "not-a-real-client-secret"
	TenantID    = "00000000-0000-4000-8000-0000000000b2"
	AccessToken = "not-a-real-access-token"
	Channel     = "19:AbC_def-123@thread.tacv2"
)

// The IDs of the signing keys. Only the first is endorsed for Teams.
const (
	TeamsKey   = "teams"
	WebChatKey = "webchat"
)

// Object is a JSON object of the Bot Framework's.
type Object = map[string]any

var signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Server posts each activity once, to the endpoint that it was last told of.
type Server struct {
	chattest.Ledger
	URL string

	t        testing.TB
	key      *rsa.PrivateKey
	lastID   atomic.Int64
	files    sync.Map
	mu       sync.Mutex
	endpoint string
	listener net.Listener
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	key, err := signingKey()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, key: key}
	mux := s.connector()
	mux.HandleFunc("POST /"+TenantID+"/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_id") == AppID && r.FormValue("client_secret") == AppPassword && r.FormValue("scope") == "https://api.botframework.com/.default" {
			answer(w, http.StatusOK, Object{"access_token": AccessToken, "token_type": "Bearer", "expires_in": 3600})
		} else {
			answer(w, http.StatusUnauthorized, Object{"error": "invalid_client"})
		}
	})
	mux.HandleFunc("GET /v1/.well-known/openidconfiguration", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, Object{"jwks_uri": s.URL + "/keys"})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		public := func(id, channel string) Object {
			return Object{"kty": "RSA", "kid": id, "n": base64.RawURLEncoding.EncodeToString(key.N.Bytes()), "e": "AQAB", "endorsements": []string{channel}}
		}
		answer(w, http.StatusOK, Object{"keys": []Object{public(TeamsKey, "msteams"), public(WebChatKey, "webchat")}})
	})
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(server.Close)
	return s
}

// Listen gives an adapter a free port, and sends activities there.
func (s *Server) Listen(string, string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		s.SetEndpoint("http://" + listener.Addr().String() + "/api/messages")
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listener = listener
	}
	return listener, err
}

// SetEndpoint says where another process listens.
func (s *Server) SetEndpoint(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoint = url
}

// Drop closes the listener that Listen gave out.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listener.Close()
}

// DM is the chat that the bot has with a person.
func DM(user chat.UserID) chat.ChatID { return "a:1" + chat.ChatID(user) }

// Say has a person write, and returns the endpoint's status.
func (s *Server) Say(at chat.Address, from chat.UserID, text string) int {
	return s.Push(s.Activity(at, from, Object{"text": strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace(text)}))
}

// Attach has a person send a file to their DM, or paste a picture elsewhere.
func (s *Server) Attach(at chat.Address, from chat.UserID, text string, file chat.File) int {
	id := s.nextID()
	s.files.Store(id, file.Data)
	attached := Object{"name": file.Name, "contentType": "image/*", "contentUrl": s.URL + "/emea/v3/attachments/" + id}
	if at.Chat == DM(from) {
		attached["contentType"], attached["content"] = "application/vnd.microsoft.teams.file.download.info", Object{"downloadUrl": s.URL + "/onedrive/" + id + "?tempauth=secret"}
	}
	return s.Push(s.Activity(at, from, Object{"text": text, "attachments": []Object{attached, {"contentType": "text/html", "content": "<p></p>"}}}))
}

// Press has a person press a button: one of a card's, or that which accepts a file.
func (s *Server) Press(at chat.Address, from chat.UserID, button chat.Button) int {
	name, value := "adaptiveCard/action", Object{"action": Object{"type": "Action.Execute", "verb": button.Command}}
	if button.Label == allow {
		id := s.nextID()
		name, value = "fileConsent/invoke", Object{"action": "accept", "context": json.RawMessage(button.Command), "uploadInfo": Object{
			"uniqueId": id, "uploadUrl": s.URL + "/onedrive/" + id, "name": "upload",
		}}
	}
	return s.Push(s.Activity(at, from, Object{"type": "invoke", "name": name, "value": value}))
}

// Activity returns a new message with the given fields, for [Server.Push].
func (s *Server) Activity(at chat.Address, from chat.UserID, fields Object) Object {
	conversation := Object{"id": at.Chat, "tenantId": TenantID, "conversationType": "channel"}
	if at.Thread != "" {
		conversation["id"] = fmt.Sprintf("%s;messageid=%s", at.Chat, at.Thread)
	} else if at.Chat == DM(from) {
		conversation["conversationType"] = "personal"
	}
	activity := Object{
		"type": "message", "id": s.nextID(), "timestamp": time.Now(), "channelId": "msteams", "serviceUrl": s.URL + "/emea/",
		"from": Object{"id": "29:" + from, "aadObjectId": from, "name": "Person"}, "recipient": Object{"id": "28:" + AppID}, "conversation": conversation,
	}
	maps.Copy(activity, fields)
	return activity
}

// Token signs a token that is sound but for the given claims.
func (s *Server) Token(keyID string, changed Object) string {
	claims := jwt.MapClaims{"iss": "https://api.botframework.com", "aud": AppID, "serviceurl": s.URL + "/emea/", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changed)
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
	token.Header["kid"] = keyID
	signed, err := token.SignedString(s.key)
	if err != nil {
		s.t.Error(err)
	}
	return signed
}

// Push posts an activity, and returns the endpoint's status, or 0 if it is down.
func (s *Server) Push(activity Object) int { return s.PushWith(s.Token(TeamsKey, nil), activity) }

// PushWith is Push with a given token.
func (s *Server) PushWith(token string, activity Object) int {
	body, _ := json.Marshal(activity)
	s.mu.Lock()
	request, err := http.NewRequest(http.MethodPost, s.endpoint, bytes.NewReader(body))
	s.mu.Unlock()
	if err != nil {
		return 0
	}
	request.Header.Set("Authorization", "Bearer "+token)
	client := loopback.Client()
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s *Server) nextID() string { return fmt.Sprint(1_700_000_000_000 + s.lastID.Add(1)) }
