package mcp

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/workspaces"
)

func workspace(t *testing.T) *workspaces.Workspace {
	pa := must(must(workspaces.Open(t.TempDir(), strings.Clone)).Workspace("pa", ""))
	if err := os.MkdirAll(pa.Dir(), 0o700); err != nil {
		t.Fatal(err)
	}
	return pa
}

func TestStructuredContentComesOnce(t *testing.T) {
	for text, want := range map[string]string{"Found one.": "Found one.\n{\"id\":7}", `{ "id": 7 }`: `{ "id": 7 }`} {
		answer := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: map[string]any{"id": 7.0}}
		if got := must(newResult(answer, nil)); got.Text != want {
			t.Errorf("got %q, want %q", got.Text, want)
		}
	}
}

func TestFilesInAResultAreSaved(t *testing.T) {
	into := workspace(t)
	got := must(newResult(&sdk.CallToolResult{Content: []sdk.Content{
		&sdk.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "drive://docs/7", MIMEType: "application/pdf", Blob: []byte("%PDF-")}},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///../../Q1 plan.xlsx", Blob: []byte("PK")}},
	}}, into))
	for name, want := range map[string]string{"files/image.png": "\x89PNG\r\n\x1a\n", "files/7.pdf": "%PDF-", "files/Q1_plan.xlsx": "PK"} {
		if data, err := os.ReadFile(into.Dir() + "/" + name); string(data) != want || !strings.Contains(got.Text, name) || len(got.Media) != 2 {
			t.Errorf("%s: %q, %v, from %q", name, data, err, got.Text)
		}
	}
}

func TestLogLinesAreDropped(t *testing.T) {
	message := `{"result":{"text":"` + strings.Repeat("x", 9000) + `"},"id":1,"jsonrpc":"2.0"}` + "\n"
	output := "Starting\n{\"level\":\"info\"}\n{ not: json }\n" + message
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := must(io.ReadAll(&messagesOnly{life: ended, lines: bufio.NewScanner(strings.NewReader(output))})); string(got) != message {
		t.Errorf("got %.80q", got)
	}
}

func TestInstructionsAreOfferedOnce(t *testing.T) {
	for _, description := range []string{"Short.", strings.Repeat("Long. ", 2000)} {
		server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, &sdk.ServerOptions{Instructions: "Search first."})
		addTool(server, "a", description, echo)
		addTool(server, "b", description, echo)
		site := httptest.NewServer(handlerFor(server))
		t.Cleanup(site.Close)
		times := 0
		for _, tool := range ready(t, newPool(t, t.TempDir(), map[string]Server{"web": {URL: site.URL}}), "web").Offered() {
			times += strings.Count(tool.Description, "Search first.")
		}
		if times != 1 {
			t.Errorf("offered %d times", times)
		}
	}
}

func TestAListThatKeepsChangingIsAskedForOnlyByTurns(t *testing.T) {
	server := fakeServer()
	var lists atomic.Int64
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if list, ok := request.(*sdk.ListToolsRequest); ok && (list.Params == nil || list.Params.Cursor == "") {
				defer addTool(server, "z"+strings.Repeat("z", int(lists.Add(1))), "", echo)
			}
			return next(ctx, method, request)
		}
	})
	site := httptest.NewServer(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	pool := newPool(t, t.TempDir(), map[string]Server{"web": {URL: site.URL, SSE: true}})
	turns := int64(1)
	for ; len(ready(t, pool, "web")) < 7; turns++ {
		time.Sleep(100 * time.Millisecond)
	}
	if lists.Load() > turns+1 {
		t.Errorf("%d lists for %d turns", lists.Load(), turns)
	}
}
