package assistant

import (
	"fmt"
	"strings"

	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
)

// calledSkill returns the instructions to add to a person's message that is "/NAME ...", or "".
func (a *Assistant) calledSkill(tx *journal.Tx, t journal.Turn, in journal.Input) string {
	if in.Kind != journal.Message || !strings.HasPrefix(in.Text, "/") {
		return ""
	}
	m, err := a.Mindset(tx, t.Conversation.Mindset)
	if err != nil {
		return "" // the turn reports it
	}
	skill, ok := a.Settings().Roster.Skills(m).Called(in.Text)
	if !ok {
		return ""
	}
	return fmt.Sprintf("\n\n[This calls the skill %s. Follow it:]\n%s", skill.Name, skill.Instructions())
}

// attachMedia posts the files that a reply names on lines of "MEDIA:path", as skills
// written for OpenClaw ask, and returns the rest of the reply. It allows what attach does.
func (a *Assistant) attachMedia(tx *journal.Tx, t journal.Turn, reply string) string {
	const directive = "MEDIA:"
	if !strings.Contains(reply, directive) {
		return reply
	}
	m, err := a.Mindset(tx, t.Conversation.Mindset)
	if err != nil || !m.Tools.Allows(catalog.Attach) {
		return reply
	}
	scope := tools.Scope{Mindset: m, Turn: t, Folders: a.Settings().Folders[m.ID]}
	var rest strings.Builder
	inCode := false
	for line := range strings.Lines(reply) {
		inCode = inCode != strings.HasPrefix(strings.TrimSpace(line), "```")
		path, named := strings.CutPrefix(strings.TrimSpace(line), directive)
		switch path = strings.Trim(path, " `\"'"); {
		case !named || inCode:
			rest.WriteString(line)
		case strings.Contains(path, "://"):
			rest.WriteString(path + "\n")
		default:
			if file, err := tools.Upload(scope.ReachIn(tx), path); err != nil {
				fmt.Fprintf(&rest, "*Not attached: %v*\n", err)
			} else {
				tx.Say(journal.Output{Conversation: t.Conversation.ID, Extras: journal.Extras{File: file}})
			}
		}
	}
	return strings.TrimSpace(rest.String())
}
