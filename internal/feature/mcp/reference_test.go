package mcp

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"justin/internal/turn"
)

// reference starts one of the protocol's reference servers from npm, if it is on PATH.
func reference(t *testing.T, name string, config Server) Toolset {
	t.Helper()
	config.Command = "mcp-server-" + name
	if _, err := exec.LookPath(config.Command); err != nil {
		t.Skip(err)
	}
	return ready(t, newPool(t, t.TempDir(), map[string]Server{name: config}), name)
}

func wantText(t *testing.T, result turn.Result, text string) {
	t.Helper()
	if !strings.Contains(result.Text, text) {
		t.Errorf("want %q, got %+v", text, result)
	}
}

func TestEverythingServer(t *testing.T) {
	set := reference(t, "everything", Server{})
	wantText(t, must(call(t, set, "everything__get-sum", `{"a":40,"b":2}`)), "42")
	wantText(t, must(call(t, set, "everything__get-resource-links", `{"count":1}`)), "://")
	wantText(t, must(call(t, set, "everything__get-resource-reference", `{"resourceType":"Blob"}`)), "files/1.")
	if got := must(call(t, set, "everything__get-tiny-image", "")); len(got.Media) != 1 || !strings.HasPrefix(string(got.Media[0].Data), "\x89PNG") {
		t.Errorf("got %+v", got)
	}
}

func TestFilesystemServer(t *testing.T) {
	dir := t.TempDir()
	set := reference(t, "filesystem", Server{Args: []string{dir}})
	must(call(t, set, "filesystem__write_file", fmt.Sprintf(`{"path":"%s/note","content":"héllo%s"}`, dir, strings.Repeat("x", 2*maxText))))
	got := must(call(t, set, "filesystem__read_text_file", fmt.Sprintf(`{"path":"%s/note"}`, dir)))
	wantText(t, got, "héllo")
	wantText(t, got, "bytes left out")
	if got, err := call(t, set, "filesystem__list_directory", fmt.Sprintf(`{"path":%q}`, t.TempDir())); err == nil || err.Error() != got.Text {
		t.Errorf("outside its folder it answered %+v", got)
	}
}

func TestMemoryServer(t *testing.T) {
	config := Server{Env: map[string]string{"MEMORY_FILE_PATH": t.TempDir() + "/memory.jsonl"}}
	must(call(t, reference(t, "memory", config), "memory__create_entities", `{"entities":[{"name":"blog","entityType":"site","observations":["port 8080"]}]}`))
	wantText(t, must(call(t, reference(t, "memory", config), "memory__search_nodes", `{"query":"blog"}`)), "port 8080")
}
