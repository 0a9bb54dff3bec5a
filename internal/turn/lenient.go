package turn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"justin/internal/lazy"
)

// nameNoise is what models write around a tool's name: a namespace, or their own markup.
var nameNoise = lazy.Regexp(`^\s*(functions|tools|default_api)[.:]|<\|.*|[\s"'()]`)

// findTool forgives how a name is written, but runs nothing on a guess at a misspelling.
func findTool(tools []Tool, name string) (Tool, error) {
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		bare := nameNoise().ReplaceAllString(name, "")
		i = slices.IndexFunc(tools, func(tool Tool) bool { return strings.EqualFold(tool.Name, bare) })
	}
	if i < 0 {
		return Tool{}, fmt.Errorf("you have no tool named %q", name)
	}
	return tools[i], nil
}

// coerceArgs gives arguments the types that a schema asks for, where only one
// thing can be meant. All else is left for the tool to refuse.
func coerceArgs(args, schema json.RawMessage) json.RawMessage {
	var wanted valueType
	_ = json.Unmarshal(schema, &wanted) // what does not fit stays empty, and is left alone
	return wanted.coerceFields(args)
}

// valueType is the part of a JSON schema that coercion follows.
type valueType struct {
	Type       string
	Properties map[string]valueType
	Items      *valueType
}

func (t valueType) coerce(value json.RawMessage) json.RawMessage {
	text := string(value)
	_ = json.Unmarshal(value, &text) // takes off any quotes
	switch t.Type {
	case "string":
		if strings.Trim(string(value), "-.0123456789") != "" {
			return value
		}
		text = `"` + text + `"`
	case "integer", "number", "boolean":
		text = strings.TrimSuffix(strings.ToLower(text), ".0")
	case "array":
		if text != "" && text != "null" && text[0] != '[' {
			text = "[" + string(value) + "]"
		}
		text = string(t.coerceItems([]byte(text)))
	case "object":
		text = string(t.coerceFields([]byte(text)))
	default:
		return value
	}
	if !json.Valid([]byte(text)) {
		return value
	}
	return json.RawMessage(text)
}

// coerceFields keeps an object's bytes unless it has to change a field.
func (t valueType) coerceFields(object json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // anything else has none
	for name, value := range fields {
		wanted := t.Properties[name]
		if fields[name] = wanted.coerce(value); string(value) == `""` && wanted.Type != "" && wanted.Type != "string" {
			fields[name] = json.RawMessage("null") // the model means to leave it out
		}
		if !slices.Equal(fields[name], value) {
			object, _ = json.Marshal(fields) // each value is valid
		}
	}
	return object
}

func (t valueType) coerceItems(array json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(array, &items) != nil || t.Items == nil {
		return array
	}
	changed := false
	for i, item := range items {
		items[i] = t.Items.coerce(item)
		changed = changed || !slices.Equal(items[i], item)
	}
	if changed {
		array, _ = json.Marshal(items) // each item is valid
	}
	return array
}
