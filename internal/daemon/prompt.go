package daemon

import (
	"context"
	"encoding/json"
	"slices"

	"justin/internal/journal"
)

// PromptQuery takes a mindset's name.
var PromptQuery = Query[string, PromptReport]{"prompt", (*App).reportPrompt}

// PromptReport is what a model is sent before any conversation.
type PromptReport struct {
	Mindset journal.MindsetID `json:"mindset"`
	Tools   []PromptTool      `json:"tools,omitempty"`
	// System has the parts that a provider's cache is marked after.
	System   []string     `json:"system,omitempty"`
	Sizes    []PromptSize `json:"sizes"`
	Bytes    int          `json:"bytes"`
	Problems []string     `json:"problems,omitempty"`
}

// PromptTool is a tool as the model sees it.
type PromptTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// PromptSize is the size of one tool or section.
type PromptSize struct {
	Kind  string `json:"kind"` // "tool" or "system"
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

func (a *App) reportPrompt(ctx context.Context, name string) (PromptReport, error) {
	m, err := a.namedMindset(name)
	if err != nil {
		return PromptReport{}, err
	}
	briefing, err := a.Brief(ctx, journal.Turn{Conversation: journal.Conversation{Mindset: m.ID}, Cause: journal.Message, Person: journal.Owner})
	if err != nil {
		return PromptReport{}, err
	}
	r := PromptReport{Mindset: m.ID, Problems: briefing.Prompt.Problems}
	for _, tool := range briefing.Tools {
		size := len(tool.Name) + len(tool.Description) + len(tool.Schema)
		r.Tools = append(r.Tools, PromptTool{tool.Name, tool.Description, tool.Schema})
		r.Sizes = append(r.Sizes, PromptSize{"tool", tool.Name, size})
		r.Bytes += size
	}
	for _, section := range slices.Concat(briefing.Prompt.Steady, briefing.Prompt.Memory) {
		r.Sizes = append(r.Sizes, PromptSize{"system", section.Name, len(a.Secrets.Redact(section.Text))})
	}
	for _, part := range briefing.Prompt.System() {
		part = a.Secrets.Redact(part)
		r.System = append(r.System, part)
		r.Bytes += len(part)
	}
	return r, nil
}
