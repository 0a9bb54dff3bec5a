package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/rich"
	"justin/internal/chat/uplink"
)

func (s *session) event(ctx context.Context, payload []byte) error {
	in, err := decodeEvent(payload)
	if err != nil && in.Type == "message" {
		slog.Warn("an event from Slack was unreadable", "account", s.Account, "error", err)
		return nil
	}
	switch id := chat.ChatID(in.Channel); {
	case in.Type == "member_joined_channel" && in.User == s.self.Load().UserID:
		_, err := s.arrange(ctx)
		return err
	case in.Type != "message":
	case in.SubType == "message_deleted" && in.PreviousMessage != nil && byPerson(in.PreviousMessage):
		return s.link.Deleted(ctx, s.place(id, threadOf(in.PreviousMessage)).Address, chat.MessageID(in.DeletedTimestamp))
	case in.SubType == "message_changed" && in.SubMessage != nil && in.SubMessage.Edited != nil && byPerson(in.SubMessage):
		return s.link.Edited(ctx, s.read(ctx, id, in.SubMessage))
	case byPerson(&in.Msg):
		return s.store(ctx, timeOf(in.Timestamp), s.read(ctx, id, &in.Msg))
	}
	return nil
}

// decodeEvent keeps a message whose blocks the library fails on, with a note in their place.
func decodeEvent(payload []byte) (slack.Message, error) {
	var body struct {
		Event struct {
			slack.Message
			Blocks      json.RawMessage `json:"blocks"`
			Attachments json.RawMessage `json:"attachments"`
		}
	}
	err := json.Unmarshal(payload, &body)
	if whole := (struct{ Event slack.Message }{}); json.Unmarshal(payload, &whole) == nil {
		return whole.Event, nil
	}
	body.Event.Text = rich.Lines(body.Event.Text, rich.Unknown)
	return body.Event.Message, err
}

func (s *session) arrange(ctx context.Context) ([]chat.ChatID, error) {
	ids, err := s.listChats(ctx)
	if err != nil {
		return nil, err
	}
	return ids, s.link.Arrange(ctx)
}

// byPerson knows a new subtype from a notice by the ID that people's clients give their messages.
func byPerson(m *slack.Msg) bool {
	return m.BotID == "" && m.User != "" && m.User != "USLACKBOT" &&
		(m.ClientMsgID != "" || slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.SubType))
}

// threadOf leaves a thread's first message in the channel, where it was written.
func threadOf(m *slack.Msg) string {
	if m.ThreadTimestamp == m.Timestamp {
		return ""
	}
	return m.ThreadTimestamp
}

func (a *Adapter) read(ctx context.Context, id chat.ChatID, in *slack.Msg) chat.Message {
	self := a.self.Load()
	rest := strings.ReplaceAll(in.Text, "<@"+self.UserID+">", "")
	m := chat.Message{
		ID:        chat.MessageID(in.Timestamp),
		Place:     a.place(id, threadOf(in)),
		Sender:    a.person(ctx, in.User),
		Text:      plain(rest),
		At:        timeOf(in.Timestamp),
		Mentioned: rest != in.Text || in.ParentUserId == self.UserID,
	}
	if m.Text == "" && rest != in.Text {
		m.Text = "@" + self.User
	}
	m.Place.Author = chat.UserID(in.ParentUserId)
	addContent(in, &m)
	return m
}

// addContent adds what a message's text leaves out.
func addContent(in *slack.Msg, m *chat.Message) {
	for _, block := range in.Blocks.BlockSet {
		if in.BotID == "" && (in.Text == "" || block.BlockType() != slack.MBTRichText) { // which the text repeats
			m.Text = rich.Lines(m.Text, rich.Text(block))
		}
	}
	files := slices.Clone(in.Files)
	for _, shared := range in.Attachments {
		words := rich.Lines(shared.Pretext, shared.Title, shared.Text, rich.Text(shared.Fields))
		switch blocks := rich.Text(shared.Blocks.BlockSet); {
		case shared.IsShare || shared.Ts != "" && strings.Contains(shared.FromURL, "/archives/"):
			m.Quote = rich.Lines(m.Quote, plain(cmp.Or(rich.Lines(words, blocks), shared.Fallback)))
			files = append(files, shared.Files...)
		case shared.FromURL == "" && shared.OriginalURL == "": // a pasted table, say, and no link's preview
			m.Text = rich.Lines(m.Text, plain(words), blocks)
		}
	}
	for _, f := range files {
		if link := cmp.Or(f.URLPrivateDownload, f.URLPrivate); link != "" && !f.IsExternal {
			m.Files = append(m.Files, chat.Attachment{Name: f.Name, Type: f.Mimetype, Size: int64(f.Size), Ref: link})
		} else {
			m.Text = rich.Lines(m.Text, rich.Note(strings.TrimSpace("file "+f.Name), link))
		}
	}
	rich.Fill(m)
}

var bracketed = regexp.MustCompile(`<[^<>]*>`)

// plain undoes what Slack did to the text that a person typed.
func plain(text string) string {
	return strings.TrimSpace(html.UnescapeString(bracketed.ReplaceAllStringFunc(text, func(tag string) string {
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
		Channel     struct{ ID chat.ChatID }
		Message     struct {
			TS     string
			Thread string `json:"thread_ts"`
		}
	}
	if json.Unmarshal(payload, &in) != nil || in.UserID == "" && len(in.Actions) == 0 {
		return
	}
	line := cmp.Or(strings.TrimPrefix(plain(in.Text), "/"), "status")
	if len(in.Actions) > 0 {
		line = in.Actions[0].Value
	}
	thread := threadOf(&slack.Msg{Timestamp: in.Message.TS, ThreadTimestamp: in.Message.Thread})
	answer := s.link.Command(ctx, chat.Command{
		Place: s.place(cmp.Or(in.ChannelID, in.Channel.ID), thread), Sender: s.person(ctx, cmp.Or(in.UserID, in.User.ID)), Line: line,
	})
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, part := range markdown.Split(answer, markdown.Slack, answerLimit) {
		private := &slack.WebhookMessage{Text: part, ResponseType: slack.ResponseTypeEphemeral, ThreadTimestamp: thread,
			UnfurlLinks: new(false), UnfurlMedia: new(false)}
		if err := slack.PostWebhookCustomHTTPContext(ctx, in.ResponseURL, cmp.Or(s.config.Client, http.DefaultClient), private); err != nil {
			slog.Warn("a command's answer was not shown", "account", s.Account, "error", uplink.Unanswered("Slack", err))
			return
		}
	}
}
