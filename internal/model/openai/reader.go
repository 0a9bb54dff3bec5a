package openai

import (
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

type chunk struct {
	Choices []struct {
		Delta struct {
			Content content
			Refusal string
			Calls   []call `json:"tool_calls"`
			// Reasoning is for display, and not wanted back.
			Reasoning string
			reasoning
		}
		Stop string `json:"finish_reason"`
	}
	Usage *usage
	Error *json.RawMessage
}

// content is text, which Mistral's reasoning models send as parts among their thoughts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

const ticksPerDollar = 1e10

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Read  int `json:"cached_tokens"`
		Write int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`

	// Ticks is xAI's charge.
	Ticks float64 `json:"cost_in_usd_ticks"`

	// OpenRouter's charge, and the upstream one when the owner brings their own key.
	Cost     json.RawMessage
	OwnKey   bool `json:"is_byok"`
	Upstream struct {
		Cost float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// reasoning is the fields of an answer that providers want back.
type reasoning struct {
	Thought string           `json:"reasoning_content,omitempty"`
	Details []detail         `json:"reasoning_details,omitempty"`
	Extra   *json.RawMessage `json:"extra_content,omitempty"`
}

// detail is one of OpenRouter's blocks of reasoning.
type detail map[string]any

// native is what is stored with an answer.
type native struct {
	reasoning
	Signatures map[int]*json.RawMessage `json:"signatures,omitempty"` // by the call's position
}

// reader folds a stream's chunks into an answer.
type reader struct {
	answer  *wire.Answer
	open    map[int]int // from a delta's index to the position of its call
	native  native
	thought strings.Builder
	stop    string
}

func (r *reader) read(_ string, data []byte) (last bool, _ error) {
	if string(data) == "[DONE]" {
		return true, r.finish()
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	} else if c.Error != nil {
		return true, wire.Fault(data)
	}
	for _, choice := range c.Choices {
		delta := choice.Delta
		r.answer.AddText(string(delta.Content) + delta.Refusal)
		r.answer.CountReasoning(cmp.Or(delta.Thought, delta.Reasoning))
		r.thought.WriteString(delta.Thought)
		r.native.Extra = cmp.Or(delta.Extra, r.native.Extra)
		r.native.Details = append(r.native.Details, delta.Details...)
		for _, d := range delta.Calls {
			r.extend(d)
		}
		r.stop = cmp.Or(choice.Stop, r.stop)
	}
	if c.Usage != nil {
		r.answer.Usage = c.Usage.billed()
	}
	return false, nil
}

func (u *usage) billed() model.Usage {
	billed := model.Usage{
		Input: max(0, u.Prompt-u.Details.Read-u.Details.Write), CacheRead: u.Details.Read, CacheWrite: u.Details.Write,
		Output: max(u.Completion, u.Total-u.Prompt), // Gemini and xAI count reasoning only in the total
	}
	if cost, err := strconv.ParseFloat(string(u.Cost), 64); err == nil {
		billed.Cost, billed.Priced = cost, true
	} else if u.Ticks > 0 {
		billed.Cost, billed.Priced = u.Ticks/ticksPerDollar, true
	}
	if u.OwnKey {
		billed.Cost += u.Upstream.Cost
	}
	return billed
}

// extend adds a delta to its call. Some providers give every call the same
// index or ID, or none, so neither is trusted alone.
func (r *reader) extend(d call) {
	at, known := r.open[d.Index]
	if !known || startsAnother(r.answer.Calls[at], d) {
		if known {
			d.Function.Name = cmp.Or(d.Function.Name, r.answer.Calls[at].Tool)
		}
		at = len(r.answer.Calls)
		r.open[d.Index] = at
		r.answer.AddCall(string(d.ID), d.Function.Name)
	}
	call := r.answer.Calls[at]
	call.ID, call.Tool = cmp.Or(call.ID, string(d.ID)), cmp.Or(call.Tool, d.Function.Name)
	r.answer.AddArgs(call, d.Function.Arguments)
	if d.Extra != nil {
		r.native.Signatures[at] = d.Extra
	}
}

func startsAnother(call *wire.Call, d call) bool {
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differs(call.Tool, d.Function.Name) || d.Function.Name != "" && differs(call.ID, string(d.ID)) {
		return true
	}
	return strings.HasPrefix(d.Function.Arguments, "{") && strings.HasSuffix(call.Args(), "}") && json.Valid([]byte(call.Args()))
}

func (r *reader) finish() (err error) {
	// Gemini adds its own reason, as in "content_filter: RECITATION".
	switch stop, _, _ := strings.Cut(r.stop, ":"); stop {
	case "content_filter":
		return wire.Declined()
	case "error", "function_call_filter", "malformed_function_call":
		return io.ErrUnexpectedEOF
	}
	r.answer.Truncated = r.stop == "length"
	n := r.native
	n.Thought, n.Details = r.thought.String(), joinDetails(n.Details)
	if n.Thought != "" || n.Extra != nil || len(n.Details)+len(n.Signatures) > 0 {
		r.answer.Native, err = json.Marshal(n)
	}
	return err
}

// joinDetails puts streamed details back together, as a signature covers the whole of its text.
func joinDetails(pieces []detail) (whole []detail) {
	var text strings.Builder
	for _, piece := range pieces {
		kind, _ := piece["type"].(string)
		field := strings.TrimPrefix(kind, "reasoning.")
		if field != "text" && field != "summary" {
			whole = append(whole, piece)
			continue
		}
		index, _ := piece["index"].(float64)
		if n := len(whole); n == 0 || whole[n-1]["type"] != kind || whole[n-1]["index"] != nil && whole[n-1]["index"] != index {
			whole = append(whole, detail{})
			text.Reset()
		}
		last := whole[len(whole)-1]
		for key, value := range piece {
			if value != nil && value != "" {
				last[key] = value
			}
		}
		more, _ := piece[field].(string)
		text.WriteString(more)
		last[field] = text.String()
	}
	return whole
}
