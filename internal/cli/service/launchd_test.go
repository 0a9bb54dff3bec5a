package service_test

import (
	"os"
	"path/filepath"
	"testing"

	"justin/internal/cli/service"
)

func TestInstallingWaitsUntilLaunchdHasUnloaded(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	unit, err := service.Launchd(service.Spec{Name: "justin", Program: "/bin/justin", Home: dir}, dir, 501)
	must(t, err)
	script(t, filepath.Join(dir, "launchctl"), `echo "$1" >>"$PATH/told"
[ "$1" = bootout ] || [ -e "$PATH/unloaded" ] || { : >"$PATH/unloaded"; exit 5; }`)
	must(t, unit.Install(t.Context()))
	if told, _ := os.ReadFile(filepath.Join(dir, "told")); string(told) != "bootout\nbootstrap\nbootstrap\n" {
		t.Errorf("launchctl was told %q", told)
	}
}
