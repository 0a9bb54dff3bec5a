package telegram

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"justin/internal/chat"
	"justin/internal/chat/rich"
)

// read returns false for all but what a person wrote under their own name.
func (a *Adapter) read(in *message) (chat.Message, bool) {
	if in.From == nil || in.From.IsBot || in.SenderChat != nil {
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
	if change := cmp.Or(in.Ticked, in.Extended); change != nil && change.Of != nil {
		m.About, m.Text = chat.MessageID(change.Of.ID), change.words()
		return m, true
	} else if slices.ContainsFunc(slices.Collect(maps.Keys(in.fields)), notice().MatchString) {
		return chat.Message{}, false
	}
	text, mentioned, forAnotherBot := in.words(self.Username)
	mentioned = mentioned || in.Rich != nil && strings.Contains(strings.ToLower(text), "@"+strings.ToLower(self.Username))
	switch reply := in.ReplyTo; {
	case in.Forwarded != nil: // someone else's words, which must not run as a command
		m.Quote, text, mentioned, forAnotherBot = in.quoted(in), "", false, false
	case in.ReplyElsewhere != nil: // brought in by the sender, like a forward
		m.Quote, m.QuotedFiles = in.quoted(in.ReplyElsewhere), in.ReplyElsewhere.files()
	case in.ReplyToStory != nil:
		m.Quote = rich.Note("story by "+in.ReplyToStory.Chat.name(), "")
	case reply != nil && reply.Created != nil: // every message in a topic replies to its creation
		m.Place.Title = reply.Created.Name
	case reply != nil && reply.From != nil:
		m.Quote, m.QuotedFiles = rich.Lines(in.quoted(reply), reply.tasks("the task", in.ReplyToTask)), reply.files()
		if reply.From.ID == self.ID {
			mentioned = true
		} else {
			m.Quoted = chat.UserID(reply.From.ID)
		}
	}
	if text == "/start" || strings.HasPrefix(text, "/start ") { // what Telegram sends when someone first opens the chat
		text, m.Greet = "/help", true
	}
	m.Text, m.Mentioned = text, mentioned
	return m, !forAnotherBot
}

// quoted returns the words of source, or the part of them that in picks out, with any forward's author.
func (in *message) quoted(source *message) string {
	text, _, _ := source.words("")
	if in.Quote != nil && in != source {
		text, _, _ = in.Quote.words("")
	}
	from := cmp.Or(source.Forwarded, source.Origin)
	if from == nil {
		return text
	}
	author := cmp.Or(from.User.name(), from.HiddenUser, from.Group.name(), from.Channel.name())
	return rich.Forward(strings.TrimSuffix(author+", "+from.Signature, ", "), time.Unix(from.Date, 0), text)
}

func (c *checklistChange) words() string {
	if c.Tasks == nil {
		return rich.Lines(c.Of.tasks("ticked", c.Done...), c.Of.tasks("unticked", c.Undone...))
	}
	var added string
	for _, t := range c.Tasks {
		added = rich.Lines(added, t.Text)
	}
	return rich.Note("added the tasks", added)
}

// tasks has a note for each of some tasks of the message's checklist.
func (in *message) tasks(label string, ids ...int) (notes string) {
	for _, t := range in.Checklist.Tasks {
		if slices.Contains(ids, t.ID) {
			notes = rich.Lines(notes, rich.Note(label, t.Text))
		}
	}
	return notes
}

func (a *Adapter) placeOf(in *message) chat.Place {
	place := a.place(chat.ChatID(in.Chat.ID), "")
	place.Name = in.Chat.Title
	if in.InTopic {
		place.Thread = chat.ThreadID(in.Topic)
	}
	return place
}

// words returns the text without the bot's name, and with its links and the styles that change its meaning.
func (in *message) words(botName string) (text string, mentioned, forAnotherBot bool) {
	text = cmp.Or(in.Text, in.Caption)
	units := utf16.Encode([]rune(text)) // in which entities are counted
	var spans []rich.Span
	for _, e := range slices.Concat(in.Entities, in.CaptionEntities) {
		end := e.Offset + e.Length
		if e.Offset < 0 || end < e.Offset || end > len(units) {
			continue
		}
		_, name, addressed := strings.Cut(string(utf16.Decode(units[e.Offset:end])), "@")
		switch {
		case (e.Type == "mention" || e.Type == "bot_command") && addressed && strings.EqualFold(name, botName):
			spans, mentioned = append(spans, rich.Span{Start: end - len(name) - 1, Length: len(name) + 1, Omit: true}), true
		case e.Type == "bot_command" && addressed && e.Offset == 0:
			forAnotherBot = true
		case e.Type == "text_link":
			spans = append(spans, rich.Span{Start: e.Offset, Length: e.Length, Before: "[", After: "](" + e.URL + ")"})
		case e.Type == "strikethrough":
			spans = append(spans, rich.Struck(e.Offset, e.Length))
		case strings.HasSuffix(e.Type, "blockquote"):
			spans = append(spans, rich.Span{Start: e.Offset, Length: e.Length, Before: "<blockquote>", After: "</blockquote>"})
		}
	}
	// A bare mention stays as it was typed, so that it is still a message.
	text = rich.Lines(cmp.Or(strings.TrimSpace(rich.Marked(text, spans)), in.Text), in.shared())
	for _, b := range slices.Concat(in.Keyboard.Rows...) {
		if b.URL != "" {
			text = rich.Lines(text, "["+b.Text+"]("+b.URL+")")
		}
	}
	return text, mentioned, forAnotherBot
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
