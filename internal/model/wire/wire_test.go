package wire

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/model"
)

func TestInlineReasoningIsHiddenHoweverTheStreamIsCut(t *testing.T) {
	for written, want := range map[string]string{
		"<think>private</think>\n\nHello":        "Hello",
		"One <thinking>private</thinking>two":    "One two",
		"<thought>private, and never closed":     "",
		"Done.\n<think>private, and never clos":  "Done.\n",
		"Write `<think>a</think>` for that":      "Write `<think>a</think>` for that",
		"```xml\n<think>a\n</think>\n```":        "```xml\n<think>a\n</think>\n```",
		"The <think> tag is used by some models": "The <think> tag is used by some models",
		"1 < 2, <b>bold</b> and <thi":            "1 < 2, <b>bold</b> and <thi",
		"opened by the template\n</think>\n\nHi": "Hi",
	} {
		for size := 1; size <= len(written); size++ {
			answer := Answer{onText: func(text string) {
				if strings.Contains(text, "priv") {
					t.Errorf("showed %q", text)
				}
			}}
			for piece := range slices.Chunk([]byte(written), size) {
				answer.AddText(string(piece))
			}
			if got := answer.message("").Text; got != want {
				t.Fatalf("%q in pieces of %d gave %q", written, size, got)
			}
		}
	}
}

func TestSchemasAreAdaptedToTheSubset(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string","format":"uri","default":"a"}`:                  `{"type":"string"}`,
		`{"type":["integer","null"],"enum":[1,2]}`:                        `{"description":"One of [1 2].","nullable":true,"type":"integer"}`,
		`{"anyOf":[{"const":"a"},{"type":"null"}]}`:                       `{"enum":["a"],"nullable":true,"type":"string"}`,
		`{"oneOf":[{"type":"string"},{"type":"array"}]}`:                  `{"anyOf":[{"type":"string"},{"items":{"type":"string"},"type":"array"}]}`,
		`{"allOf":[{"properties":{"a":true}},{"required":["a","gone"]}]}`: `{"properties":{"a":{"type":"string"}},"required":["a"],"type":"object"}`,
		`{"$ref":"#/$defs/node"}`:                                         `{"properties":{"next":{"description":"Nested, with the same fields as its parent.","type":"object"}},"type":"object"}`,
	} {
		got, err := adaptSchema([]byte(`{"type":"object","additionalProperties":false,"properties":{"p":`+property+`},
			"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}}}`), true)
		if want = `{"properties":{"p":` + want + `},"type":"object"}`; string(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", property, got, err, want)
		}
	}
}

func TestOtherProvidersGetSchemasAsWrittenButForTheTop(t *testing.T) {
	const rich = `{"type":"object","properties":{"z":{"$ref":"#"},"a":{"format":"uri"}}}`
	for schema, want := range map[string]string{
		rich: rich,
		``:   `{"properties":{},"type":"object"}`,
		`{"oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`: `{"properties":{"a":{"type":"string"},"b":{"type":"string"}},"type":"object"}`,
	} {
		if got, err := adaptSchema([]byte(schema), false); string(got) != want {
			t.Errorf("%s gave %s, %v", schema, got, err)
		}
	}
}

func TestOnlyTheToolThatCannotBeAdaptedIsLeftOut(t *testing.T) {
	doubling := []byte(`{"$ref":"#/0"`)
	for i := range 40 {
		doubling = fmt.Appendf(doubling, `,"%d":{"properties":{"a":{"$ref":"#/%[2]d"},"b":{"$ref":"#/%[2]d"}}}`, i, i+1)
	}
	tools := (&Caller{SubsetSchemas: true}).adaptTools([]model.Tool{{Name: "huge", Schema: append(doubling, '}')}, {Name: "fine"}, {Name: "broken", Schema: []byte("{")}})
	if len(tools) != 1 || tools[0].Name != "fine" {
		t.Errorf("got %d tools", len(tools))
	}
}
