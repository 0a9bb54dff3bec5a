package confine

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/proc"
)

// The owner's terminals share /dev/pts with a command's, so Landlock closes all
// of it, and the supervisor opens those whose master the caller holds.

const terminals = "/dev/pts/"

// openTerminal opens the other end of the master that has this descriptor number in the caller.
func (c *call) openTerminal(master string, flags int) error {
	index := c.terminalIndex(master)
	if index == "" {
		return unix.ENOTTY
	}
	fd, err := unix.Open(terminals+index, flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// Until it was open, the index could pass to someone else's terminal.
	if c.terminalIndex(master) != index {
		return unix.EIO
	}
	return c.give(fd, 0, flags&unix.O_CLOEXEC != 0)
}

// openTerminalByName handles an open whose path and flags start at the nth argument.
func (c *call) openTerminalByName(n int) error {
	path, _ := c.text(c.args[n])
	if index, ok := strings.CutPrefix(path, terminals); ok && index != "" {
		descriptors, _ := os.ReadDir(proc.Path(int(c.thread), "fd"))
		for _, fd := range descriptors {
			if c.terminalIndex(fd.Name()) == index {
				return c.openTerminal(fd.Name(), c.int(n+1))
			}
		}
	}
	return errProceed // to Landlock
}

// terminalIndex is empty unless the descriptor is a master.
func (c *call) terminalIndex(fd string) string {
	return proc.Word(proc.File(int(c.thread), "fdinfo/"+fd), "tty-index:")
}
