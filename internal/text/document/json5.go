package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/titanous/json5"
)

const maxNesting = 40

// numberedKey lets a map remember the order in which its keys were decoded.
type numberedKey struct {
	name   string
	serial int64
}

var keysDecoded atomic.Int64

func (k *numberedKey) UnmarshalText(name []byte) error {
	*k = numberedKey{string(name), keysDecoded.Add(1)}
	return nil
}

// ReadJSON5 reads a file. Its nulls are left out.
func ReadJSON5(file string) (*Node, error) {
	source, err := ReadText(file)
	if err != nil {
		return nil, err
	}
	n, err := ParseJSON5(source)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		line := 1 + strings.Count(source[:min(int(syntax.Offset), len(source))], "\n")
		return nil, fmt.Errorf("%s:%d: not valid JSON5 (%w); correct it and import again", file, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return n, nil
}

// ParseJSON5 is [ReadJSON5] for text.
func ParseJSON5(source string) (*Node, error) {
	var raw json5.RawMessage
	if err := json5.Unmarshal([]byte(source+"\n"), &raw); err != nil {
		return nil, err
	}
	return decode(raw, 0)
}

func decode(raw []byte, depth int) (n *Node, err error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("nested more than %d deep", maxNesting)
	}
	// member returns nothing for a null, and after an error.
	member := func(raw []byte) (value *Node) {
		if err == nil {
			value, err = decode(raw, depth+1)
		}
		return value
	}
	switch raw = bytes.TrimSpace(raw); {
	case len(raw) == 0 || string(raw) == "null":
	case raw[0] == '{':
		var members map[numberedKey]json5.RawMessage
		n, err = Mapping(), json5.Unmarshal(raw, &members)
		seen := map[string]bool{}
		for _, key := range slices.SortedFunc(maps.Keys(members), func(a, b numberedKey) int { return cmp.Compare(a.serial, b.serial) }) {
			if value := member(members[key]); seen[key.name] {
				n.Set(key.name, value) // this searches, so it is kept for repeated keys
			} else if value != nil {
				n.Append(String(key.name), value)
			}
			seen[key.name] = true
		}
	case raw[0] == '[':
		var items []json5.RawMessage
		n, err = List[string](), json5.Unmarshal(raw, &items)
		for _, item := range items {
			if value := member(item); value != nil {
				n.Append(value)
			}
		}
	case raw[0] == '"' || raw[0] == '\'':
		n = String("")
		err = json5.Unmarshal(raw, &n.Value)
	default:
		n = Literal(string(raw))
	}
	return n, err
}
