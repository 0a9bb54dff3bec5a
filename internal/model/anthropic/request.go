package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	Stream    bool      `json:"stream"`
	Thinking  thinking  `json:"thinking,omitzero"`
	Output    output    `json:"output_config,omitzero"`
	Tools     []tool    `json:"tools,omitempty"`
	System    []block   `json:"system,omitempty"`
	Messages  []message `json:"messages"`
}

type thinking struct {
	Type    string          `json:"type"`
	Budget  int             `json:"budget_tokens,omitempty"`
	Binding json.RawMessage `json:"block_binding,omitempty"`
}

type output struct {
	Effort model.Effort `json:"effort"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

// block is a content block of any type. Thinking blocks are stored in this form.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *source         `json:"source,omitempty"` // image, document
	ID        model.CallID    `json:"id,omitempty"`     // tool_use
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Answers   model.CallID    `json:"tool_use_id,omitempty"` // tool_result
	Content   []block         `json:"content,omitempty"`
	Failed    bool            `json:"is_error,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // thinking
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"` // redacted_thinking
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (p Protocol) encode(r model.Request) *request {
	out := &request{Model: p.Model, MaxTokens: p.MaxTokens, Stream: true, Messages: make([]message, 0, len(r.Messages)+1)}
	out.Thinking, out.Output = p.think(r.Effort)
	for _, t := range r.Tools {
		out.Tools = append(out.Tools, tool(t))
	}
	for i, text := range r.System {
		out.System = append(out.System, block{Type: "text", Text: text, Cache: wire.SystemMark(r, i)})
	}
	// A conversation has to begin and end on the user's side.
	if len(r.Messages) == 0 || r.Messages[0].Role == model.Assistant {
		out.add(model.User, appendText(nil, "(The conversation begins.)"))
	}
	for _, m := range r.Messages {
		switch m.Role {
		case model.Assistant:
			out.add(model.Assistant, assistantBlocks(m))
		case model.Result:
			out.add(model.User, []block{{Type: "tool_result", Answers: m.Answers, Content: userBlocks(m), Failed: m.Failed}})
		default:
			out.add(model.User, userBlocks(m))
		}
	}
	if out.last().Role == model.Assistant {
		out.add(model.User, appendText(nil, "(Go on.)"))
	}
	blocks := out.last().Content
	blocks[len(blocks)-1].Cache = wire.CacheMark(r.Cache)
	return out
}

func (p Protocol) think(effort model.Effort) (thinking, output) {
	const leastBudget = 1024
	switch {
	case p.Budgeted:
		budgets := map[model.Effort]int{model.EffortMedium: 4000, model.EffortHigh: 12_000, model.EffortMax: 24_000}
		if budget := min(budgets[effort], p.MaxTokens*3/4); budget >= leastBudget {
			return thinking{Type: "enabled", Budget: budget}, output{}
		}
	case effort == wire.NoEffort:
		return thinking{Type: "disabled"}, output{}
	case p.DropsStale:
		return thinking{Type: "adaptive", Binding: json.RawMessage(`{"prefix_mismatch_behavior":"drop_block"}`)}, output{effort}
	case effort != "":
		return thinking{Type: "adaptive"}, output{effort}
	}
	return thinking{}, output{}
}

// fileAt is the content of the file whose path begins a refusal, as in
// "messages.0.content.1.image.source", or nil.
func (r *request) fileAt(detail string) []byte {
	var at, outer, inner uint
	found, _ := fmt.Sscanf(strings.Replace(detail, ".tool_result", "", 1), "messages.%d.content.%d.content.%d", &at, &outer, &inner)
	if found < 2 || at >= uint(len(r.Messages)) || outer >= uint(len(r.Messages[at].Content)) {
		return nil
	}
	b := r.Messages[at].Content[outer]
	if found == 3 && inner < uint(len(b.Content)) {
		b = b.Content[inner]
	}
	return cmp.Or(b.Source, &source{}).Data
}

func (r *request) last() *message { return &r.Messages[len(r.Messages)-1] }

func (r *request) add(role model.Role, blocks []block) {
	if len(r.Messages) > 0 && r.last().Role == role {
		r.last().Content = append(r.last().Content, blocks...)
	} else if len(blocks) > 0 {
		r.Messages = append(r.Messages, message{role, blocks})
	}
}

func appendText(blocks []block, text string) []block {
	if wire.Blank(text) {
		return blocks
	}
	return append(blocks, block{Type: "text", Text: text})
}

func userBlocks(m model.Message) []block {
	var blocks []block
	for _, media := range m.Media {
		kind := "image"
		if media.Type == wire.PDF {
			kind = "document"
		}
		blocks = append(blocks, block{Type: kind, Source: &source{"base64", media.Type, media.Data}})
	}
	return appendText(blocks, m.Text)
}

// assistantBlocks rebuilds an answer with its thinking where it was.
func assistantBlocks(m model.Message) []block {
	var blocks []block
	text, calls := 0, 0
	advance := func(toText, toCall int) {
		toText = min(max(toText, text), len(m.Text))
		blocks, text = appendText(blocks, m.Text[text:toText]), toText
		for ; calls < min(toCall, len(m.Calls)); calls++ {
			call := m.Calls[calls]
			blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: call.Tool, Input: json.RawMessage(call.Args)})
		}
	}
	var thoughts []*thought
	if m.Native != nil && json.Unmarshal(m.Native.Data, &thoughts) == nil {
		for _, t := range thoughts {
			advance(t.TextBefore, t.CallsBefore)
			blocks = append(blocks, t.Block)
		}
	}
	advance(len(m.Text), len(m.Calls))
	return blocks
}
