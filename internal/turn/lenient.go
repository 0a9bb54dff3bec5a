package turn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// nameNoise is what models write around a tool's name: a namespace, or their own markup.
var nameNoise = regexp.MustCompile(`^\s*(functions|tools|default_api)[.:]|<\|.*|[\s"'()]`)

// findTool forgives how a name is written, but runs nothing on a guess at a misspelling.
func findTool(tools []Tool, name string) (Tool, error) {
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
	if bare := nameNoise.ReplaceAllString(name, ""); i < 0 {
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
	var wanted struct {
		Properties map[string]struct{ Type string }
	}
	var given map[string]json.RawMessage
	_, _ = json.Unmarshal(schema, &wanted), json.Unmarshal(args, &given) // what does not fit stays empty
	for name, value := range given {
		text := string(value)
		_ = json.Unmarshal(value, &text) // takes off any quotes
		switch wanted.Properties[name].Type {
		case "integer", "number", "boolean":
			text = strings.TrimSuffix(strings.ToLower(text), ".0")
		case "array":
			if text != "" && text != "null" && text[0] != '[' {
				text = "[" + string(value) + "]"
			}
		case "object":
		default:
			continue
		}
		if text = cmp.Or(text, "null"); text != string(value) && json.Valid([]byte(text)) {
			given[name] = json.RawMessage(text)
			args, _ = json.Marshal(given) // each value is valid
		}
	}
	return args
}
