package service

import (
	"fmt"
	"html"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// launchd can only tell success from failure, and restarts after a failure. So
// the agent runs `justin service run`, which exits with 0 in place of 78.
const launchdAgent = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%s</string>
		<string>service</string>
		<string>run</string>
		<string>--home</string>
		<string>%s</string>
	</array>
	<key>EnvironmentVariables</key>
	<dict>%s
	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>10</integer>
	<key>StandardOutPath</key><string>%s</string>
	<key>StandardErrorPath</key><string>%[6]s</string>
</dict>
</plist>
`

// Launchd returns an agent for the user with the given home folder and ID.
func Launchd(s Spec, userDir string, uid int) (Unit, error) {
	xml, label := html.EscapeString, "local."+s.Name
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		fmt.Fprintf(&env, "\n\t\t<key>%s</key><string>%s</string>", xml(name), xml(s.Env[name]))
	}
	file := filepath.Join(userDir, "Library", "LaunchAgents", label+".plist")
	log := filepath.Join(userDir, "Library", "Logs", s.Name+".log")
	domain := fmt.Sprint("gui/", uid)
	bootout := []string{"launchctl", "bootout", domain + "/" + label}
	return Unit{
		File:   file,
		Text:   fmt.Sprintf(launchdAgent, signature, xml(label), xml(s.Program), xml(s.Home), env.String(), xml(log)),
		Hints:  []string{"Its log: " + log},
		unload: bootout,
		start:  [][]string{{"launchctl", "bootstrap", domain, file}},
		stop:   [][]string{bootout},
	}, s.check()
}
