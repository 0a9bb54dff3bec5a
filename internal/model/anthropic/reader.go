package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"justin/internal/model/wire"
)

// thought is a thinking block and its place in the answer. It is stored.
type thought struct {
	Block       block `json:"block"`
	TextBefore  int   `json:"text,omitempty"`
	CallsBefore int   `json:"calls,omitempty"`

	text strings.Builder
}

type event struct {
	Index   int
	Message struct{ Usage usage }
	Usage   usage
	Block   fragment `json:"content_block"`
	Delta   fragment
}

// fragment is the start of a block, or a change to a block or to the message.
type fragment struct {
	Type, ID, Name, Text, Thinking, Signature, Data string

	Input      json.RawMessage
	JSON       string `json:"partial_json"`
	StopReason string `json:"stop_reason"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
	Written    struct {
		Hour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// reader folds a stream's events into an answer.
type reader struct {
	answer   *wire.Answer
	calls    map[int]*wire.Call // by the index of the block
	thoughts []*thought
	stop     string
}

func (r *reader) read(kind string, data []byte) (last bool, err error) {
	var e event
	switch kind {
	case "error":
		return true, wire.Fault(data)
	case "message_stop":
		return true, r.finish()
	case "message_start", "message_delta":
		err = json.Unmarshal(data, &e)
		r.count(cmp.Or(e.Message.Usage, e.Usage))
		r.stop = cmp.Or(e.Delta.StopReason, r.stop)
	case "content_block_start":
		err = json.Unmarshal(data, &e)
		r.begin(e.Index, e.Block)
		r.extend(e.Index, e.Block)
	case "content_block_delta":
		err = json.Unmarshal(data, &e)
		r.extend(e.Index, e.Delta)
	}
	return false, err
}

// count takes running totals, of which an event may give only some.
func (r *reader) count(u usage) {
	total := &r.answer.Usage
	total.Input = cmp.Or(u.Input, total.Input)
	total.CacheRead = cmp.Or(u.CacheRead, total.CacheRead)
	total.CacheWrite = cmp.Or(u.CacheWrite, total.CacheWrite)
	total.Output = cmp.Or(u.Output, total.Output)
	r.answer.HourWrites = cmp.Or(u.Written.Hour, r.answer.HourWrites)
}

func (r *reader) begin(index int, start fragment) {
	switch start.Type {
	case "tool_use":
		r.calls[index] = r.answer.AddCall(start.ID, start.Name)
		if len(start.Input) > len("null") { // some gateways send the arguments whole
			r.answer.AddArgs(r.calls[index], string(start.Input))
		}
	case "thinking", "redacted_thinking":
		r.thoughts = append(r.thoughts, &thought{
			Block:      block{Type: start.Type, Data: start.Data},
			TextBefore: len(r.answer.Text()), CallsBefore: len(r.answer.Calls),
		})
	}
}

func (r *reader) extend(index int, p fragment) {
	r.answer.AddText(p.Text)
	if call := r.calls[index]; call != nil {
		r.answer.AddArgs(call, p.JSON)
	}
	if len(r.thoughts) > 0 {
		last := r.thoughts[len(r.thoughts)-1]
		r.answer.CountReasoning(p.Thinking)
		last.text.WriteString(p.Thinking)
		last.Block.Signature += p.Signature
	}
}

func (r *reader) finish() (err error) {
	if r.stop == "refusal" {
		return wire.Declined()
	}
	r.answer.Truncated = r.stop == "max_tokens" || r.stop == "model_context_window_exceeded"
	for _, t := range r.thoughts {
		if t.Block.Type == "thinking" {
			t.Block.Thinking = new(t.text.String())
		}
	}
	if len(r.thoughts) > 0 {
		r.answer.Native, err = json.Marshal(r.thoughts)
	}
	return err
}
