package config_test

import (
	"testing"

	"justin/internal/model/providers"
)

func TestResponsesIsAProtocolOfItsOwn(t *testing.T) {
	c := parse(t, `models: {providers: {lab: {baseUrl: "https://lab.test/v1", api: openai-responses}}}`)
	equal(t, c.Providers["lab"].API, providers.Responses)
}

func TestSearchFallsToTheModelsProviderUnlessItIsOff(t *testing.T) {
	for search, want := range map[string]string{"{}": "model", "{provider: gemini}": "model", "{apiKey: key}": "brave", "{enabled: false}": ""} {
		equal(t, parse(t, "tools: {web: {search: "+search+"}}").Web.Search, want)
	}
}
