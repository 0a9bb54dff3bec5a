package page

import (
	"justin/internal/chat"
	"justin/internal/chat/accounts"
)

// Provider is a maker of models. The prefix of its keys lets the page keep a key from going to another.
type Provider struct{ Name, Variable, Prefix string }

// Providers are those whose keys the set-up asks for.
var Providers = []Provider{
	{"Anthropic", "ANTHROPIC_API_KEY", "sk-ant-"}, {"OpenAI", "OPENAI_API_KEY", "sk-"}, {"Gemini", "GEMINI_API_KEY", "AIza"},
	{"xAI", "XAI_API_KEY", "xai-"}, {"OpenRouter", "OPENROUTER_API_KEY", "sk-or-"},
}

// Setup is what is connected, and what is still asked for.
type Setup struct {
	KeyTaken bool // just now
	Discord  []accounts.State
	Secrets  []WantedSecret
	Findings []chat.Finding // of the latest checks, redacted
}
