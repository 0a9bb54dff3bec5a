package turn

import (
	"strconv"
	"strings"

	"justin/internal/journal"
	"justin/internal/model"
)

// posted returns the words of an answer that are for people. A standing job may
// turn out to have nothing to say, so it speaks only as it ends.
func (t *run) posted(m model.Message) string {
	switch {
	case t.turn.Conversation.Job == "":
	case len(m.Calls) > 0:
		return ""
	case m.Text == "":
		return t.said()
	}
	return t.stripMarkers(m.Text)
}

// reply is the current step's message, which takes the place of its draft.
func (t *run) reply(paragraphs ...string) journal.Output {
	return journal.Output{
		Conversation: t.turn.Conversation.ID,
		Key:          t.turn.Key(strconv.Itoa(t.progress.Steps)),
		Text:         strings.TrimSpace(strings.Join(paragraphs, "\n\n")),
	}
}

// italic marks words as the program's, not the mindset's.
func italic(text string) string {
	if text == "" {
		return ""
	}
	return "*" + text + "*"
}

// said returns the model's last audible words since it was last spoken to.
func (t *run) said() string {
	if t.count(journal.InputKind.Joins) > 0 || t.progress.Steps == 0 && len(t.staged) > 0 {
		return ""
	}
	return t.lastWords()
}

func (t *run) lastWords() string {
	entries := t.segment.Entries
	for i := len(entries) - 1; i >= 0 && entries[i].Role != model.User; i-- {
		if text := t.stripMarkers(entries[i].Text); entries[i].Role == model.Assistant && text != "" {
			return text
		}
	}
	return ""
}
