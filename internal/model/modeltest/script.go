package modeltest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"justin/internal/model"
)

// Script decides each reply. It may be called concurrently.
type Script func(Request) Reply

// Sequence gives the replies in turn, and then repeats the last.
func Sequence(replies ...Reply) Script {
	var calls atomic.Int64
	return func(Request) Reply { return replies[min(int(calls.Add(1)), len(replies))-1] }
}

// Reply is what the model does with one request.
type Reply struct {
	Text      string
	Calls     []model.Call // an empty ID is filled in
	Usage     model.Usage  // if it has no tokens, four bytes count as one
	Truncated bool
	Notice    string // in process only

	// Status refuses the request, with Text as the reason.
	Status     int
	Code       string // the error's type, over HTTP
	RetryAfter time.Duration
	// Err is returned in process. Over HTTP, [model.ErrTooLong] is the
	// provider's refusal and any other is a 500.
	Err error

	Delay time.Duration   // before anything is sent
	Hold  <-chan struct{} // nothing is sent until it is closed
	Pause <-chan struct{} // the text is sent, and the rest once it is closed
	Cut   bool            // the stream ends after the text

	// stalls is not a Pause, since a channel made outside a synctest bubble stops its clock.
	stalls bool
}

// Args are the arguments of a tool call.
type Args = map[string]any

// Say answers with text.
func Say(text string) Reply { return Reply{Text: text} }

// Use calls a tool.
func Use(tool string, args Args) Reply { return Reply{}.And(tool, args) }

// And adds a parallel call.
func (r Reply) And(tool string, args Args) Reply {
	if args == nil {
		args = Args{}
	}
	r.Calls = append(slices.Clip(r.Calls), model.Call{Tool: tool, Args: encode(args)})
	return r
}

// Fail refuses with an HTTP status.
func Fail(status int, why string) Reply { return Reply{Status: status, Text: why} }

// Stall sends the text, and then nothing until the caller gives up.
func Stall(text string) Reply { return Reply{Text: text, stalls: true} }

// Request is one call to the model, however it arrived.
type Request struct {
	model.Request
	Model string
	At    time.Time // set in recorded requests

	// Header and Body are set over HTTP.
	Header http.Header
	Body   string
}

// Prompt is the tools, system text and messages, in the order that providers cache them.
func (r Request) Prompt() string {
	var parts []string
	for _, tool := range r.Tools {
		parts = append(parts, tool.Name, tool.Description, string(tool.Schema))
	}
	parts = append(parts, r.System...)
	for _, message := range r.Messages {
		parts = append(parts, message.Text)
		for _, call := range message.Calls {
			parts = append(parts, call.Tool, call.Args)
		}
	}
	return strings.Join(parts, "\n")
}

// Has reports whether text is anywhere in the prompt.
func (r Request) Has(text string) bool { return strings.Contains(r.Prompt(), text) }

// Instructed reports whether text is in the system text.
func (r Request) Instructed(text string) bool {
	return strings.Contains(strings.Join(r.System, "\n"), text)
}

// Offers reports whether the model may call a tool.
func (r Request) Offers(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(t model.Tool) bool { return t.Name == tool })
}

// Input is the user text since the model last ended a turn.
func (r Request) Input() string { return strings.Join(r.thisTurn(model.User), "\n") }

// Asked reports whether text is in [Request.Input].
func (r Request) Asked(text string) bool { return strings.Contains(r.Input(), text) }

// Results are the tool results since the model last ended a turn.
func (r Request) Results() []string { return r.thisTurn(model.Result) }

// Step gives the first reply, then the next after each tool result of the turn, and stays on the last.
func (r Request) Step(replies ...Reply) Reply {
	return replies[min(len(r.Results()), len(replies)-1)]
}

func (r Request) thisTurn(role model.Role) []string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Text)
		} else if message.Role == model.Assistant && len(message.Calls) == 0 {
			texts = nil
		}
	}
	return texts
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
