package telegram

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"justin/internal/chat"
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
	ID              json.Number `json:"message_id"`
	Topic           json.Number `json:"message_thread_id"` // also set on plain replies
	InTopic         bool        `json:"is_topic_message"`
	From            *user
	SenderChat      *room `json:"sender_chat"`
	Automatic       bool  `json:"is_automatic_forward"` // a channel's post, copied to its discussion group
	Date            int64
	Chat            room
	Text, Caption   string
	Entities        []entity
	CaptionEntities []entity               `json:"caption_entities"`
	Forwarded       *origin                `json:"forward_origin"`
	Origin          *origin                // only within ReplyElsewhere
	ReplyTo         *message               `json:"reply_to_message"`
	ReplyElsewhere  *message               `json:"external_reply"`
	ReplyToStory    *struct{ Chat room }   `json:"reply_to_story"`
	ReplyToTask     int                    `json:"reply_to_checklist_task_id"`
	Rich            any                    `json:"rich_message"`
	Quote           *message               // the part that a reply picks out, which has only text and entities
	Created         *struct{ Name string } `json:"forum_topic_created"`
	Keyboard        keyboard               `json:"reply_markup"`
	Checklist       struct{ Tasks []task }
	Ticked          *checklistChange `json:"checklist_tasks_done"`
	Extended        *checklistChange `json:"checklist_tasks_added"`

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

// room is a chat. That of a person has their name in place of a title.
type room struct {
	user
	Title string
}

func (r room) name() string { return cmp.Or(r.Title, r.person().Name) }

// origin is where forwarded words come from. It has one of the four kinds of author.
type origin struct {
	Date       int64
	User       room   `json:"sender_user"`
	HiddenUser string `json:"sender_user_name"`
	Group      room   `json:"sender_chat"`
	Channel    room   `json:"chat"`
	Signature  string `json:"author_signature"`
}

type keyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data,omitempty"`
	URL  string `json:"url,omitempty"`
}

type task struct {
	ID   int
	Text string
}

type checklistChange struct {
	Of     *message `json:"checklist_message"`
	Done   []int    `json:"marked_as_done_task_ids"`
	Undone []int    `json:"marked_as_not_done_task_ids"`
	Tasks  []task   // that were added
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

func (u user) person() chat.User {
	return chat.User{ID: chat.UserID(u.ID), Name: strings.TrimSpace(u.FirstName + " " + u.LastName)}
}
