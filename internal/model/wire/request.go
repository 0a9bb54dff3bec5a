package wire

import (
	"encoding/base64"
	"encoding/json"

	"justin/internal/model"
)

// CacheMark is the value of cache_control that has a provider cache a request up to there, or nil.
func CacheMark(life model.CacheLife) json.RawMessage {
	switch life {
	case model.CacheNone:
		return nil
	case model.CacheHour:
		return json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	default:
		return json.RawMessage(`{"type":"ephemeral"}`)
	}
}

// SystemMark is the cache mark after piece i of the system text, or nil. A
// request may have four marks, and the last is kept for its end.
func SystemMark(r model.Request, i int) json.RawMessage {
	if i < 2 || i == len(r.System)-1 {
		return CacheMark(r.Cache)
	}
	return nil
}

// DataURL is media in an address. It is encoded only as the request is, which saves two copies of the file.
type DataURL model.Media

// MarshalText implements [encoding.TextMarshaler].
func (d *DataURL) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode([]byte("data:"+d.Type+";base64,"), d.Data), nil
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
