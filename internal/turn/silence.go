package turn

import (
	"strings"

	"justin/internal/journal"
)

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

// stripMarkers drops the markers by which a model stays silent, from either end of
// its words. A job that says little else says nothing.
func (t *run) stripMarkers(text string) string {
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
