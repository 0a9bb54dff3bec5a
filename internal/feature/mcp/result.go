package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/tools"
	"justin/internal/turn"
)

const (
	maxText  = 50_000
	maxMedia = 8
)

// newResult makes a tool's answer fit for a model. The error is one that the tool itself reported.
func newResult(answer *sdk.CallToolResult) (result turn.Result, err error) {
	var parts []string
	attach := func(name, kind string, data []byte) {
		if len(result.Media) < maxMedia {
			if media, err := tools.Media(name, data); err == nil {
				result.Media = append(result.Media, media)
				return
			}
		}
		parts = append(parts, fmt.Sprintf("[%s left out: %d bytes of %s]", name, len(data), kind))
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
			case strings.HasPrefix(resource.MIMEType, "text/"), len(resource.Blob) == 0:
				parts = append(parts, resource.Text+string(resource.Blob))
			default:
				attach(resource.URI, resource.MIMEType, resource.Blob)
			}
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		data, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(data))
	}
	text := strings.Join(parts, "\n")
	if len(text) > maxText {
		text = fmt.Sprintf("%s\n[%d more bytes cut; ask for less at a time]", text[:maxText], len(text)-maxText)
	}
	result.Text = strings.ToValidUTF8(text, "\uFFFD")
	if answer.IsError {
		err = errors.New(result.Text)
	}
	return result, err
}
