package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

// pageSize is small because Slack may return fewer than it was asked for.
const pageSize = 50

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	method, token := r.PathValue("method"), BotToken
	if method == "apps.connections.open" {
		token = AppToken
	}
	answer := Object{"error": "invalid_auth"}
	if r.FormValue("token") == token || r.Header.Get("Authorization") == "Bearer "+token {
		answer = s.call(method, r)
	}
	answer["ok"] = answer["error"] == nil
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-OAuth-Scopes", s.Scopes)
	if answer["error"] == "ratelimited" {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) call(method string, r *http.Request) Object {
	switch method {
	case "auth.test":
		return Object{"url": "https://example.slack.com/", "team_id": "T00000001", "user": "justin", "user_id": BotUser, "bot_id": "B00000001"}
	case "apps.connections.open":
		return Object{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/socket"}
	case "users.conversations":
		return Object{"channels": s.chats()}
	case "users.info":
		return Object{"user": Object{"id": r.FormValue("user"), "real_name": "Person"}}
	case "conversations.open":
		return Object{"channel": Object{"id": DM(chat.UserID(r.FormValue("users")))}}
	case "conversations.history", "conversations.replies":
		return s.list(r)
	case "assistant.threads.setStatus":
		return Object{}
	case "files.getUploadURLExternal":
		id := s.keep("", chat.File{Name: r.FormValue("filename")})
		return Object{"file_id": id, "upload_url": s.URL + "/files/" + id}
	case "chat.postMessage", "files.completeUploadExternal":
		return s.post(r)
	case "chat.update":
		m, _ := read(r)
		return s.replace(r, &m)
	case "chat.delete":
		return s.replace(r, nil)
	}
	return Object{"error": "unknown_method"}
}

func (s *Server) chats() []Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	chats := []Object{{"id": Channel, "name": "ops"}}
	for _, m := range s.history {
		if !slices.ContainsFunc(chats, func(c Object) bool { return c["id"] == m["channel"] }) {
			chats = append(chats, Object{"id": m["channel"]})
		}
	}
	return chats
}

// list gives a chat newest first and without replies, or a thread oldest first
// and always with its first message.
func (s *Server) list(r *http.Request) Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	thread := r.FormValue("ts")
	var found []Object
	for _, m := range s.history {
		parent, _ := m["thread_ts"].(string)
		if m["channel"] != r.FormValue("channel") || m["ts"] != thread && (parent != thread || m["ts"].(string) <= r.FormValue("oldest")) {
			continue
		}
		m = maps.Clone(m)
		for _, reply := range s.history {
			if reply["thread_ts"] == m["ts"] {
				m["thread_ts"], m["latest_reply"] = m["ts"], reply["ts"]
			}
		}
		if delete(m, "channel"); r.FormValue("include_all_metadata") != "1" {
			delete(m, "metadata")
		}
		found = append(found, m)
	}
	if thread == "" {
		slices.Reverse(found)
	}
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	answer := Object{"messages": found[from:min(from+pageSize, len(found))]}
	if from+pageSize < len(found) {
		answer["has_more"], answer["response_metadata"] = true, Object{"next_cursor": strconv.Itoa(from + pageSize)}
	}
	return answer
}

func (s *Server) post(r *http.Request) Object {
	m, fits := read(r)
	if !fits {
		return Object{"error": "msg_too_long"}
	}
	ts := s.stamp()
	m.ID = chat.MessageID(ts)
	fields := Object{"user": BotUser, "bot_id": "B00000001", "text": m.Text, "metadata": json.RawMessage(cmp.Or(r.FormValue("metadata"), "{}"))}
	var files []Object
	if json.Unmarshal([]byte(r.FormValue("files")), &files) == nil {
		m.File = new(s.kept(files[0]["id"].(string)))
		files[0]["size"], fields["files"] = len(m.File.Data), files
	}
	how, failed := s.Post(m)
	if !failed || how == chat.Unknown {
		s.write(ts, m.To, fields)
	}
	if !failed {
		return Object{"channel": m.To.Chat, "ts": ts, "files": files}
	}
	return Object{"error": map[chat.Outcome]string{
		chat.Unknown: "internal_error", chat.Later: "ratelimited", chat.Gone: "channel_not_found", chat.Permanent: "not_in_channel",
	}[how]}
}

func (s *Server) replace(r *http.Request, m *chattest.Sent) Object {
	if _, found := s.Replace(chat.MessageID(r.FormValue("ts")), m); !found {
		return Object{"error": "message_not_found"}
	}
	return Object{}
}

func read(r *http.Request) (m chattest.Sent, fits bool) {
	m.To = chat.Address{Chat: chat.ChatID(r.FormValue("channel") + r.FormValue("channel_id")), Thread: chat.ThreadID(r.FormValue("thread_ts"))}
	m.Text = r.FormValue("text") + r.FormValue("initial_comment")
	type text struct {
		Type, Text string
		Verbatim   bool
	}
	var blocks []struct {
		Text     *text
		Elements []struct {
			Text  text
			Value string
		}
	}
	_ = json.Unmarshal([]byte(r.FormValue("blocks")), &blocks)
	limit, linksNames := 4000, r.FormValue("link_names") != ""
	linked := strings.Contains(m.Text, "://")
	for _, block := range blocks {
		if block.Text != nil {
			m.Text, limit, linksNames = block.Text.Text, 3000, !block.Text.Verbatim
			linked = linked || block.Text.Type != "plain_text" && strings.Contains(m.Text, "://")
		}
		for _, e := range block.Elements {
			m.Buttons = append(m.Buttons, chat.Button{Label: e.Text.Text, Command: e.Value})
		}
	}
	m.Fetched = linked && (r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false")
	mention := `<[@!](\w+)`
	if linksNames {
		mention = `(?:<!|@)(\w+)`
	}
	for _, match := range regexp.MustCompile(mention).FindAllStringSubmatch(m.Text, -1) {
		m.Pings = append(m.Pings, chat.UserID(match[1]))
	}
	return m, utf8.RuneCountInString(m.Text) <= limit
}

func (s *Server) file(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	file := s.kept(id)
	if upload, _, err := r.FormFile("file"); err == nil {
		file.Data, _ = io.ReadAll(upload)
		s.keep(id, file)
	} else if r.Header.Get("Authorization") == "Bearer "+BotToken {
		_, _ = w.Write(file.Data)
	} else {
		w.WriteHeader(http.StatusForbidden)
	}
}

func (s *Server) respond(_ http.ResponseWriter, r *http.Request) {
	var answer Object
	if json.NewDecoder(r.Body).Decode(&answer) == nil && answer["response_type"] == "ephemeral" && answer["replace_original"] == false {
		s.Answers.Post(chattest.Sent{Text: answer["text"].(string)})
	}
}
