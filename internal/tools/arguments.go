package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"justin/internal/turn"
)

// Decode reads a call's arguments. A misnamed or missing one is refused, since
// taking it for empty could wipe a file.
func Decode[A any](call turn.Call) (args A, err error) {
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.DisallowUnknownFields()
	var given map[string]json.RawMessage
	if err = decoder.Decode(&args); err == nil {
		err = json.Unmarshal(call.Args, &given)
	}
	schema := schemaFor[A]()
	if err != nil {
		return args, fmt.Errorf("the arguments must fit %s: %w", schema.encoded, err)
	}
	for _, name := range schema.required {
		if value := given[name]; value == nil || string(value) == "null" {
			return args, fmt.Errorf("%s is required", name)
		}
	}
	return args, nil
}

type schema struct {
	encoded  json.RawMessage
	required []string
}

// schemas caches the schema of each [schemaKey], as tools are made anew for every turn.
var schemas sync.Map

type schemaKey struct {
	args   reflect.Type
	hidden string
}

// schemaFor describes a struct of arguments, without the keywords that some providers
// refuse, and without the optional arguments that are hidden.
func schemaFor[A any](hidden ...string) schema {
	args := reflect.TypeFor[A]()
	key := schemaKey{args, strings.Join(hidden, " ")}
	if known, ok := schemas.Load(key); ok {
		return known.(schema)
	}
	object, err := jsonschema.For[A](nil)
	if err != nil {
		panic(err) // a mistake in the struct, which any test of the tool meets
	}
	object.AdditionalProperties = nil
	if object.Properties == nil {
		object.Properties = map[string]*jsonschema.Schema{}
	}
	for i, name := range object.PropertyOrder {
		property := object.Properties[name]
		if len(property.Types) > 0 { // null, and the real type
			property.Type, property.Types = property.Types[1], nil
		}
		for choice := range strings.FieldsSeq(args.Field(i).Tag.Get("enum")) {
			property.Enum = append(property.Enum, choice)
		}
	}
	for _, name := range hidden {
		delete(object.Properties, name)
	}
	encoded, _ := json.Marshal(object) // For returns only valid schemas
	schemas.Store(key, schema{encoded, object.Required})
	return schema{encoded, object.Required}
}
