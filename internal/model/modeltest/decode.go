package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"justin/internal/model"
)

// wireRequest is the union of the protocols' requests.
type wireRequest struct {
	Model        string
	System       parts
	Instructions parts
	Input        []struct {
		Type, Name, Arguments string
		Role                  model.Role
		Content, Output       parts
		ID                    model.CallID `json:"call_id"`
	}
	Tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
		Parameters        json.RawMessage
		Function          struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	Messages []struct {
		Role    model.Role
		Content parts
		Answers model.CallID `json:"tool_call_id"`
		Calls   []struct {
			ID       model.CallID
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
}

type part struct {
	Type, Text, Name string
	ID               model.CallID
	Input            json.RawMessage
	Content          parts
	Answers          model.CallID `json:"tool_use_id"`
	Failed           bool         `json:"is_error"`
	Source           struct {
		Type string `json:"media_type"`
		Data []byte
	}
	Image    imageURL `json:"image_url"`
	FileData string   `json:"file_data"`
	File     struct {
		Data string `json:"file_data"`
	}
}

type imageURL struct{ URL string }

func (u *imageURL) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &u.URL) == nil {
		return nil
	}
	return json.Unmarshal(data, (*struct{ URL string })(u))
}

type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*p = parts{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(p))
}

// messages returns the results among the parts, and then the rest as one message.
func (p parts) messages(role model.Role) []model.Message {
	var all []model.Message
	var texts []string
	rest := model.Message{Role: role}
	for _, part := range p {
		switch part.Type {
		case "text", "input_text":
			texts = append(texts, part.Text)
		case "tool_use":
			rest.Calls = append(rest.Calls, model.Call{ID: part.ID, Tool: part.Name, Args: string(part.Input)})
		case "tool_result":
			result := part.Content.messages(model.Result)[0]
			result.Answers, result.Failed = part.Answers, part.Failed
			all = append(all, result)
		case "image", "document":
			rest.Media = append(rest.Media, model.Media{Type: part.Source.Type, Data: part.Source.Data})
		case "image_url", "file", "input_image", "input_file":
			kind, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL+part.File.Data+part.FileData, "data:"), ";base64,")
			data, _ := base64.StdEncoding.DecodeString(encoded)
			rest.Media = append(rest.Media, model.Media{Type: kind, Data: data})
		}
	}
	if len(all) > 0 && len(all) == len(p) {
		return all
	}
	rest.Text = strings.Join(texts, "\n")
	return append(all, rest)
}

func decode(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Model: wire.Model, Header: r.Header, Body: string(body)}
	for _, part := range append(wire.System, wire.Instructions...) {
		request.System = append(request.System, part.Text)
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, model.Tool{
			Name:        cmp.Or(tool.Name, tool.Function.Name),
			Description: cmp.Or(tool.Description, tool.Function.Description),
			Schema:      slices.Concat(tool.Schema, tool.Parameters, tool.Function.Parameters),
		})
	}
	for _, sent := range wire.Messages {
		messages := sent.Content.messages(sent.Role)
		first := &messages[0]
		if sent.Role == "system" {
			request.System = append(request.System, first.Text)
			continue
		}
		first.Answers = cmp.Or(first.Answers, sent.Answers)
		for _, call := range sent.Calls {
			first.Calls = append(first.Calls, model.Call{ID: call.ID, Tool: call.Function.Name, Args: call.Function.Arguments})
		}
		request.Messages = append(request.Messages, messages...)
	}
	for _, item := range wire.Input {
		switch last := len(request.Messages) - 1; item.Type {
		case "message":
			request.Messages = append(request.Messages, item.Content.messages(item.Role)...)
		case "function_call_output":
			result := item.Output.messages(model.Result)[0]
			result.Answers = item.ID
			request.Messages = append(request.Messages, result)
		case "function_call":
			if last < 0 || request.Messages[last].Role != model.Assistant {
				request.Messages, last = append(request.Messages, model.Message{Role: model.Assistant}), last+1
			}
			request.Messages[last].Calls = append(request.Messages[last].Calls, model.Call{ID: item.ID, Tool: item.Name, Args: item.Arguments})
		}
	}
	return request, nil
}
