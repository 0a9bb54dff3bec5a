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

var quotedNumber = regexp.MustCompile(`"(-?[0-9.]+)"`)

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
		Properties map[string]struct {
			Type  string
			Items struct{ Type string }
		}
	}
	var given map[string]json.RawMessage
	_, _ = json.Unmarshal(schema, &wanted), json.Unmarshal(args, &given) // what does not fit stays empty
	for name, value := range given {
		text := string(value)
		_ = json.Unmarshal(value, &text) // takes off any quotes
		switch property := wanted.Properties[name]; property.Type {
		case "string":
			if strings.Trim(string(value), "-.0123456789") != "" {
				continue
			}
			text = `"` + text + `"`
		case "integer", "number", "boolean":
			text = strings.TrimSuffix(strings.ToLower(text), ".0")
		case "array":
			if text != "" && text != "null" && text[0] != '[' {
				text = "[" + string(value) + "]"
			}
			if property.Items.Type == "integer" || property.Items.Type == "number" {
				text = quotedNumber.ReplaceAllString(text, "$1")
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
