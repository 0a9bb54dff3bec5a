// Package confine starts a program on Linux so that it reaches only what a [Policy] lists.
// Landlock decides which files it opens. A seccomp filter passes the calls that Landlock
// cannot judge to a mediator in the starting process, which stays outside the confinement.
package confine

import "justin/internal/sandbox/network"

// A Policy is all that a program may reach.
type Policy struct {
	Kernel Kernel
	// The paths hold no symbolic link; one that does by the time it is opened is dropped.
	Read, Write []string
	Network     network.Rule // resolved
}

// Kernel is what a machine can enforce without the mediator's help.
type Kernel struct {
	ABI int // Landlock's version
	// Namespaces means that a command can be given a /proc, /dev/shm and IPC of its own.
	Namespaces bool
}

// The Landlock versions that first govern each thing.
const (
	ABIRenames  = 2 // Linux 5.19, which also lets a mediated call wait out signals
	ABITruncate = 3
	ABIDevices  = 5
	ABISignals  = 6 // Linux 6.12
)
