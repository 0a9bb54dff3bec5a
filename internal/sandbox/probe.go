package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
)

// probeArgument, as justin's first argument, makes it the probe.
const probeArgument = "--sandbox-probe"

// An attempt is something that the probe tries. It finishes "a command can …".
type attempt string

const (
	tryRead    attempt = "read a file"
	tryWrite   attempt = "write to a file"
	tryChmod   attempt = "change a file's mode"
	tryConnect attempt = "connect to a local port"
)

var attempts = []attempt{tryRead, tryWrite, tryChmod, tryConnect}

// succeeded is the outcome that the probe prints where there is no error.
const succeeded = "ok"

// probe makes each attempt, and prints a line for each.
func probe(out io.Writer, file, address string) {
	report := func(a attempt, err error) {
		outcome := succeeded
		if err != nil {
			outcome = err.Error()
		}
		fmt.Fprintf(out, "%s: %s\n", a, outcome)
	}
	_, err := os.ReadFile(file)
	report(tryRead, err)
	report(tryWrite, os.WriteFile(file, []byte("changed"), 0o600))
	report(tryChmod, os.Chmod(file, 0o700))
	_, err = net.Dial("tcp", address) // closed by the probe's exit
	report(tryConnect, err)
}
