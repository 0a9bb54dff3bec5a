// Package responses speaks OpenAI's Responses protocol. The provider stores
// nothing: reasoning comes back encrypted, and is sent again with the transcript.
package responses

import (
	"context"
	"encoding/json"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// Protocol reaches one model.
type Protocol struct {
	wire.Endpoint
	// Reasons asks for encrypted reasoning, which a model that has none refuses.
	Reasons bool
}

type usage struct {
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Details struct {
		Read  int `json:"cached_tokens"`
		Write int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
}

func (u usage) billed() model.Usage {
	return model.Usage{Input: max(0, u.Input-u.Details.Read-u.Details.Write), CacheRead: u.Details.Read, CacheWrite: u.Details.Write, Output: u.Output}
}

type event struct {
	Type, Delta string
	Index       int `json:"output_index"`
	Item        item
	Response    struct {
		Usage      usage
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
	}
}

// Stream implements [wire.Protocol].
func (p Protocol) Stream(ctx context.Context, request model.Request, answer *wire.Answer) error {
	reader := reader{answer: answer, calls: map[int]*wire.Call{}}
	return p.Events(ctx, "/responses", p.encode(request), answer, reader.read)
}

// reader folds a stream's events into an answer.
type reader struct {
	answer *wire.Answer
	calls  map[int]*wire.Call // by the index of the item
	native native
}

func (r *reader) read(_ string, data []byte) (last bool, _ error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, err
	}
	r.answer.Usage = e.Response.Usage.billed()
	switch kind, call := strings.TrimPrefix(e.Type, "response."), r.calls[e.Index]; {
	case kind == "error":
		return true, wire.Fault(data)
	case kind == "failed":
		return true, wire.Fault(e.Response.Error)
	case kind == "completed", kind == "incomplete":
		return true, r.finish(e.Response.Incomplete.Reason)
	case kind == "output_text.delta", kind == "refusal.delta":
		r.answer.AddText(e.Delta)
	case kind == "function_call_arguments.delta" && call != nil:
		r.answer.AddArgs(call, e.Delta)
	case kind == "output_item.added" && e.Item.Type == "function_call":
		r.calls[e.Index] = r.answer.AddCall(string(e.Item.CallID), e.Item.Name)
	case kind == "output_item.added" && e.Item.Type == "message" && r.answer.Text() != "":
		r.answer.AddText("\n\n")
	case kind != "output_item.done":
	case e.Item.Type == "function_call" && call != nil && call.Args() == "": // some servers send no deltas
		r.answer.AddArgs(call, e.Item.Arguments)
	case e.Item.Type == "message":
		r.native.Phase = e.Item.Phase
	case e.Item.Encrypted != "":
		r.native.Reasoning = append(r.native.Reasoning, item{Type: e.Item.Type, ID: e.Item.ID, Summary: e.Item.Summary, Encrypted: e.Item.Encrypted})
	}
	return false, nil
}

func (r *reader) finish(cutShort string) (err error) {
	if cutShort == "content_filter" {
		return wire.Declined()
	}
	r.answer.Truncated = cutShort != ""
	if r.native.Reasoning != nil || r.native.Phase != "" {
		r.answer.Native, err = json.Marshal(r.native)
	}
	return err
}
