package config

import (
	"path/filepath"

	"justin/internal/feature/runtimes"
)

// readRuntime reads an agent's name, {command}, or OpenClaw's {type, acp: {agent}}. No layer is merged with another.
func readRuntime(v value) (runtime runtimes.Runtime) {
	for _, name := range v.Layers() {
		if !name.IsSet() {
			continue
		}
		if own := name; !own.IsScalar() {
			kind, command := own.Get("type").Choice("acp", "embedded"), own.Get("command").Words()
			if name = own.Get("acp").Get("agent"); len(command) > 0 {
				runtime = runtimes.Runtime{Name: filepath.Base(command[0]), Command: command}
				continue
			} else if kind != "embedded" {
				name.Need("or write runtime: claude, or runtime: {command: [...]}")
			}
		}
		runtime = runtimes.Known[choose(name, "none", "claude", "codex", "gemini", "opencode", "none")]
	}
	return runtime
}
