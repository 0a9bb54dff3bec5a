package telegramtest

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	id := chat.MessageID(r.FormValue("message_id"))
	switch r.PathValue("method") {
	case "getUpdates":
		s.getUpdates(w, r)
	case "getMe":
		answer(w, Object{"id": BotID, "is_bot": true, "username": BotName, "can_read_all_group_messages": true})
	case "getWebhookInfo":
		s.change(func() { answer(w, Object{"url": s.webhook}) })
	case "getFile":
		answer(w, Object{"file_path": "documents/" + r.FormValue("file_id")})
	case "sendChatAction", "setMyCommands", "answerCallbackQuery":
		answer(w, true)
	case "sendMessage":
		s.send(w, r, "text", 4096)
	case "sendDocument":
		s.send(w, r, "caption", 1024)
	case "editMessageText":
		m, err := read(r, "text", 4096)
		if err != nil {
			refuse(w, http.StatusBadRequest, "Bad Request: "+err.Error())
		} else if old, found := s.Replace(id, &m); !found {
			refuse(w, http.StatusBadRequest, "Bad Request: message to edit not found")
		} else if old.Text == m.Text && slices.Equal(old.Buttons, m.Buttons) {
			refuse(w, http.StatusBadRequest, "Bad Request: message is not modified")
		} else {
			answer(w, Object{"message_id": json.Number(id)})
		}
	case "deleteMessage":
		if _, found := s.Replace(id, nil); found {
			answer(w, true)
		} else {
			refuse(w, http.StatusBadRequest, "Bad Request: message to delete not found")
		}
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

func (s *Server) send(w http.ResponseWriter, r *http.Request, field string, limit int) {
	m, err := read(r, field, limit)
	if err != nil {
		refuse(w, http.StatusBadRequest, "Bad Request: "+err.Error())
		return
	}
	m.ID = chat.MessageID(strconv.Itoa(s.nextID()))
	switch how, failed := s.Post(m); {
	case !failed:
		answer(w, Object{"message_id": json.Number(m.ID)})
	case how == chat.Later:
		refuse(w, http.StatusTooManyRequests, "Too Many Requests: retry after 1")
	case how == chat.Gone:
		refuse(w, http.StatusBadRequest, "Bad Request: message thread not found")
	case how == chat.Permanent:
		refuse(w, http.StatusBadRequest, "Bad Request: not enough rights to send text messages to the chat")
	default:
		panic(http.ErrAbortHandler)
	}
}

func read(r *http.Request, field string, limit int) (chattest.Sent, error) {
	m := chattest.Sent{
		To:   chat.Address{Chat: chat.ChatID(r.FormValue("chat_id")), Thread: chat.ThreadID(r.FormValue("message_thread_id"))},
		Text: r.FormValue(field),
	}
	// A caption has no preview.
	m.Fetched = strings.Contains(r.FormValue("text"), "://") && !strings.Contains(r.FormValue("link_preview_options"), `"is_disabled":true`)
	var markup struct {
		Rows [][]map[string]string `json:"inline_keyboard"`
	}
	if json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup) == nil {
		for _, b := range slices.Concat(markup.Rows...) {
			m.Buttons = append(m.Buttons, chat.Button{Label: b["text"], Command: b["callback_data"]})
		}
	}
	if upload, header, err := r.FormFile("document"); err == nil {
		data, _ := io.ReadAll(upload)
		m.File = &chat.File{Name: header.Filename, Data: data}
	}
	shown, pings, err := parse(m.Text)
	m.Pings = pings
	switch {
	case err != nil:
		return m, errors.New("can't parse entities: " + err.Error())
	case len(utf16.Encode([]rune(shown))) > limit:
		return m, errors.New("message is too long")
	case strings.TrimSpace(shown) == "" && m.File == nil:
		return m, errors.New("message text is empty")
	}
	return m, nil
}

// parse reads Telegram's HTML. A @username notifies, unless it is in code or a link.
func parse(html string) (shown string, pings []chat.UserID, err error) {
	username := regexp.MustCompile(`(?:^|\W)@(\w{4,32})`)
	decoder := xml.NewDecoder(strings.NewReader(html))
	quiet := 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return shown, pings, nil
		} else if err != nil {
			return "", nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			tag := token.Name.Local
			if !slices.Contains(strings.Fields("b strong i em u ins s strike del a code pre blockquote tg-spoiler"), tag) {
				return "", nil, errors.New("unsupported start tag " + tag)
			}
			if quiet > 0 || tag == "a" || tag == "code" || tag == "pre" {
				quiet++
			}
			for _, attribute := range token.Attr {
				if id, ok := strings.CutPrefix(attribute.Value, "tg://user?id="); ok {
					pings = append(pings, chat.UserID(id))
				}
			}
		case xml.EndElement:
			quiet = max(0, quiet-1)
		case xml.CharData:
			shown += string(token)
			for _, match := range username.FindAllSubmatch(token, -1) {
				if quiet == 0 {
					pings = append(pings, chat.UserID(match[1]))
				}
			}
		}
	}
}
