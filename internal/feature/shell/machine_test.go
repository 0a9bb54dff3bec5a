package shell_test

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	"justin/internal/feature/shell"
	"justin/internal/sandbox"
)

func TestWithoutTheMachineGrantAMindsetIsToldWhatItCannotSee(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	w.exec(args{"command": "ps aux | grep -c nginx"}, "can hide this machine's other processes", "request_access (kind machine)")
	w.Lacks(w.exec(args{"command": "echo tops ps"}), "can hide")
}

func TestTheMachineGrantShowsProcessesButNoSecrets(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	w := start(t, shell.Settings{CanConfine: sandbox.Available, Machine: true})
	other := exec.CommandContext(t.Context(), "sleep", "86399")
	other.Env, other.Dir = []string{"PASSWORD=swordfish"}, w.Dir
	w.must(other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	seen := w.exec(args{"command": fmt.Sprintf(`cd /proc/%d; tr '\0' ' ' <cmdline; cat environ cwd/private.txt %s/private.txt
		kill %[1]d || echo spared; ls /var/log /sys/block >/dev/null && echo listed`, other.Process.Pid, w.Dir)}, "sleep 86399", "spared", "listed")
	w.Lacks(seen, "swordfish", "for the owner")
}
