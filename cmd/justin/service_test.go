package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestTheServiceIsInstalledWithItsKeysAndRemoved(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this is about systemd")
	}
	p := newProgram(t, nil)
	p.write("justin.yaml", threeMindsets)
	// The only systemctl on the path takes notes.
	func() {
		// A child that another test forks meanwhile would hold it open, and it could not be run.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		p.write("bin/systemctl", "#!/bin/sh\necho \"$@\" >>\"$HOME/.justin/told\"\n")
	}()
	p.env["PATH"] = filepath.Join(p.home, "bin")
	self, err := os.Executable()
	p.must(err)
	installed := filepath.Join(p.env["PATH"], "justin")
	p.must(os.Chmod(filepath.Join(p.env["PATH"], "systemctl"), 0o700))
	p.must(os.Symlink(self, installed))

	install := p.command("service", "install", "--user")
	install.Args[0] = installed
	printed, err := install.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	wantIn(t, string(printed), "ANTHROPIC_API_KEY, DISCORD_BOT_TOKEN", "enable-linger")
	wantIn(t, p.read(".env"), modelKey, p.discord.Bot.Token)
	const file = "../.config/systemd/user/justin.service"
	unit := p.read(file)
	if wantIn(t, unit, `ExecStart="`+installed+`" run --home "`+p.home+`"`); strings.Contains(unit, modelKey) {
		t.Error("the unit holds a key")
	}

	p.do("service", "uninstall", "--user")
	if told := p.read("told"); told != "--user daemon-reload\n--user enable justin\n--user restart justin\n--user disable --now justin\n" || p.read(file) != "" {
		t.Errorf("systemctl was told:\n%s\nand the unit is:\n%s", told, p.read(file))
	}
}

func TestUnderLaunchdALastingFaultIsNoReasonToRestart(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("justin.yaml", "agnets: {}\n")
	p.begin("", "run").exits(t, exitConfig)
	wantIn(t, p.do("service", "run"), "agnets", "stays stopped")
}
