package providers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"justin/internal/model"
)

// ErrNoToolUse means that a model answers, but does not use a tool when asked to.
var ErrNoToolUse = errors.New("answers, but did not call a tool and use its result. " +
	"Name a model that can in justin.yaml, or turn on tool calls in its server")

// Check has a model call a tool and repeat its result, and says what is wrong.
func (c *Catalog) Check(ctx context.Context, ref model.Ref) error {
	link, err := c.link(ref)
	if err != nil {
		return err
	}
	request := model.Request{
		Effort: model.EffortLow, System: []string{"This is a test of your tools."},
		Tools:    []model.Tool{{Name: "ticket_number", Description: "Returns today's ticket number."}},
		Messages: []model.Message{{Role: model.User, Text: "Call ticket_number, and then tell me exactly what it returned."}},
	}
	answer, err := link.Probe(ctx, request)
	if err != nil {
		return err
	}
	name, _, _ := strings.Cut(string(ref), "/")
	p, _ := c.provider(name) // it has just given the link
	if isOllama := name == "ollama" || strings.Contains(p.BaseURL, ":"+ollamaPort); isOllama && p.API != Ollama {
		return fmt.Errorf("%s answers, but the context size cannot reach Ollama through this api, and it cuts long prompts silently: "+
			"set models.providers.%s.api to ollama", ref, name)
	}
	number := rand.Text()[:6]
	if len(answer.Calls) > 0 {
		request.Messages = append(request.Messages, answer)
		for _, call := range answer.Calls {
			request.Messages = append(request.Messages, model.Message{Role: model.Result, Answers: call.ID, Text: number})
		}
		if answer, err = link.Probe(ctx, request); err != nil {
			return err
		}
	}
	if !strings.Contains(answer.Text, number) {
		return fmt.Errorf("%s %w", ref, ErrNoToolUse)
	}
	return nil
}
