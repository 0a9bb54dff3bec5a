package providers

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// generate uses Gemini's own endpoint, as the OpenAI-style one has no search and takes no Ogg.
func generate(ctx context.Context, endpoint wire.Endpoint, request object) (found findings, _ error) {
	headers := map[string]string{"X-Goog-Api-Key": endpoint.Key}
	maps.Copy(headers, endpoint.Headers)
	endpoint.BaseURL, endpoint.Headers, endpoint.Key = strings.TrimSuffix(endpoint.BaseURL, "/openai"), headers, ""
	var response struct {
		Candidates []struct {
			Content           struct{ Parts []struct{ Text string } }
			GroundingMetadata struct {
				WebSearchQueries []string
				GroundingChunks  []struct{ Web struct{ Title, URI string } }
			}
		}
		UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	if err := endpoint.Fetch(ctx, http.MethodPost, "/models/"+endpoint.Model+":generateContent", request, &response); err != nil {
		return found, err
	}
	counts := response.UsageMetadata
	found.used = model.Usage{Input: counts.PromptTokenCount, Output: counts.CandidatesTokenCount + counts.ThoughtsTokenCount}
	if len(response.Candidates) == 0 {
		return found, wire.Declined()
	}
	answer := response.Candidates[0]
	for _, part := range answer.Content.Parts {
		found.text += part.Text
	}
	for _, chunk := range answer.GroundingMetadata.GroundingChunks {
		found.sources = append(found.sources, source{chunk.Web.Title, chunk.Web.URI})
	}
	found.searches = len(answer.GroundingMetadata.WebSearchQueries)
	return found, nil
}
