package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"sync"

	"justin/internal/sandbox/confine"
)

var thisKernel = sync.OnceValue(func() confine.Kernel {
	return confine.Kernel{ABI: confine.ABI(), Namespaces: checkKernel() == nil && Reexec(roleProbe, true).Run() == nil}
})

// mendSystem is the advice that goes with a failed proof.
const mendSystem = "use Linux 5.19 or later with landlock in its lsm= list and kernel.yama.ptrace_scope at 1 or 0; " +
	"a container or service must allow Landlock, seccomp and the reading of a child's memory, and intercept no calls itself"

// checkKernel says what the sandbox lacks here. It starts no process.
func checkKernel() error {
	if confine.ABI() < confine.ABIRenames {
		return fmt.Errorf("%w: that takes Linux 5.19 or later on amd64 or arm64, with Landlock enabled", ErrUnavailable)
	}
	// The supervisor reads the arguments of a command's calls from its memory.
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); bytes.ContainsAny(scope, "23") {
		return fmt.Errorf("%w: that takes the sysctl kernel.yama.ptrace_scope at 1 or 0", ErrUnavailable)
	}
	return nil
}

// Limits lists what a confined command can or cannot do only because of this
// machine's kernel, in sentences for its owner.
func Limits() []string {
	if !thisKernel().Namespaces {
		return []string{"namespaces are not allowed here, so commands can see other processes' names and arguments, and have no /dev/shm or System V IPC"}
	}
	return nil
}
