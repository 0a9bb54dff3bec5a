package providers_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/internal/test/loopback"
	"justin/internal/test/prereq"
)

// startAimock runs npm's @copilotkit/aimock, a fake of the protocols that others wrote, and returns its address.
func startAimock(t *testing.T, fixtures string) string {
	prereq.Programs(t, "llmock")
	file := filepath.Join(t.TempDir(), "fixtures.json")
	if err := os.WriteFile(file, []byte(fixtures), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "llmock", "--port", "0", "--chunk-size", "3", "--fixtures", file)
	server.Env = []string{"PATH=" + os.Getenv("PATH")}
	log, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := address.FindString(lines.Text()); found != "" {
			return found
		}
	}
	t.Fatal("llmock did not start")
	return ""
}

func TestEachProtocolHoldsAToolLoopWithAimock(t *testing.T) {
	url := startAimock(t, `{"fixtures":[
		{"match":{"hasToolResult":true},"response":{"content":"Both are read, 世界.","reasoning":"Private"}},
		{"match":{"userMessage":"Read"},"response":{"toolCalls":[{"name":"tool1","arguments":{"path":"a"}},{"name":"tool2","arguments":{"path":"b"}}]}}]}`)
	for _, api := range []providers.API{providers.OpenAI, providers.Responses, providers.Anthropic, providers.Ollama} {
		t.Run(string(api), func(t *testing.T) {
			m := chain(t, providers.New(providers.Settings{
				Client: loopback.Client(), Lookup: variables(nil),
				Providers: map[string]providers.Provider{"own": {BaseURL: url + "/v1", API: api}},
			}), "own/gpt-6.2-sol")
			request := thread(1)
			request.Messages[0].Text, request.Effort = "Read both", model.EffortMedium
			response := complete(t, m, request)
			var calls []string
			for _, call := range response.Message.Calls {
				calls = append(calls, call.Tool+call.Args)
			}
			same(t, calls, []string{`tool1{"path":"a"}`, `tool2{"path":"b"}`})
			same(t, complete(t, m, after(request, response)).Message.Text, "Both are read, 世界.")
		})
	}
}
