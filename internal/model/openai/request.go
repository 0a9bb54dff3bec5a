package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

type request struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Effort              model.Effort    `json:"reasoning_effort,omitempty"`
	CacheKey            string          `json:"prompt_cache_key,omitempty"`
	Tools               []wire.Function `json:"tools,omitempty"`
	Messages            []message       `json:"messages"`
}

type message struct {
	Role    model.Role   `json:"role"`
	Content any          `json:"content"` // string, []contentPart or nil
	Calls   []call       `json:"tool_calls,omitempty"`
	Answers model.CallID `json:"tool_call_id,omitempty"`
	*reasoning
}

type call struct {
	Index    int          `json:"index,omitempty"` // only in streams
	ID       model.CallID `json:"id"`
	Type     string       `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content,omitempty"`
}

type contentPart struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	Image attachment      `json:"image_url,omitzero"`
	File  attachment      `json:"file,omitzero"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type attachment struct {
	URL  *wire.DataURL `json:"url,omitempty"` // an image's
	Data *wire.DataURL `json:"file_data,omitempty"`
	Name string        `json:"filename,omitempty"`
}

// unsigned is the signature that Google accepts for a call that Gemini did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (p *Protocol) encode(r model.Request, dialect Dialect) *request {
	out := &request{Model: p.Model, Stream: true, Effort: r.Effort, Tools: wire.Functions(r.Tools), Messages: make([]message, 0, len(r.Messages)+1)}
	if !dialect.has(noStreamOptions) {
		out.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if dialect.has(CompletionTokens) {
		out.MaxCompletionTokens = p.MaxTokens
	} else {
		out.MaxTokens = p.MaxTokens
	}
	if dialect.has(toolsWithoutReasoning) && len(r.Tools) > 0 {
		out.Effort = wire.NoEffort
	}
	if dialect.has(CacheKeyField) {
		out.CacheKey = r.CacheKey
	}
	if len(r.System) > 0 {
		out.Messages = append(out.Messages, message{Role: "system", Content: instructions(r, dialect)})
	}
	// Results are text only, so their media follows the last of them.
	returned := model.Message{Text: "The files that the tools returned:"}
	for i, m := range r.Messages {
		switch m.Role {
		case model.Assistant:
			out.Messages = append(out.Messages, assistantMessage(m, dialect))
		case model.Result:
			out.Messages = append(out.Messages, message{Role: model.Result, Content: m.Text, Answers: dialect.id(m.Answers)})
			returned.Media = append(returned.Media, m.Media...)
		default:
			out.Messages = append(out.Messages, userMessage(m, dialect))
		}
		if len(returned.Media) > 0 && (i+1 == len(r.Messages) || r.Messages[i+1].Role != model.Result) {
			out.Messages = append(out.Messages, userMessage(returned, dialect))
			returned.Media = nil
		}
	}
	if dialect.has(CacheMarks) && len(r.Messages) > 0 {
		last := &out.Messages[len(out.Messages)-1]
		if text, ok := last.Content.(string); ok {
			last.Content = []contentPart{{Type: "text", Text: text, Cache: wire.CacheMark(r.Cache)}}
		}
	}
	return out
}

func instructions(r model.Request, dialect Dialect) any {
	if !dialect.has(CacheMarks) {
		return strings.Join(r.System, "\n\n")
	}
	parts := make([]contentPart, len(r.System))
	for i, text := range r.System {
		parts[i] = contentPart{Type: "text", Text: text, Cache: wire.SystemMark(r, i)}
	}
	return parts
}

func userMessage(m model.Message, dialect Dialect) message {
	if len(m.Media) == 0 {
		return message{Role: model.User, Content: m.Text}
	}
	var parts []contentPart
	if !wire.Blank(m.Text) {
		parts = append(parts, contentPart{Type: "text", Text: m.Text})
	}
	for _, media := range m.Media {
		url := (*wire.DataURL)(&media)
		if media.Type == wire.PDF && !dialect.has(InlinePDFs) {
			parts = append(parts, contentPart{Type: "file", File: attachment{Data: url, Name: media.Name}})
		} else {
			parts = append(parts, contentPart{Type: "image_url", Image: attachment{URL: url}})
		}
	}
	return message{Role: model.User, Content: parts}
}

func assistantMessage(m model.Message, dialect Dialect) message {
	out := message{Role: model.Assistant}
	if !wire.Blank(m.Text) {
		out.Content = m.Text
	}
	var signatures map[int]*json.RawMessage
	if m.Native != nil {
		if saved := new(native); json.Unmarshal(m.Native.Data, saved) == nil {
			out.reasoning, signatures = &saved.reasoning, saved.Signatures
		}
	}
	for i, c := range m.Calls {
		sent := call{ID: dialect.id(c.ID), Type: "function", Extra: signatures[i]}
		sent.Function.Name, sent.Function.Arguments = c.Tool, c.Args
		if i == 0 && sent.Extra == nil && dialect.has(SignedCalls) {
			sent.Extra = new(json.RawMessage(unsigned))
		}
		out.Calls = append(out.Calls, sent)
	}
	if dialect.has(reasonedCalls) {
		out.reasoning = cmp.Or(out.reasoning, &reasoning{Thought: " "})
	}
	return out
}
