package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"justin/internal/sandbox/confine"
	"justin/internal/sandbox/quota"
)

// The names under which the binary starts itself.
const (
	roleSupervisor = "justin-supervisor"
	roleProbe      = "justin-probe"
)

const (
	lifelineFD    = 3
	reportFD      = 4 // for the addresses that were denied, one to a line
	firstExtraFD  = 5
	exitCannotRun = 126
	// grace is how long a program has between SIGTERM and SIGKILL.
	grace = time.Second
)

// plan is what a supervisor is told to do.
type plan struct {
	Argv, Env  []string
	Dir        string
	Script     string          // if set, the program's standard input
	Leftovers  string          // said if the program exits by itself and leaves others running
	Policy     *confine.Policy // if set, the confinement
	ExtraFiles int
	// Gated means that Script comes on the descriptor after the extra files, and only says when to start.
	Gated    bool
	Ceilings *quota.Ceilings // set for a command, and not for a trusted program
}

// Main takes over the process if it was started as a supervisor or a probe, and
// otherwise returns at once. Call it first in main and in TestMain.
func Main() {
	var code int
	var err error
	switch os.Args[0] {
	case roleSupervisor:
		code, err = supervise()
	case roleProbe:
		err = mountPrivate("/proc", "proc")
	default:
		if len(os.Args) != 4 || os.Args[1] != probeArgument {
			return
		}
		probe(os.Stdout, os.Args[2], os.Args[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "justin:", err)
		code = exitCannotRun
	}
	syscall.Exit(code) // os.Exit would run the hooks of a race or coverage build
}

func supervise() (code int, err error) {
	// A command gets neither the supervisor's pipes nor any descriptor that justin inherited.
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return 0, err
	}
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= lifelineFD {
			syscall.CloseOnExec(fd)
		}
	}
	lifeline := os.NewFile(lifelineFD, "lifeline")
	var plan plan
	if err := json.NewDecoder(lifeline).Decode(&plan); err != nil {
		return 0, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // any end means stop
		stop <- syscall.SIGTERM
	}()

	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	stdin := os.Stdin
	var script *os.File
	if plan.Script != "" {
		if stdin, script, err = os.Pipe(); err != nil {
			return 0, err
		}
		defer script.Close() // no sooner: closing it tells a remote shell to stop
	}
	launch := func() (int, error) { return plan.launch(stdin) }
	var leader int
	if plan.Ceilings != nil {
		leader, err = plan.Ceilings.Impose(launch)
	} else {
		leader, err = launch()
	}
	if err != nil {
		return 0, err
	}
	if script != nil {
		// The shell has nothing to run until the confinement is complete.
		go func() { _, _ = script.WriteString(plan.Script) }()
	}
	var stopped atomic.Bool
	go func() {
		<-stop
		stopped.Store(true)
		_ = syscall.Kill(-leader, syscall.SIGTERM)
		time.Sleep(grace)
		if syscall.Kill(-leader, syscall.SIGKILL) == syscall.EPERM {
			syscall.Exit(exitCannotRun) // it became another user's, and waiting would never end
		}
	}()
	code = await(leader)
	left := plan.Leftovers != "" && !stopped.Load() && anyLeft(leader)
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	killOrphans()
	if left {
		fmt.Fprint(os.Stderr, plan.Leftovers)
	}
	return code, nil
}

// anyLeft reports whether a process has outlived the leader, in its group or as an adopted child.
func anyLeft(leader int) bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return err == nil || syscall.Kill(-leader, 0) == nil
		}
	}
}

// launch starts the program as the leader of a new session, so that it has no
// terminal and one signal reaches its ordinary children.
func (p plan) launch(stdin *os.File) (leader int, err error) {
	for _, pair := range p.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			os.Setenv("PATH", path)
		}
	}
	program := exec.Command(p.Argv[0], p.Argv[1:]...)
	program.Dir, program.Env = p.Dir, append([]string{}, p.Env...)
	program.Stdin, program.Stdout, program.Stderr = stdin, os.Stdout, os.Stderr
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for fd := firstExtraFD; fd < firstExtraFD+p.ExtraFiles; fd++ {
		file := os.NewFile(uintptr(fd), "extra")
		defer file.Close() // so that the far end sees the program close it
		program.ExtraFiles = append(program.ExtraFiles, file)
	}
	if p.Gated {
		program.Stdin, program.ExtraFiles = os.Stdin, append(program.ExtraFiles, stdin)
	}
	if p.Policy != nil {
		err = startConfined(p.Policy, program, os.NewFile(reportFD, "report"))
	} else {
		err = program.Start()
	}
	if err != nil {
		return 0, err
	}
	return program.Process.Pid, nil
}

// await reaps children, adopted ones too, until the leader exits.
func await(leader int) (code int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && err != syscall.EINTR:
			return exitCannotRun
		case pid != leader:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
