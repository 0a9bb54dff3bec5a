package main

import (
	"testing"

	"justin/internal/model/modeltest"
)

func TestTheZoneInDotEnvReachesMessagesAndCommands(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(shellCall("echo $TZ > zone"), modeltest.Say(r.Input()))
	})
	delete(p.env, "TZ")
	p.write("justin.yaml", threeMindsets)
	p.write(".env", "TZ=Asia/Tokyo\n")
	p.start()
	wantIn(t, p.do("ask", "-m", "sysadmin", "When?"), " JST")
	wantIn(t, p.read("workspaces/sysadmin/zone"), "Asia/Tokyo")
}
