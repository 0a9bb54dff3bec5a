package shell

import "justin/internal/lazy"

// looksAtMachine matches a command whose answer the sandbox may silently cut short.
var looksAtMachine = lazy.Regexp(`(^|[;&|(\n]|sudo )\s*(ps|pgrep|pidof|pstree|top|ss|netstat|lsof|lsblk|systemctl|service|journalctl)(\s|$|[;&|)])|/var/log\b`)

// blindSpots tells the model what a look at the machine has not shown it.
func (c command) blindSpots() string {
	switch {
	case !c.spec.Confined || !looksAtMachine().MatchString(c.spec.Command):
		return ""
	case c.spec.Machine:
		return "\n[systemctl cannot connect from the sandbox, and ports show no process. " +
			"systemd-cgls lists the running units, and journalctl -u their logs]"
	}
	return "\n[The sandbox can hide this machine's other processes, its units and its logs, so what is missing here may be running. " +
		"To see them takes a grant. " + c.scope.Remedy("machine") + "]"
}
