package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"justin/internal/model"
	"justin/internal/model/providers"
)

var openaiCompletions = protocol{
	model:   "openai/gpt-5.4",
	api:     providers.OpenAI,
	headers: []string{"Accept", "Authorization"},
	replay:  replayCompletions,
}

// openaiOptions are for a service, which unlike a whole client takes nothing from the environment.
func openaiOptions(client *http.Client) []option.RequestOption {
	return []option.RequestOption{option.WithEnvironmentProduction(), option.WithHTTPClient(client), option.WithAPIKey(key)}
}

func replayCompletions(ctx context.Context, client *http.Client, body []byte) (read result, err error) {
	var params openai.ChatCompletionNewParams
	if err := json.Unmarshal(body, &params); err != nil {
		return read, err
	}
	service := openai.NewChatCompletionService(openaiOptions(client)...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var completion openai.ChatCompletionAccumulator
	for stream.Next() {
		if !completion.AddChunk(stream.Current()) {
			return read, fmt.Errorf("the SDK rejects the chunk %s", stream.Current().RawJSON())
		}
	}
	if refusal, ok := errors.AsType[*openai.Error](stream.Err()); ok {
		return result{Status: refusal.StatusCode}, nil
	} else if stream.Err() != nil {
		return read, stream.Err()
	}
	choice, u := completion.Choices[0], completion.Usage
	read.Text, read.Truncated = choice.Message.Content, choice.FinishReason == "length"
	for _, call := range choice.Message.ToolCalls {
		read.Calls = append(read.Calls, model.Call{ID: model.CallID(call.ID), Tool: call.Function.Name, Args: call.Function.Arguments})
	}
	cached := int(u.PromptTokensDetails.CachedTokens)
	read.Usage = model.Usage{Input: int(u.PromptTokens) - cached, CacheRead: cached, Output: int(u.CompletionTokens)}
	return read, nil
}

func TestTranscriptionIsTheSDKs(t *testing.T) {
	var forms []map[string]string
	transport := &exchange{handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parts, err := r.MultipartReader()
		if err != nil {
			t.Fatal(err)
		}
		form := map[string]string{}
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			content, _ := io.ReadAll(part)
			form[fmt.Sprint(part.Header)] = string(content)
		}
		forms = append(forms, form)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"text":"Buy milk","usage":{"type":"duration","seconds":120}}`)
	})}
	text, used, err := openaiCompletions.catalog(transport).Transcriber()(t.Context(), "note.ogg", []byte("sound"))
	if err != nil {
		t.Fatal(err)
	}
	ours := transport.last

	service := openai.NewAudioTranscriptionService(openaiOptions(&http.Client{Transport: transport})...)
	transcript, err := service.New(t.Context(), openai.AudioTranscriptionNewParams{
		Model: openai.AudioModelGPTTranscribe, File: openai.File(strings.NewReader("sound"), "audio.ogg", "application/octet-stream"),
	})
	if err != nil {
		t.Fatal(err)
	}
	openaiCompletions.sameEnvelope(t, transport.last, ours)
	same(t, "form", forms[1], forms[0])
	same(t, "text", transcript.Text, text)
	same(t, "cost", transcript.Usage.Seconds/60*0.0045, used.Cost)
}
