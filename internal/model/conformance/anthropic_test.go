package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"justin/internal/model"
)

var anthropicMessages = protocol{
	model:     "anthropic/claude-sonnet-5-5",
	reasoning: `[{"block":{"type":"thinking","thinking":"Hmm","signature":"signed"}},{"block":{"type":"redacted_thinking","data":"hidden"},"calls":1}]`,
	headers:   []string{"Accept", "Authorization", "X-Api-Key", "Anthropic-Version", "Anthropic-Beta"},
	replay:    replayMessages,
}

func replayMessages(ctx context.Context, client *http.Client, body []byte) (read result, err error) {
	var params anthropic.BetaMessageNewParams
	if err := json.Unmarshal(body, &params); err != nil {
		return read, err
	}
	params.Betas = []anthropic.AnthropicBeta{anthropic.AnthropicBetaThinkingBindingControls2026_08_01}
	// Unlike a whole client, a service takes nothing from the environment.
	service := anthropic.NewBetaMessageService(option.WithEnvironmentProduction(), option.WithHTTPClient(client), option.WithAPIKey(key))
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var message anthropic.BetaMessage
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return read, err
		}
	}
	if refusal, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return result{Status: refusal.StatusCode}, nil
	}
	for _, block := range message.Content {
		read.Text += block.Text
		if block.Type == "tool_use" {
			read.Calls = append(read.Calls, model.Call{ID: model.CallID(block.ID), Tool: block.Name, Args: string(block.Input)})
		}
	}
	u := message.Usage
	read.Usage = model.Usage{Input: int(u.InputTokens), CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens), Output: int(u.OutputTokens)}
	read.Truncated = message.StopReason == anthropic.BetaStopReasonMaxTokens
	return read, stream.Err()
}
