package confine

import (
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"justin/internal/test/prereq"
)

func TestCallsAreReceivedWhileNoneIsAnswered(t *testing.T) {
	prereq.Check(t, ABI() >= ABIRenames, "the kernel is too old")
	program := exec.CommandContext(t.Context(), "sh", "-c", "umask 0 & umask 0 & wait")
	var listener int
	if err := onDisposableThread(func() (err error) {
		if err = dropPrivileges(); err == nil {
			listener, err = rules{unix.SYS_UMASK: {filter: mediate()}}.install()
		}
		if err != nil {
			return err
		}
		return program.Start()
	}); err != nil {
		t.Fatal(err)
	}
	calls := make(chan *call, 2)
	go receive(listener, calls)
	var callers []int32
	for range 2 {
		select {
		case c := <-calls:
			callers = append(callers, c.thread)
		case <-time.After(time.Minute):
			t.Error("a call was left waiting")
		}
	}
	for _, pid := range callers {
		_ = unix.Kill(int(pid), unix.SIGKILL)
	}
	_ = program.Wait()
}
