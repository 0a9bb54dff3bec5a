package turn

import (
	"strconv"
	"strings"

	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/model"
)

// posted returns the words of an answer that are for people. A job may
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

const (
	// noReply is the whole of an answer that should not be posted.
	noReply = "NO_REPLY"
	// heartbeatOK is what checklists written for OpenClaw ask for in its place.
	heartbeatOK = "HEARTBEAT_OK"
	// maxFiller is how much a job may say beside a marker without that being news.
	maxFiller = 300
	// decoration are what models put around a marker.
	decoration = " \n*`."
)

// replyTags are what skills written for OpenClaw have a model say to it, not to people.
var replyTags = lazy.Regexp(`\[\[ *(reply_to_current|reply_to:[^\]\n]*|audio_as_voice) *\]\] *`)

// stripMarkers drops the markers by which a model stays silent, from either end of
// its words. A job that says little else says nothing.
func (t *run) stripMarkers(text string) string {
	text = replyTags().ReplaceAllString(text, "")
	if strings.EqualFold(strings.Trim(text, decoration), noReply) {
		return ""
	}
	rest := text
	for _, marker := range []string{noReply, heartbeatOK} {
		rest = unmark(rest, marker)
	}
	if rest != text && t.turn.Cause == journal.Job && len(rest) <= maxFiller {
		return ""
	}
	return rest
}

// unmark takes a marker off both ends, with its own emphasis but not its neighbour's.
func unmark(text, marker string) string {
	const emphasis = "*`"
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text, decoration), marker); ok {
		text = strings.TrimSpace(strings.TrimLeft(rest, emphasis+".:"))
	}
	if rest, ok := strings.CutSuffix(strings.TrimRight(text, decoration), marker); ok {
		text = strings.TrimSpace(strings.TrimRight(rest, emphasis))
	}
	return text
}

// draft is audible for words that are still arriving. It also holds back an
// ending that may turn out to be a marker or a secret.
func (t *run) draft(text string) string {
	cut := strings.LastIndexAny(text, decoration) + 1
	if strings.HasPrefix(noReply, text[cut:]) || strings.HasPrefix(heartbeatOK, text[cut:]) {
		text = text[:cut]
	}
	return t.stripMarkers(t.secrets.RedactPartial(text))
}
