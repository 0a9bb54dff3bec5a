package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"justin/internal/model"
)

var openaiResponses = protocol{
	model:     "openai/gpt-6.2-sol",
	reasoning: `{"items":[{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"sealed"}],"phase":"commentary"}`,
	headers:   []string{"Accept", "Authorization"},
	replay:    replayResponses,
}

func replayResponses(ctx context.Context, client *http.Client, body []byte) (read result, err error) {
	var params responses.ResponseNewParams
	if err := json.Unmarshal(body, &params); err != nil {
		return read, err
	}
	service := responses.NewResponseService(openaiOptions(client)...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var response responses.Response
	for stream.Next() {
		response = stream.Current().Response
	}
	if refusal, ok := errors.AsType[*openai.Error](stream.Err()); ok {
		return result{Status: refusal.StatusCode}, nil
	}
	read.Text, read.Truncated = response.OutputText(), response.IncompleteDetails.Reason == "max_output_tokens"
	for _, item := range response.Output {
		if call := item.AsFunctionCall(); item.Type == "function_call" {
			read.Calls = append(read.Calls, model.Call{ID: model.CallID(call.CallID), Tool: call.Name, Args: call.Arguments})
		}
	}
	u := response.Usage
	cached, written := int(u.InputTokensDetails.CachedTokens), int(u.InputTokensDetails.CacheWriteTokens)
	read.Usage = model.Usage{Input: int(u.InputTokens) - cached - written, CacheRead: cached, CacheWrite: written, Output: int(u.OutputTokens)}
	return read, stream.Err()
}
