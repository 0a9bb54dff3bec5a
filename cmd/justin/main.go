// Justin is one assistant with several mindsets, whose ticket board is a
// Discord server.
package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"justin/internal/cli"
	"justin/internal/daemon"
	"justin/internal/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(version(), daemon.NewNetwork(nil)))
}

// release is set by scripts/release.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version)
	}
	return cmp.Or(release, "unknown")
}
