package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"justin/internal/model"
)

// adaptTools returns the tools with schemas that the model will accept.
func (c *Caller) adaptTools(tools []model.Tool) []model.Tool {
	usable := make([]model.Tool, 0, len(tools))
	for _, tool := range tools {
		key := digestOf(tool.Schema)
		adapted, known := c.schemas.get(key)
		if !known {
			var err error
			if adapted, err = adaptSchema(tool.Schema, c.SubsetSchemas); err != nil {
				slog.Warn("a tool is left out, as the model would refuse its schema", "tool", tool.Name, "why", err)
			}
			c.schemas.put(key, adapted)
		}
		tool.Schema = adapted
		if adapted != nil {
			usable = append(usable, tool)
		}
	}
	return usable
}

type schema = map[string]any

func adaptSchema(raw json.RawMessage, subset bool) (json.RawMessage, error) {
	var root schema
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &root); err != nil {
			return nil, err
		}
	}
	// No provider takes a union or a reference at the top.
	simple := root["type"] == "object" && root["properties"] != nil &&
		!slices.ContainsFunc([]string{"anyOf", "oneOf", "allOf", "not", "enum", "$ref"}, func(key string) bool { return root[key] != nil })
	if simple && !subset {
		return raw, nil
	}
	s := simplifier{root: root}
	top := s.complete(root, nil)
	if s.visited > maxSchemaNodes {
		return nil, errors.New("its references expand without bound")
	}
	for _, choice := range list(top["anyOf"]) {
		merge(top, schema{"properties": choice.(schema)["properties"]})
	}
	delete(top, "anyOf")
	merge(top, schema{"properties": schema{}})
	top["type"] = "object"
	return json.Marshal(top)
}

const maxSchemaNodes = 5000

// simplifier rewrites a schema in the subset that every provider accepts. The
// result allows at least what the original did; the tool checks the rest.
type simplifier struct {
	root    schema
	visited int
}

func (s *simplifier) simplify(value any, within []string) schema {
	in, _ := value.(schema)
	out := schema{}
	if s.visited++; s.visited > maxSchemaNodes {
		return out
	}
	for _, key := range []string{"description", "minimum", "maximum", "minItems", "maxItems", "required", "nullable"} {
		if in[key] != nil {
			out[key] = in[key]
		}
	}
	if properties, ok := in["properties"].(schema); ok {
		simpler := schema{}
		for name, property := range properties {
			simpler[name] = s.complete(property, within)
		}
		out["properties"] = simpler
	}
	if in["items"] != nil {
		out["items"] = s.complete(in["items"], within)
	}
	setType(out, in)
	if ref, ok := in["$ref"].(string); ok {
		if slices.Contains(within, ref) {
			merge(out, schema{"type": "object", "description": "Nested, with the same fields as its parent."})
		} else {
			merge(out, s.simplify(s.resolve(ref), append(slices.Clip(within), ref)))
		}
	}
	for _, part := range list(in["allOf"]) {
		merge(out, s.simplify(part, within))
	}
	var choices []any
	for _, choice := range slices.Concat(list(in["anyOf"]), list(in["oneOf"])) {
		if c, _ := choice.(schema); c["type"] == "null" {
			out["nullable"] = true
		} else {
			choices = append(choices, s.complete(choice, within))
		}
	}
	switch {
	case len(choices) == 1:
		merge(out, choices[0].(schema))
	case len(choices) > 1 && out["properties"] == nil:
		return schema{"anyOf": choices} // Gemini allows nothing beside a union
	default:
		for _, choice := range choices {
			merge(out, schema{"properties": choice.(schema)["properties"]})
		}
	}
	return out
}

// complete simplifies a schema and adds what Gemini insists on.
func (s *simplifier) complete(value any, within []string) schema {
	out := s.simplify(value, within)
	properties, _ := out["properties"].(schema)
	switch {
	case out["anyOf"] != nil:
		return schema{"anyOf": out["anyOf"]}
	case properties != nil:
		out["type"] = "object"
	case out["type"] == "array":
		merge(out, schema{"items": schema{"type": "string"}})
	case out["type"] == nil:
		out["type"] = "string"
	}
	required := slices.DeleteFunc(slices.Clone(list(out["required"])), func(name any) bool { return properties[fmt.Sprint(name)] == nil })
	out["required"] = required
	if len(required) == 0 {
		delete(out, "required")
	}
	return out
}

func (s *simplifier) resolve(ref string) any {
	var at any = s.root
	for _, name := range strings.Split(ref, "/")[1:] {
		parent, _ := at.(schema)
		at = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(name)]
	}
	return at
}

// setType keeps one type, and choices only among strings.
func setType(out, in schema) {
	for _, kind := range append(slices.Clone(list(in["type"])), in["type"]) {
		if name, ok := kind.(string); name == "null" {
			out["nullable"] = true
		} else if ok {
			merge(out, schema{"type": name})
		}
	}
	values := list(in["enum"])
	if in["const"] != nil {
		values = []any{in["const"]}
	}
	if len(values) > 0 && !slices.ContainsFunc(values, func(v any) bool { _, ok := v.(string); return !ok }) {
		out["type"], out["enum"] = "string", values
	} else if len(values) > 0 {
		described, _ := out["description"].(string)
		out["description"] = strings.TrimSpace(fmt.Sprintf("%s One of %v.", described, values))
	}
}

// merge adds to a schema what it lacks.
func merge(into, from schema) {
	for key, value := range from {
		more, isSchema := value.(schema)
		switch have, _ := into[key].(schema); {
		case value == nil:
		case into[key] == nil:
			into[key] = value
		case key == "properties" && isSchema:
			both := maps.Clone(more)
			maps.Copy(both, have)
			into[key] = both
		case key == "required":
			for _, name := range list(value) {
				if name, ok := name.(string); ok && !slices.Contains(list(into[key]), any(name)) {
					into[key] = append(slices.Clip(list(into[key])), name)
				}
			}
		}
	}
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}
