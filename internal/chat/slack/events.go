package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/rich"
	"justin/internal/chat/uplink"
	"justin/internal/lazy"
)

// message holds only what is read here, so that a new kind of block cannot lose the message around it.
type message struct {
	Subtype, User, Text, TS string
	Thread                  string `json:"thread_ts"`
	ThreadAuthor            string `json:"parent_user_id"`
	LatestReply             string `json:"latest_reply"`
	BotID                   string `json:"bot_id"`
	ClientID                string `json:"client_msg_id"`
	Edited                  *struct{}
	Blocks                  []map[string]any
	Files                   []file
	Attachments             []attachment
	Metadata                metadata
}

type metadata struct {
	Type    string         `json:"event_type"`
	Payload map[string]any `json:"event_payload"`
}

type attachment struct {
	Pretext, Title, Text, Fallback string
	Fields, Blocks, Actions, TS    any
	Link                           string                      `json:"title_link"`
	Author                         string                      `json:"author_name"`
	Shared                         []struct{ Message message } `json:"message_blocks"`
	Files                          []file
	IsShare                        bool   `json:"is_share"`
	From                           string `json:"from_url"`
	Original                       string `json:"original_url"`
}

type file struct {
	ID, Name, Title, Mimetype string
	Size                      int64
	URL                       string `json:"url_private"`
	DownloadURL               string `json:"url_private_download"`
	IsExternal                bool   `json:"is_external"`
}

type channel struct {
	ID   chat.ChatID
	Name string
}

// event is a message, or news about one or about a chat.
type event struct {
	message
	Type    string
	Channel chat.ChatID
	Now     message `json:"message"`
	Before  message `json:"previous_message"`
	Deleted string  `json:"deleted_ts"`
}

func (s *session) event(ctx context.Context, payload []byte) error {
	var body struct{ Event event }
	err := json.Unmarshal(payload, &body)
	switch in := body.Event; {
	case in.Type == "member_joined_channel" && in.User == s.self.Load().UserID:
		_, err := s.arrange(ctx)
		return err
	case in.Type != "message":
	case err != nil:
		slog.Warn("an event from Slack was unreadable", "account", s.Account, "error", err)
	case in.Subtype == "message_deleted" && in.Before.byPerson():
		return s.link.Deleted(ctx, s.place(in.Channel, in.Before.thread()).Address, chat.MessageID(in.Deleted))
	case in.Subtype == "message_changed" && in.Now.Edited != nil && in.Now.byPerson():
		return s.link.Edited(ctx, s.read(ctx, in.Channel, in.Now))
	case in.byPerson():
		return s.store(ctx, timeOf(in.TS), s.read(ctx, in.Channel, in.message))
	}
	return nil
}

func (s *session) arrange(ctx context.Context) ([]chat.ChatID, error) {
	ids, err := s.listChats(ctx)
	if err != nil {
		return nil, err
	}
	return ids, s.link.Arrange(ctx)
}

// byPerson knows a new subtype from a notice by the ID that people's clients give their messages.
func (m message) byPerson() bool {
	return m.BotID == "" && m.User != "" && m.User != "USLACKBOT" &&
		(m.ClientID != "" || slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.Subtype))
}

// thread leaves a thread's first message in the channel, where it was written.
func (m message) thread() string {
	if m.Thread == m.TS {
		return ""
	}
	return m.Thread
}

func (a *Adapter) read(ctx context.Context, id chat.ChatID, in message) chat.Message {
	self := a.self.Load()
	rest := strings.ReplaceAll(in.Text, "<@"+self.UserID+">", "")
	m := chat.Message{
		ID:        chat.MessageID(in.TS),
		Place:     a.place(id, in.thread()),
		Sender:    a.person(ctx, in.User),
		Text:      plain(rest),
		At:        timeOf(in.TS),
		Mentioned: rest != in.Text || in.ThreadAuthor == self.UserID,
	}
	if m.Text == "" && rest != in.Text {
		m.Text = "@" + self.User
	}
	m.Place.Author = chat.UserID(in.ThreadAuthor)
	addContent(in, &m)
	return m
}

// addContent adds what a message's text leaves out.
func addContent(in message, m *chat.Message) {
	if in.BotID == "" {
		m.Text = rich.Lines(m.Text, besides(in.Text, in.Blocks))
	}
	files := slices.Clone(in.Files)
	for _, shared := range in.Attachments {
		words := plain(rich.Lines(shared.Pretext, shared.Title, shared.Link, shared.Text, rich.Text(shared.Fields)))
		blocks := rich.Lines(rich.Text(shared.Blocks), rich.Text(shared.Actions))
		switch {
		case shared.IsShare || shared.TS != nil && strings.Contains(shared.From, "/archives/"):
			for _, source := range shared.Shared {
				blocks = rich.Lines(blocks, besides(shared.Text, source.Message.Blocks))
			}
			words = cmp.Or(rich.Lines(words, plain(blocks)), plain(shared.Fallback))
			seconds, _ := strconv.ParseFloat(rich.Text(shared.TS), 64) // a string or a number
			m.Quote = rich.Lines(m.Quote, rich.Forward(shared.Author, time.Unix(int64(seconds), 0), words))
			files = append(files, shared.Files...)
		case shared.From == "" && shared.Original == "": // a pasted table, say, and no link's preview
			m.Text = rich.Lines(m.Text, words, blocks)
		}
	}
	for _, f := range files {
		if link := cmp.Or(f.DownloadURL, f.URL); link != "" && !f.IsExternal {
			m.Files = append(m.Files, chat.Attachment{Name: f.Name, Type: f.Mimetype, Size: f.Size, Ref: link})
		} else {
			m.Text = rich.Lines(m.Text, rich.Note(strings.TrimSpace("file "+f.Name), link))
		}
	}
	rich.Fill(m)
}

// besides returns the words of the blocks that a message's text does not repeat.
func besides(text string, blocks []map[string]any) (words string) {
	for _, block := range blocks {
		if text == "" || block["type"] != "rich_text" {
			words = rich.Lines(words, rich.Text(block))
		}
	}
	return words
}

var (
	bracketed = lazy.Regexp(`<[^<>]*>`)
	// struckAndExceptions matches ~struck words~, or a stretch in which a tilde is only a tilde.
	struckAndExceptions = lazy.Regexp("(?s)```.*?```|`[^`\n]*`|<[^<>]*>|~~+|" + `\B~[^\s~]([^~\n]*[^\s~])?~\B`)
)

// plain undoes what Slack did to the text that a person typed.
func plain(text string) string {
	text = struckAndExceptions().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '~' && match[1] != '~' {
			return "~" + match + "~"
		}
		return match
	})
	return strings.TrimSpace(html.UnescapeString(bracketed().ReplaceAllStringFunc(text, func(tag string) string {
		target, label, _ := strings.Cut(tag[1:len(tag)-1], "|")
		switch {
		case label == "":
			return target
		case strings.HasPrefix(target, "#"):
			return "#" + label
		case !strings.Contains(target, ":") || slices.Contains([]string{label, "http://" + label, "mailto:" + label}, target):
			return label
		}
		return "[" + label + "](" + target + ")"
	})))
}

// stamp writes a time as Slack does. Stamps sort as strings.
func stamp(t time.Time) string { return strconv.FormatFloat(float64(t.UnixMicro())/1e6, 'f', 6, 64) }

func timeOf(stamp string) time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(stamp, ".", "", 1), 10, 64)
	return time.UnixMicro(micros)
}

// command runs a button's command, or the words after the app's slash command.
func (s *session) command(ctx context.Context, payload []byte) {
	var in struct {
		ResponseURL string      `json:"response_url"`
		Text        string      // this and the next two come with a slash command
		UserID      string      `json:"user_id"`
		ChannelID   chat.ChatID `json:"channel_id"`
		Actions     []struct{ Value string }
		User        struct{ ID string }
		Channel     channel
		Message     message
	}
	if json.Unmarshal(payload, &in) != nil || in.UserID == "" && len(in.Actions) == 0 {
		return
	}
	line := cmp.Or(strings.TrimPrefix(plain(in.Text), "/"), "status")
	if len(in.Actions) > 0 {
		line = in.Actions[0].Value
	}
	thread := in.Message.thread()
	answer := s.link.Command(ctx, chat.Command{
		Place: s.place(cmp.Or(in.ChannelID, in.Channel.ID), thread), Sender: s.person(ctx, cmp.Or(in.UserID, in.User.ID)), Line: line,
	})
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, part := range markdown.Split(answer, markdown.Slack, answerLimit) {
		private := response{post: post{Text: part}, Type: "ephemeral", Thread: thread}
		if err := s.api.Decode(ctx, uplink.Request{Method: http.MethodPost, URL: in.ResponseURL, JSON: private}); err != nil {
			slog.Warn("a command's answer was not shown", "account", s.Account, "error", err)
			return
		}
	}
}
