package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"justin/internal/lazy"
	"justin/internal/model"
)

// callMarkup is how model families open a tool call, which their server should have parsed.
var callMarkup = lazy.Regexp(`<(\w+:)?(tool_calls?|function_calls)>\s*([{<\[]|\w+\s*<arg_key>)|<function=\w|<invoke name=|\[TOOL_CALLS\]|` +
	`<[|｜](tool.call|python_tag|DSML)|<\|channel\|>commentary to=`)

// callInText reports whether text, outside its code, is an attempt to call a tool.
func callInText(text string, tools []model.Tool) bool {
	var bare struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") && json.Unmarshal([]byte(text), &bare) == nil && len(bare.Arguments)+len(bare.Parameters) > 0 {
		return slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == bare.Name })
	}
	for i, span := range strings.Split(text, "`") {
		if i%2 == 0 && len(tools) > 0 && strings.ContainsAny(span, "<[") && callMarkup().MatchString(span) {
			return true
		}
	}
	return false
}
