package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"justin/internal/model"
)

// Serve runs the model on loopback until the test ends, and returns a base URL
// that suits every protocol.
func (m *Model) Serve(t testing.TB) string {
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// ServeHTTP streams an answer in the protocol that the path's end names.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var speak protocol
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1/messages"):
		speak = anthropic{w}
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		speak = openai{w}
	case strings.HasSuffix(r.URL.Path, "/responses"):
		speak = responses{anthropic{w}}
	default:
		refuse(w, Fail(http.StatusNotFound, "no such route"))
		return
	}
	request, err := decode(r)
	if err != nil {
		refuse(w, Fail(http.StatusBadRequest, err.Error()))
		return
	}
	reply, err := m.answer(r.Context(), request)
	switch {
	case err != nil: // the caller has gone
	case errors.Is(reply.Err, model.ErrTooLong):
		refuse(w, Fail(http.StatusBadRequest, "prompt is too long"))
	case reply.Err != nil:
		refuse(w, Fail(http.StatusInternalServerError, reply.Err.Error()))
	case reply.Status != 0:
		refuse(w, reply)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		speak.begin(reply)
		if reply.Pause != nil || reply.stalls {
			w.(http.Flusher).Flush()
		}
		if reply.finish(r.Context()) == nil {
			speak.end(reply)
		}
	}
}

func refuse(w http.ResponseWriter, reply Reply) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(reply.RetryAfter.Seconds()))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%s}}`, cmp.Or(reply.Code, "error"), encode(reply.Text))
}

// A protocol writes a reply in two halves: up to the end of its text, and the rest.
type protocol interface {
	begin(Reply)
	end(Reply)
}

func (r Reply) reason(done, calling, truncated string) string {
	switch {
	case r.Truncated:
		return truncated
	case len(r.Calls) > 0:
		return calling
	}
	return done
}

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

type openai struct{ io.Writer }

func (o openai) delta(format string, args ...any) {
	fmt.Fprintf(o, "data: {\"choices\":[{\"index\":0,\"delta\":{%s}}]}\n\n", fmt.Sprintf(format, args...))
}

func (o openai) begin(r Reply) {
	for _, piece := range halves(r.Text) {
		o.delta(`"content":%s`, encode(piece))
	}
}

func (o openai) end(r Reply) {
	for i, call := range r.Calls {
		o.delta(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q}}]`, i, call.ID, call.Tool)
		for _, piece := range halves(call.Args) {
			o.delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, encode(piece))
		}
	}
	u := r.Usage
	fmt.Fprintf(o, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}]}

data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}

data: [DONE]

`, r.reason("stop", "tool_calls", "length"), u.Tokens()-u.Output, u.Output, u.CacheRead)
}

type anthropic struct{ io.Writer }

func (a anthropic) event(kind, format string, args ...any) {
	fmt.Fprintf(a, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(format, args...))
}

func (a anthropic) block(index int, start, kind, field, content string) {
	a.event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
	for _, piece := range halves(content) {
		a.event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, kind, field, encode(piece))
	}
	a.event("content_block_stop", `,"index":%d`, index)
}

func (a anthropic) begin(r Reply) {
	a.event("message_start", `,"message":{"role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":1}}`,
		r.Usage.Input, r.Usage.CacheRead, r.Usage.CacheWrite)
	a.block(0, `{"type":"text","text":""}`, "text_delta", "text", r.Text)
}

func (a anthropic) end(r Reply) {
	for i, call := range r.Calls {
		start := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, call.ID, call.Tool)
		a.block(i+1, start, "input_json_delta", "partial_json", call.Args)
	}
	a.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, r.reason("end_turn", "tool_use", "max_tokens"), r.Usage.Output)
	a.event("message_stop", "")
}

// responses frames its events as Anthropic does.
type responses struct{ frame anthropic }

func (o responses) begin(r Reply) {
	o.frame.event("response.output_item.added", `,"output_index":0,"item":{"type":"message","role":"assistant","content":[]}`)
	for _, piece := range halves(r.Text) {
		o.frame.event("response.output_text.delta", `,"output_index":0,"delta":%s`, encode(piece))
	}
}

func (o responses) end(r Reply) {
	output := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`, encode(r.Text))
	o.frame.event("response.output_item.done", `,"output_index":0,"item":%s`, output)
	for i, call := range r.Calls {
		name := fmt.Sprintf(`"name":%q`, call.Tool)
		if space, tool, ok := strings.Cut(call.Tool, "."); ok { // as Codex offers an MCP server's tools
			name = fmt.Sprintf(`"namespace":%q,"name":%q`, space, tool)
		}
		item := fmt.Sprintf(`{"type":"function_call","call_id":%q,%s,"arguments":`, call.ID, name)
		o.frame.event("response.output_item.added", `,"output_index":%d,"item":%s""}`, i+1, item)
		for _, piece := range halves(call.Args) {
			o.frame.event("response.function_call_arguments.delta", `,"output_index":%d,"delta":%s`, i+1, encode(piece))
		}
		item += encode(call.Args) + "}"
		o.frame.event("response.output_item.done", `,"output_index":%d,"item":%s`, i+1, item)
		output += "," + item
	}
	u := r.Usage
	o.frame.event(r.reason("response.completed", "response.completed", "response.incomplete"),
		`,"response":{"id":"resp_1","output":[%s],"incomplete_details":%s,"usage":{"total_tokens":%d,"input_tokens":%d,"output_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`,
		output, r.reason("null", "null", `{"reason":"max_output_tokens"}`), u.Tokens(), u.Tokens()-u.Output, u.Output, u.CacheRead, u.CacheWrite)
}
