// Package ollama speaks Ollama's own chat protocol. Its OpenAI-style endpoint
// cannot be told the context size, and silently cuts prompts to the server's
// default, which is 4,096 tokens on most machines.
package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// Protocol reaches one model. Its base URL is the server's root.
type Protocol struct {
	wire.Endpoint
	Context int // in tokens
}

type request struct {
	Model    string          `json:"model"`
	Options  options         `json:"options"`
	Truncate bool            `json:"truncate"`        // unless told not to, it drops the oldest messages unseen
	Think    any             `json:"think,omitempty"` // false, or a level
	Tools    []wire.Function `json:"tools,omitempty"`
	Messages []message       `json:"messages"`
}

type options struct {
	Context   int `json:"num_ctx"`
	MaxTokens int `json:"num_predict,omitempty"`
}

type message struct {
	Role     model.Role   `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []call       `json:"tool_calls,omitempty"`
	Tool     string       `json:"tool_name,omitempty"`
	Answers  model.CallID `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       model.CallID `json:"id"`
	Function function     `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type chunk struct {
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Input   int    `json:"prompt_eval_count"`
	Output  int    `json:"eval_count"`
	Error   string
}

// Stream implements [wire.Protocol].
func (p Protocol) Stream(ctx context.Context, r model.Request, answer *wire.Answer) error {
	return p.Send(ctx, http.MethodPost, "/api/chat", p.encode(r), func(stream io.Reader) error { return read(stream, answer) })
}

func read(stream io.Reader, answer *wire.Answer) (err error) {
	var thinking strings.Builder
	for chunks := json.NewDecoder(answer.Watch(stream)); ; {
		var c chunk
		if err := chunks.Decode(&c); errors.Is(err, io.EOF) {
			return wire.ErrNoLastEvent
		} else if err != nil {
			return err
		}
		if c.Error != "" {
			return &model.Error{Status: http.StatusInternalServerError, Detail: c.Error}
		}
		answer.AddText(c.Message.Content)
		answer.CountReasoning(c.Message.Thinking)
		thinking.WriteString(c.Message.Thinking)
		for _, made := range c.Message.Calls {
			answer.AddArgs(answer.AddCall(string(made.ID), made.Function.Name), string(made.Function.Arguments))
		}
		if c.Done {
			answer.Usage, answer.Truncated = model.Usage{Input: c.Input, Output: c.Output}, c.Reason == "length"
			if thinking.Len() > 0 {
				answer.Native, err = json.Marshal(thinking.String())
			}
			return err
		}
	}
}

func (p Protocol) encode(r model.Request) request {
	out := request{Model: p.Model, Options: options{p.Context, p.MaxTokens}, Tools: wire.Functions(r.Tools), Messages: make([]message, 0, len(r.Messages)+1)}
	if r.Effort == wire.NoEffort {
		out.Think = false
	} else if r.Effort != "" {
		out.Think = r.Effort
	}
	if len(r.System) > 0 {
		out.Messages = append(out.Messages, message{Role: "system", Content: strings.Join(r.System, "\n\n")})
	}
	tools := map[model.CallID]string{}
	for _, m := range r.Messages {
		sent := message{Role: m.Role, Content: m.Text, Answers: m.Answers, Tool: tools[m.Answers]}
		if m.Native != nil {
			_ = json.Unmarshal(m.Native.Data, &sent.Thinking) // another protocol's is left out
		}
		for _, media := range m.Media {
			if media.Type == wire.PDF {
				sent.Content += wire.Placeholder(media)
			} else {
				sent.Images = append(sent.Images, media.Data)
			}
		}
		for _, c := range m.Calls {
			tools[c.ID] = c.Tool
			sent.Calls = append(sent.Calls, call{c.ID, function{c.Tool, json.RawMessage(c.Args)}})
		}
		out.Messages = append(out.Messages, sent)
	}
	return out
}

// Choose returns the newest installed model that can call tools, or "" if there is none.
func Choose(ctx context.Context, server wire.Endpoint) (string, error) {
	var installed struct{ Models []struct{ Name string } }
	if err := server.Fetch(ctx, http.MethodGet, "/api/tags", nil, &installed); err != nil {
		return "", err
	}
	for _, m := range installed.Models {
		var shown struct{ Capabilities []string }
		err := server.Fetch(ctx, http.MethodPost, "/api/show", map[string]string{"model": m.Name}, &shown)
		if err != nil || slices.Contains(shown.Capabilities, "tools") {
			return m.Name, nil // a server that cannot say gets the benefit of the doubt
		}
	}
	return "", nil
}
