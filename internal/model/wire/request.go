package wire

import (
	"encoding/json"

	"justin/internal/model"
)

// CacheMark is the value of cache_control that has a provider cache a request up to there.
const CacheMark = `{"type":"ephemeral"}`

// SystemMark is the cache mark after piece i of n of the system text, or nil. A
// request may have four marks, and the last is kept for its end.
func SystemMark(i, n int) json.RawMessage {
	if i < 2 || i == n-1 {
		return json.RawMessage(CacheMark)
	}
	return nil
}

// Function is a tool as OpenAI and Ollama describe it.
type Function struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
}

// Functions describes tools as functions.
func Functions(tools []model.Tool) []Function {
	functions := make([]Function, len(tools))
	for i, tool := range tools {
		functions[i] = Function{"function", function(tool)}
	}
	return functions
}
