package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"justin/internal/model"
)

// PDF is the one type of media that is not an image.
const PDF = "application/pdf"

// adaptMessages returns a copy of a transcript that the model will accept.
func (c *Caller) adaptMessages(transcript []model.Message, refusedBefore []digest) []model.Message {
	messages := slices.DeleteFunc(slices.Clone(transcript), func(m model.Message) bool {
		return m.Role != model.Result && len(m.Calls)+len(m.Media) == 0 && Blank(m.Text)
	})
	refused := func(data []byte) bool { return refusedBefore != nil && slices.Contains(refusedBefore, digestOf(data)) }
	dropMedia(messages, func(media model.Media) bool { return c.TextOnly || !readable(media) || refused(media.Data) })
	for i := range messages {
		m := &messages[i]
		if m.Native != nil && (m.Native.Issuer != c.Ref || refused(m.Native.Data)) {
			m.Native = nil
		}
		if m.Role == model.Result && Blank(m.Text) {
			m.Text = "(no output)"
		}
		m.Calls = slices.Clone(m.Calls)
		for i := range m.Calls {
			call := &m.Calls[i]
			call.Args = object(call.Args)
			if !isPlain(call.Tool, 64) {
				call.Tool = "invalid_tool_name"
			}
		}
	}
	if c.PlainIDs {
		replaceOddIDs(messages)
	}
	return messages
}

// Blank reports whether text is only white space, which providers refuse.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// object returns arguments as a JSON object, which is all that providers take back.
func object(args string) string {
	if strings.HasPrefix(strings.TrimSpace(args), "{") && json.Valid([]byte(args)) {
		return args
	}
	wrapped, _ := json.Marshal(map[string]string{"invalid_json": args})
	return string(wrapped)
}

func isPlain(name string, limit int) bool {
	return name != "" && len(name) <= limit && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// replaceOddIDs replaces the call IDs that are odd or repeated. A new ID depends only
// on what comes before it, so a transcript's prefix stays the same.
func replaceOddIDs(messages []model.Message) {
	sentAs := map[model.CallID]model.CallID{}
	for i := range messages {
		m := &messages[i]
		if id, ok := sentAs[m.Answers]; ok {
			m.Answers = id
		}
		for j, call := range m.Calls {
			if sentAs[call.ID] != "" || !isPlain(string(call.ID), 40) {
				sum := sha256.Sum256(fmt.Append(nil, i, call.ID))
				m.Calls[j].ID = model.CallID(fmt.Sprintf("call_%x", sum[:12]))
			}
			sentAs[call.ID] = m.Calls[j].ID
		}
	}
}

func readable(media model.Media) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", PDF}, media.Type)
}

// Placeholder is the text that takes the place of media that a model cannot read.
func Placeholder(media model.Media) string {
	return "\n" + cmp.Or(media.Text, fmt.Sprintf("[%s (%s) is attached, but this model could not read it.]", media.Name, media.Type))
}

// dropMedia puts placeholders in the place of the unwanted media.
func dropMedia(messages []model.Message, unwanted func(model.Media) bool) {
	for i, m := range messages {
		messages[i].Media = nil
		for _, media := range m.Media {
			if unwanted(media) {
				messages[i].Text += Placeholder(media)
			} else {
				messages[i].Media = append(messages[i].Media, media)
			}
		}
	}
}
