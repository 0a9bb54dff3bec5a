package service

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const systemdUnit = `# %s
# Put your own settings in a drop-in, with "systemctl edit".
[Unit]
Description=justin, an assistant with several mindsets
%s
[Service]
Type=exec
ExecStart=%s run --home %s
%sRestart=on-failure
RestartSec=10
# 78 is a fault that a restart cannot cure.
RestartPreventExitStatus=78
# justin ends its own commands; whatever is left after that is killed.
KillMode=mixed
# When the kernel kills a command for want of memory, justin goes on.
OOMPolicy=continue

[Install]
WantedBy=%s
`

// Systemd returns a unit for the user whose configuration folder is given or, for
// "", one that runs justin as root from boot.
func Systemd(s Spec, configDir string) (Unit, error) {
	if strings.ContainsAny(s.Program, `"'\`) {
		return Unit{}, fmt.Errorf("systemd runs no program with a quote or a backslash in its path: move %s", s.Program)
	}
	scope, order, settings, target := "--user", "", "", "default.target"
	dir, hints := filepath.Join(configDir, "systemd", "user"), []string{"To keep it running while you are logged out: loginctl enable-linger"}
	if configDir == "" {
		dir, hints = "/etc/systemd/system", nil
		scope, target = "--system", "multi-user.target"
		order = "Wants=network-online.target\nAfter=network-online.target\n"
		settings = "User=root\n" // naming the user is what gives the service a $HOME
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		settings += "Environment=" + quote(name+"="+s.Env[name]) + "\n"
	}
	// Variables are expanded in arguments only.
	home := quote(strings.ReplaceAll(s.Home, "$", "$$"))
	systemctl := func(words ...string) []string { return append([]string{"systemctl", scope}, words...) }
	return Unit{
		File:  filepath.Join(dir, s.Name+".service"),
		Text:  fmt.Sprintf(systemdUnit, signature, order, quote(s.Program), home, settings, target),
		Hints: append([]string{fmt.Sprintf("Its log: journalctl %s -fu %s", scope, s.Name)}, hints...),
		start: [][]string{systemctl("daemon-reload"), systemctl("enable", s.Name), systemctl("restart", s.Name)},
		stop:  [][]string{systemctl("disable", "--now", s.Name)},
	}, s.check()
}

// quote makes text one word of a unit, with no specifier in it.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}
