package providers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime/multipart"
	"net/http"
	"path"
	"strings"
	"time"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// maxAudio fits Gemini's 20 MB request once encoded, and is about an hour of a voice note.
const maxAudio = 14 << 20

// Transcriber returns what gives the words in a recording, whose file name tells
// its format, and what they cost. It is nil if no provider that is set up can.
func (c *Catalog) Transcriber() func(ctx context.Context, name string, audio []byte) (string, model.Usage, error) {
	for _, name := range []string{"openai", "google"} {
		if p, ok := c.withKey(name); ok {
			return func(ctx context.Context, name string, audio []byte) (string, model.Usage, error) {
				return c.transcribe(ctx, p, name, audio)
			}
		}
	}
	return nil
}

func (c *Catalog) transcribe(ctx context.Context, p provider, name string, audio []byte) (text string, used model.Usage, err error) {
	if len(audio) > maxAudio {
		return "", used, fmt.Errorf("the recording is over %d MB: send it in parts", maxAudio>>20)
	}
	format := cmp.Or(strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")), "ogg")
	if format == "oga" || format == "opus" {
		format = "ogg"
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	id, transcribe := p.defaultModel, askGemini
	if p.name == "openai" {
		id, transcribe = "gpt-transcribe", askOpenAI
	}
	if text, used, err = transcribe(ctx, c.endpoint(p, id), format, audio); err != nil {
		err = c.build(p, id).Explain(err)
	}
	return strings.TrimSpace(text), p.bill(id, used), err
}

// perMinute is the price of gpt-transcribe, which is billed by time, in US dollars.
const perMinute = 0.0045

func askOpenAI(ctx context.Context, endpoint wire.Endpoint, format string, audio []byte) (string, model.Usage, error) {
	var body bytes.Buffer // writes to which cannot fail
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", endpoint.Model)
	file, _ := form.CreateFormFile("file", "audio."+format)
	_, _ = file.Write(audio)
	_ = form.Close()
	endpoint.ProtocolHeaders = http.Header{"Content-Type": {form.FormDataContentType()}}
	var response struct {
		Text  string
		Usage struct {
			Seconds float64
			Input   int `json:"input_tokens"` // from a gateway that uses another model
			Output  int `json:"output_tokens"`
		}
	}
	err := endpoint.Fetch(ctx, http.MethodPost, "/audio/transcriptions", body.Bytes(), &response)
	u := response.Usage
	return response.Text, model.Usage{Input: u.Input, Output: u.Output, Cost: u.Seconds / 60 * perMinute, Priced: u.Seconds > 0}, err
}

func askGemini(ctx context.Context, endpoint wire.Endpoint, format string, audio []byte) (string, model.Usage, error) {
	heard, err := generate(ctx, endpoint, object{"contents": []object{{"parts": []object{
		{"text": "Transcribe this recording word for word. Reply with the transcript only."},
		{"inline_data": object{"mime_type": "audio/" + format, "data": audio}},
	}}}})
	return heard.text, heard.used, err
}
