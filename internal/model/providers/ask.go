package providers

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

type object = map[string]any

type source struct{ Title, URL, URI string }

// findings are the answer to a request that is no part of a conversation.
type findings struct {
	text     string
	sources  []source
	searches int
	used     model.Usage
}

// block is a piece of an answer in Messages or Responses.
type block struct {
	Type, Text             string
	Citations, Annotations []source
}

// ask makes one request that is not streamed. Its answer may be in any provider's shape.
func ask(ctx context.Context, endpoint wire.Endpoint, path string, request object) (found findings, _ error) {
	var response struct {
		Content []block
		Output  []struct {
			Type    string
			Content []block
		}
		Choices []struct {
			Message struct {
				Content     string
				Annotations []struct {
					Citation source `json:"url_citation"`
				}
			}
		}
		Usage struct {
			Input      int            `json:"input_tokens"`
			Output     int            `json:"output_tokens"`
			Prompt     int            `json:"prompt_tokens"`
			Completion int            `json:"completion_tokens"`
			Cost       float64        // OpenRouter's, with its fee
			Tools      map[string]int `json:"server_tool_use"`
		}
		Candidates []struct {
			Content           struct{ Parts []block }
			GroundingMetadata struct {
				WebSearchQueries []string
				GroundingChunks  []struct{ Web source }
			}
		}
		UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	if err := endpoint.Fetch(ctx, http.MethodPost, path, request, &response); err != nil {
		return found, err
	}
	blocks, u, g := response.Content, response.Usage, response.UsageMetadata
	found.used = model.Usage{Input: u.Input + u.Prompt + g.PromptTokenCount, Output: u.Output + u.Completion + g.CandidatesTokenCount + g.ThoughtsTokenCount,
		Cost: u.Cost, Priced: u.Cost > 0}
	found.searches = u.Tools["web_search_requests"]
	for _, item := range response.Output {
		if blocks = append(blocks, item.Content...); item.Type == "web_search_call" {
			found.searches++
		}
	}
	for _, choice := range response.Choices {
		blocks, found.searches = append(blocks, block{Text: choice.Message.Content}), 1
		for _, annotation := range choice.Message.Annotations {
			found.sources = append(found.sources, annotation.Citation)
		}
	}
	for _, candidate := range response.Candidates {
		blocks, found.searches = append(blocks, candidate.Content.Parts...), len(candidate.GroundingMetadata.WebSearchQueries)
		for _, chunk := range candidate.GroundingMetadata.GroundingChunks {
			found.sources = append(found.sources, chunk.Web)
		}
	}
	for _, b := range blocks {
		if b.Type != "reasoning_text" {
			found.text, found.sources = found.text+b.Text, slices.Concat(found.sources, b.Citations, b.Annotations)
		}
	}
	if len(blocks)+len(response.Output)+len(response.Candidates) == 0 {
		return found, wire.Declined()
	}
	return found, nil
}

// generate asks Gemini's own endpoint, as the OpenAI-style one has no search and takes no Ogg.
func generate(ctx context.Context, endpoint wire.Endpoint, request object) (findings, error) {
	headers := map[string]string{"X-Goog-Api-Key": endpoint.Key}
	maps.Copy(headers, endpoint.Headers)
	endpoint.BaseURL, endpoint.Headers, endpoint.Key = strings.TrimSuffix(endpoint.BaseURL, "/openai"), headers, ""
	return ask(ctx, endpoint, "/models/"+endpoint.Model+":generateContent", request)
}
