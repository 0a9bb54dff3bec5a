package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the bottom up. Each may import its own layer and
// those before it. A folder stands for all below it that are not named themselves.
var layers = [][]string{
	// Helpers that know nothing of chats or models.
	{"internal/disk", "internal/lazy", "internal/paths", "internal/retry", "internal/sandbox", "internal/secret", "internal/stamp", "internal/text", "internal/tools/catalog", "internal/wake", "internal/workers"},
	// What all chat services have in common, and all models.
	{"internal/chat", "internal/chat/accounts", "internal/chat/markdown", "internal/chat/rich", "internal/model"},
	{"internal/journal"},
	// The rules.
	{"forum", "mindsets", "scheduler", "skills", "workspaces"},
	// The way from a message to its answer.
	{"internal/ask", "internal/consent", "internal/delivery", "internal/intake", "internal/tools", "internal/turn"},
	{"internal/assistant"},
	{"internal/background", "internal/feature"},
	{"internal/board"},
	// The chat services and the model protocols.
	{"internal/chat/", "internal/model/"},
	{"internal/config"},
	{"internal/daemon"},
	{"internal/cli"},
	{"cmd/justin"},
}

// layerOf returns the layer with the longest name that covers a package, or -1.
func layerOf(pkg string) int {
	layer, longest := -1, 0
	for i, names := range layers {
		for _, name := range names {
			if len(name) > longest && (pkg == name || strings.HasPrefix(pkg, strings.TrimSuffix(name, "/")+"/")) {
				layer, longest = i, len(name)
			}
		}
	}
	return layer
}

func TestNoImportRunsUpward(t *testing.T) {
	t.Parallel()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil || !strings.Contains(string(listed), "justin/forum") {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(listed)) {
		ours := slices.DeleteFunc(strings.Fields(line), func(pkg string) bool { return !strings.HasPrefix(pkg, "justin/") })
		if len(ours) == 0 {
			continue
		}
		own := layerOf(strings.TrimPrefix(ours[0], "justin/"))
		if own < 0 {
			t.Errorf("%s is in no layer", ours[0])
			continue
		}
		for _, imported := range ours[1:] {
			if layerOf(strings.TrimPrefix(imported, "justin/")) > own {
				t.Errorf("%s imports %s, which is above it", ours[0], imported)
			}
		}
	}
}

func TestNoFeatureIsHandedTheWholeAssistant(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../../internal/feature/*/*.go")
	if len(files) == 0 {
		t.Fatalf("no features: %v", err)
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(file, "_test.go") && strings.Contains(string(source), "*assistant.Assistant") {
			t.Errorf("%s should take only the parts that it uses", file)
		}
	}
}
