package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/workspaces"
)

const (
	maxText  = 50_000
	maxMedia = 8
)

// newResult makes a tool's answer fit for a model. The error is one that the tool itself reported.
func newResult(answer *sdk.CallToolResult, into *workspaces.Workspace) (result turn.Result, err error) {
	var parts []string
	attach := func(name, kind string, data []byte) {
		name = strings.TrimSuffix(name, path.Ext(name)) + cmp.Or(path.Ext(name), "."+path.Base(kind))
		saved, err := into.SaveAttachment(name, bytes.NewReader(data))
		if err != nil {
			saved = "not saved: " + err.Error()
		}
		parts = append(parts, fmt.Sprintf("[A file, to read or attach: %s]", saved))
		if media, err := tools.Media(name, data); err == nil && len(result.Media) < maxMedia {
			result.Media = append(result.Media, media)
		}
	}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ImageContent:
			attach("image", content.MIMEType, content.Data)
		case *sdk.AudioContent:
			attach("audio", content.MIMEType, content.Data)
		case *sdk.ResourceLink:
			parts = append(parts, content.Name+": "+content.URI)
		case *sdk.EmbeddedResource:
			switch resource := content.Resource; {
			case resource == nil:
			case len(resource.Blob) == 0:
				parts = append(parts, resource.Text)
			default:
				attach(resource.URI, resource.MIMEType, resource.Blob)
			}
		}
	}
	repeats := func(part string) bool { // as the protocol asks of servers
		var value any
		return json.Unmarshal([]byte(part), &value) == nil && reflect.DeepEqual(value, answer.StructuredContent)
	}
	if answer.StructuredContent != nil && !slices.ContainsFunc(parts, repeats) {
		data, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(data))
	}
	result.Text = clip.Middle(strings.Join(parts, "\n"), maxText)
	if answer.IsError {
		err = errors.New(result.Text)
	}
	return result, err
}
