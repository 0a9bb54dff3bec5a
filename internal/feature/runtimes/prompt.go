package runtimes

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"justin/internal/model"
	"justin/internal/text/clip"
)

// historyLimit is how much of a conversation's past a new session is told, in bytes.
const historyLimit = 100_000

const cutOff = "\n\n[You were cut off in mid-turn, and your commands were ended. They may have taken effect in part or in full, " +
	"so check before you repeat one. A result of justin's tools above is the real one, whatever you saw of that call. Go on.]"

// mark is kept with each of the agent's steps, so `/new` forgets the session with the transcript.
type mark struct {
	Session acp.SessionId `json:"session"`
	System  string        `json:"system"` // the digest of the system text that the session has
}

// begin starts the agent, with a prompt of all that its session has not seen.
func (d *driver) begin(ctx context.Context, r model.Request, offered []model.Tool) error {
	// Not every agent shows its model the tools at once.
	var names []string
	for _, tool := range offered {
		names = append(names, tool.Name)
	}
	system := strings.Join(r.System, "\n\n") + "\n\nWhat you write is posted in the chat. These tools are on the MCP server justin: " +
		strings.Join(names, " ")
	last, seen := d.lastMark(r.Messages)
	p, err := d.start(ctx, last.Session, system, offered)
	if err != nil {
		return err
	}
	d.run = run{p: p, mark: mark{p.session, fmt.Sprintf("%.8x", sha256.Sum256([]byte(system)))}, actions: map[string]*step{}}
	if p.session != last.Session {
		seen = 0
	}
	unseen := r.Messages[seen:]
	text := clip.Middle(transcribe(unseen), historyLimit+len(unseen[len(unseen)-1].Text)*2)
	if seen > 0 && len(unseen[0].Calls) > 0 || unseen[len(unseen)-1].Role == model.Result {
		text += cutOff
	}
	if d.mark != last && d.Name != "claude" { // only Claude Code takes system text for an old session
		text = "[Your instructions, in place of any earlier ones]\n" + system + "\n\n" + text
	}
	d.prompt = blocks(text, images(unseen[max(len(unseen)-5, 0):]...)) // older images are left out
	return nil
}

// lastMark returns the latest session, and how many of the messages it surely
// knows. A handover proves nothing, as the agent may have died before it read the prompt.
func (d *driver) lastMark(messages []model.Message) (last mark, seen int) {
	for i, m := range slices.Backward(messages) {
		var found mark
		switch {
		case m.Native == nil || m.Native.Issuer != d.Ref() || json.Unmarshal(m.Native.Data, &found) != nil:
		case last.Session != "" && last.Session != found.Session:
		case len(m.Calls) == 0:
			return found, i + 1
		case !isHandover(m.Calls[0].ID):
			return found, i // the call is told again, to say what its result is for
		default:
			last.Session = found.Session
		}
	}
	return last, 0
}

func isHandover(id model.CallID) bool { return strings.HasPrefix(string(id), handover) }

func transcribe(messages []model.Message) string {
	var parts []string
	for _, m := range messages {
		if m.Text != "" && !isHandover(m.Answers) {
			parts = append(parts, map[model.Role]string{model.Assistant: "[You said]\n", model.Result: "[Its result]\n"}[m.Role]+m.Text)
		}
		for _, call := range m.Calls {
			if !isHandover(call.ID) {
				parts = append(parts, "[You called "+call.Tool+"] "+clip.End(call.Args, excerpt))
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

func blocks(text string, images []model.Media) []acp.ContentBlock {
	prompt := []acp.ContentBlock{acp.TextBlock(text)}
	for _, image := range images {
		prompt = append(prompt, acp.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.Type))
	}
	return prompt
}

func images(messages ...model.Message) (found []model.Media) {
	for _, m := range messages {
		found = append(found, m.Media...)
	}
	return slices.DeleteFunc(found, func(m model.Media) bool { return !strings.HasPrefix(m.Type, "image/") })
}
