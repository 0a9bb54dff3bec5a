package telegram

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"justin/internal/chat"
	"justin/internal/chat/rich"
	"justin/internal/lazy"
)

// update holds only what is read here, so that a new kind of content cannot lose the message around it.
type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Edited  *message `json:"edited_message"`
	Press   *press   `json:"callback_query"`
}

type press struct {
	ID, Data string
	From     user
	Message  *message
}

type message struct {
	ID         json.Number `json:"message_id"`
	Topic      json.Number `json:"message_thread_id"` // also set on plain replies
	InTopic    bool        `json:"is_topic_message"`
	From       *user
	SenderChat *struct{} `json:"sender_chat"`
	Date       int64
	Chat       struct {
		ID    json.Number
		Title string
	}
	Text, Caption   string
	Entities        []entity
	CaptionEntities []entity  `json:"caption_entities"`
	Forwarded       *struct{} `json:"forward_origin"`
	ReplyTo         *message  `json:"reply_to_message"`
	ReplyElsewhere  *message  `json:"external_reply"`
	Rich            any       `json:"rich_message"`
	Quote           struct{ Text string }
	Created         *struct{ Name string } `json:"forum_topic_created"`

	Photo                         []file // one picture, smallest first
	Document, Voice, Audio, Video file
	VideoNote                     file `json:"video_note"`

	fields map[string]any // all of them, for content that has no place above
}

func (in *message) UnmarshalJSON(data []byte) error {
	type plain message
	return errors.Join(json.Unmarshal(data, (*plain)(in)), json.Unmarshal(data, &in.fields))
}

var (
	// envelope matches the fields that are about a message, and not its content.
	envelope = lazy.Regexp(`^(from|chat|origin|quote|via_bot|external_reply|(sender|receiver|forward|reply|guest)_.*|.*(entities|options|topic|info))$`)
	// notice matches the fields that only Telegram's own announcements have.
	notice = lazy.Regexp(`^(new_|left_|delete_|migrate_|pinned_|chat_|video_chat_|community_|connected_|write_access_|proximity_|checklist_tasks_)` +
		`|forum_topic_|^suggested_post_[^i]|_(created|completed|changed|added|deleted|waived|payment)$`)
)

type user struct {
	ID        json.Number
	Username  string
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	IsBot     bool   `json:"is_bot"`
	ReadsAll  bool   `json:"can_read_all_group_messages"` // its privacy mode is off
}

// entity marks a stretch of text.
type entity struct {
	Type, URL      string
	Offset, Length int
}

type file struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name"`
	Type string `json:"mime_type"`
	Size int64  `json:"file_size"`
}

// read returns false for all but what a person wrote under their own name.
func (a *Adapter) read(in *message) (chat.Message, bool) {
	if in.From == nil || in.From.IsBot || in.SenderChat != nil || slices.ContainsFunc(slices.Collect(maps.Keys(in.fields)), notice().MatchString) {
		return chat.Message{}, false
	}
	self := a.self.Load()
	m := chat.Message{
		ID:     chat.MessageID(in.ID),
		Place:  a.placeOf(in),
		Sender: in.From.person(),
		Files:  in.files(),
		At:     time.Unix(in.Date, 0),
	}
	text, mentioned, forAnotherBot := in.words(self.Username)
	mentioned = mentioned || in.Rich != nil && strings.Contains(strings.ToLower(text), "@"+strings.ToLower(self.Username))
	switch reply := in.ReplyTo; {
	case in.Forwarded != nil: // someone else's words, which must not run as a command
		m.Quote, text, mentioned, forAnotherBot = text, "", false, false
	case in.ReplyElsewhere != nil: // brought in by the sender, like a forward
		m.Quote, m.QuotedFiles = cmp.Or(in.Quote.Text, in.ReplyElsewhere.shared()), in.ReplyElsewhere.files()
	case reply != nil && reply.Created != nil: // every message in a topic replies to its creation
		m.Place.Title = reply.Created.Name
	case reply != nil && reply.From != nil:
		whole, _, _ := reply.words("")
		m.Quote, m.QuotedFiles = cmp.Or(in.Quote.Text, whole), reply.files()
		if reply.From.ID == self.ID {
			mentioned = true
		} else {
			m.Quoted = chat.UserID(reply.From.ID)
		}
	}
	if text == "/start" || strings.HasPrefix(text, "/start ") { // what Telegram sends when someone first opens the chat
		text = "/help"
	}
	m.Text, m.Mentioned = text, mentioned
	return m, !forAnotherBot
}

func (a *Adapter) placeOf(in *message) chat.Place {
	place := a.place(chat.ChatID(in.Chat.ID), "")
	place.Name = in.Chat.Title
	if in.InTopic {
		place.Thread = chat.ThreadID(in.Topic)
	}
	return place
}

func (u user) person() chat.User {
	return chat.User{ID: chat.UserID(u.ID), Name: strings.TrimSpace(u.FirstName + " " + u.LastName)}
}

// words returns the text without the bot's name, and with hidden links shown.
func (in *message) words(botName string) (text string, mentioned, forAnotherBot bool) {
	units := utf16.Encode([]rune(cmp.Or(in.Text, in.Caption))) // in which entities are counted
	var out strings.Builder
	done := 0
	for _, e := range slices.Concat(in.Entities, in.CaptionEntities) {
		end := e.Offset + e.Length
		if e.Offset < done || end < e.Offset || end > len(units) {
			continue
		}
		part := string(utf16.Decode(units[e.Offset:end]))
		command, name, addressed := strings.Cut(part, "@")
		switch {
		case (e.Type == "mention" || e.Type == "bot_command") && addressed && strings.EqualFold(name, botName):
			part, mentioned = command, true
		case e.Type == "bot_command" && addressed && e.Offset == 0:
			forAnotherBot = true
		case e.Type == "text_link":
			part = "[" + part + "](" + e.URL + ")"
		default:
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:e.Offset])) + part)
		done = end
	}
	out.WriteString(string(utf16.Decode(units[done:])))
	// A bare mention stays as it was typed, so that it is still a message.
	return rich.Lines(cmp.Or(strings.TrimSpace(out.String()), in.Text), in.shared()), mentioned, forAnotherBot
}

// shared puts in words what people send instead of plain text or a file: a table, a poll, a place.
func (in *message) shared() string {
	if in.Rich != nil || in.Text != "" || in.files() != nil {
		return rich.Text(in.Rich)
	}
	return cmp.Or(rich.Others(in.fields, envelope()), rich.Unknown)
}

func (in *message) files() (files []chat.Attachment) {
	add := func(f file, name, mimeType string) {
		if f.ID != "" {
			files = append(files, chat.Attachment{Name: cmp.Or(f.Name, name), Type: cmp.Or(f.Type, mimeType), Size: f.Size, Ref: f.ID})
		}
	}
	if len(in.Photo) > 0 {
		add(in.Photo[len(in.Photo)-1], "photo.jpg", "image/jpeg")
	}
	add(in.Document, "file", "")
	add(in.Voice, "voice.ogg", "audio/ogg")
	add(in.Audio, "audio.mp3", "")
	add(in.Video, "video.mp4", "video/mp4")
	add(in.VideoNote, "video.mp4", "video/mp4")
	return files
}
