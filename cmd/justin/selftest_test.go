package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestWhereTheSelfTestFailsCommandsAreAskedAboutAndDoctorSaysWhy(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProgram(t, func(modeltest.Request) modeltest.Reply { return shellCall("ls") })
	// A shell that reports success and runs nothing would pass a test that only looks for harm.
	programs := t.TempDir()
	p.must(os.Symlink("/bin/true", filepath.Join(programs, "bash")))
	p.env["PATH"] = programs + ":" + os.Getenv("PATH")
	p.write("justin.yaml", threeMindsets)
	p.start()
	if strings.Contains(p.log(), "no sandbox") {
		t.Error("the self-test ran at the start")
	}
	wantIn(t, p.begin("", "ask", "-m", "sysadmin", "Look").exits(t, exitWaiting).stdout.String(), "Approval 1.", "outside the sandbox")
	wantIn(t, p.log(), "no sandbox")
	p.stop()

	report, code := p.try("doctor")
	wantIn(t, report, "a command does not run in the sandbox", "commands of sysadmin: ask", "exec.mode: ask")
	if code == 0 {
		t.Errorf("doctor is content:\n%s", report)
	}
}
