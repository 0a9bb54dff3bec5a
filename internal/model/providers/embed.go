package providers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"justin/internal/model"
)

// Embeddings returns the embedding model of the provider of a model, or of the default
// one. It is empty if the provider has none, or is reached at another address.
func (c *Catalog) Embeddings(ref model.Ref) model.Ref {
	if p, ok := c.hosted(ref); ok && p.embeddingModel != "" {
		return p.ref(p.embeddingModel)
	}
	return ""
}

// Embed returns a vector for each of up to 100 texts, and what they cost.
func (c *Catalog) Embed(ctx context.Context, ref model.Ref, texts []string) (vectors [][]float32, _ []model.Usage, _ error) {
	name, id, _ := strings.Cut(string(ref), "/")
	p, err := c.provider(name)
	if err != nil {
		return nil, nil, err
	}
	request, route := object{"model": id, "input": texts}, map[API]string{Ollama: "/v1", Anthropic: "/v1"}[p.API]+"/embeddings"
	if matches(`(text-embedding-3|gemini-embedding)-`, id) { // which can shorten their vectors
		request["dimensions"] = 256
	}
	var response struct {
		Data  []struct{ Embedding []float32 }
		Usage object
	}
	if err := c.endpoint(p, id).Fetch(ctx, http.MethodPost, route, request, &response); err != nil {
		return nil, nil, err
	}
	tokens, _ := response.Usage["prompt_tokens"].(float64) // Gemini gives no count
	used := p.bill(id, model.Usage{Input: cmp.Or(int(tokens), len(strings.Join(texts, ""))/3)})
	for _, item := range response.Data {
		vectors = append(vectors, item.Embedding)
	}
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 }) {
		err = fmt.Errorf("%s did not give a vector for each text", ref)
	}
	return vectors, []model.Usage{used}, err
}
