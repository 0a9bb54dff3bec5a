package service_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"justin/internal/cli/service"
)

const awkwardHome = `/srv/100% "my" $HOME\ & <co>; 'x'`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func script(t *testing.T, file, body string) {
	t.Helper()
	must(t, os.WriteFile(file, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func TestSystemdReadsAwkwardPathsAsTheyAre(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	dir := t.TempDir()
	spec := service.Spec{Name: "justin", Program: filepath.Join(dir, "just in 5%h $x"), Home: awkwardHome, Env: map[string]string{"PATH": `/a b:/%h:/"$c"`}}
	script(t, spec.Program, "")
	system, err := service.Systemd(spec, "")
	must(t, err)
	user, err := service.Systemd(spec, dir)
	must(t, err)
	for _, unit := range []service.Unit{system, user} {
		file := filepath.Join(dir, "justin.service")
		must(t, os.WriteFile(file, []byte(unit.Text), 0o644))
		if printed, err := exec.Command("systemd-analyze", "verify", "--man=no", file).CombinedOutput(); err != nil || strings.Contains(string(printed), "justin.service") {
			t.Errorf("%v: %s\n%s", err, printed, unit.Text)
		}
		for _, line := range []string{`--home "/srv/100%% \"my\" $$HOME\\ & <co>; 'x'"`, `Environment="PATH=/a b:/%%h:/\"$c\""`, "RestartPreventExitStatus=78"} {
			if !strings.Contains(unit.Text, line+"\n") {
				t.Errorf("%s is missing from:\n%s", line, unit.Text)
			}
		}
	}
}

func TestTheLaunchdAgentHoldsAwkwardPathsAsTheyAre(t *testing.T) {
	unit, err := service.Launchd(service.Spec{Name: "justin", Program: "/opt/a&b/justin", Home: awkwardHome}, "/Users/me", 501)
	must(t, err)
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	must(t, xml.Unmarshal([]byte(unit.Text), &plist))
	if want := []string{"/opt/a&b/justin", "service", "run", "--home", awkwardHome}; !slices.Equal(plist.Arguments, want) {
		t.Errorf("it runs %q", plist.Arguments)
	}
}

func TestAPathCannotAddALine(t *testing.T) {
	spec := service.Spec{Name: "justin", Program: "/bin/justin", Home: "/srv\nRestart=always"}
	if _, err := service.Systemd(spec, ""); err == nil {
		t.Error("systemd was given it")
	}
	if _, err := service.Launchd(spec, "/Users/me", 501); err == nil {
		t.Error("launchd was given it")
	}
}

func TestInstallingReplacesOnlyOurOwnFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	unit, err := service.Launchd(service.Spec{Name: "justin", Program: "/bin/justin", Home: dir}, dir, 501)
	must(t, err)
	if err := unit.Install(t.Context()); err == nil || !strings.Contains(err.Error(), "there is no launchctl") {
		t.Errorf("without a manager: %v", err)
	}

	script(t, filepath.Join(dir, "launchctl"), `echo "$1" >>"$PATH/told"`)
	must(t, unit.Install(t.Context()))
	must(t, unit.Install(t.Context()))
	must(t, unit.Uninstall(t.Context()))

	must(t, os.WriteFile(unit.File, []byte("mine"), 0o644))
	if unit.Install(t.Context()) == nil || unit.Uninstall(t.Context()) == nil {
		t.Error("someone else's file was taken for ours")
	}
	kept, _ := os.ReadFile(unit.File)
	told, _ := os.ReadFile(filepath.Join(dir, "told"))
	if string(kept) != "mine" || string(told) != "bootout\nbootstrap\nbootout\nbootstrap\nbootout\n" {
		t.Errorf("the file is %q, and launchctl was told %q", kept, told)
	}
}
