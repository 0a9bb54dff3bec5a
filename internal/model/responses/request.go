package responses

import (
	"encoding/json"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

type request struct {
	Model        string    `json:"model"`
	Stream       bool      `json:"stream"`
	Store        bool      `json:"store"`
	Include      []string  `json:"include,omitempty"`
	MaxTokens    int       `json:"max_output_tokens,omitempty"`
	Reasoning    reasoning `json:"reasoning,omitzero"`
	CacheKey     string    `json:"prompt_cache_key,omitempty"`
	Tools        []tool    `json:"tools,omitempty"`
	Instructions string    `json:"instructions,omitempty"`
	Input        []item    `json:"input"`
}

type reasoning struct {
	Effort model.Effort `json:"effort"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // if left out, every argument becomes required
}

// item is an input item of any type. Reasoning is stored in this form.
type item struct {
	Type      string          `json:"type"`
	Role      model.Role      `json:"role,omitempty"` // message
	Content   any             `json:"content,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	CallID    model.CallID    `json:"call_id,omitempty"` // function_call, and its output
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    any             `json:"output,omitempty"`
	ID        string          `json:"id,omitempty"` // reasoning
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

type part struct {
	Type     string        `json:"type"`
	Text     string        `json:"text,omitempty"`
	Image    *wire.DataURL `json:"image_url,omitempty"`
	Detail   string        `json:"detail,omitempty"`
	Filename string        `json:"filename,omitempty"`
	File     *wire.DataURL `json:"file_data,omitempty"`
}

// native is what is stored with an answer.
type native struct {
	Reasoning []item `json:"items,omitempty"`
	Phase     string `json:"phase,omitempty"` // whether its text was a remark or the final answer
}

func (p Protocol) encode(r model.Request) request {
	out := request{
		Model: p.Model, Stream: true, MaxTokens: p.MaxTokens, Reasoning: reasoning{r.Effort},
		CacheKey: r.CacheKey, Instructions: strings.Join(r.System, "\n\n"), Input: make([]item, 0, len(r.Messages)),
	}
	if p.Reasons {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range r.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	for _, m := range r.Messages {
		switch m.Role {
		case model.Assistant:
			out.Input = appendAnswer(out.Input, m)
		case model.Result:
			out.Input = append(out.Input, item{Type: "function_call_output", CallID: m.Answers, Output: content(m)})
		default:
			out.Input = append(out.Input, item{Type: "message", Role: model.User, Content: content(m)})
		}
	}
	return out
}

// content is a string, or parts if the message has media.
func content(m model.Message) any {
	if len(m.Media) == 0 {
		return m.Text
	}
	var parts []part
	if !wire.Blank(m.Text) {
		parts = append(parts, part{Type: "input_text", Text: m.Text})
	}
	for _, media := range m.Media {
		if media.Type == wire.PDF {
			parts = append(parts, part{Type: "input_file", Filename: media.Name, File: (*wire.DataURL)(&media)})
		} else {
			parts = append(parts, part{Type: "input_image", Image: (*wire.DataURL)(&media), Detail: "auto"})
		}
	}
	return parts
}

func appendAnswer(items []item, m model.Message) []item {
	var saved native
	if m.Native != nil {
		_ = json.Unmarshal(m.Native.Data, &saved) // another protocol's is left out
	}
	items = append(items, saved.Reasoning...)
	if !wire.Blank(m.Text) {
		items = append(items, item{Type: "message", Role: model.Assistant, Content: m.Text, Phase: saved.Phase})
	}
	for _, call := range m.Calls {
		items = append(items, item{Type: "function_call", CallID: call.ID, Name: call.Tool, Arguments: call.Args})
	}
	return items
}
