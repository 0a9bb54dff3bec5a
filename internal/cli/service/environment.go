package service

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"justin/internal/config/env"
	"justin/internal/model/providers"
	"justin/internal/stamp"
)

const (
	// builtInVariables are read, as the providers' keys are, although justin.yaml does not name them.
	builtInVariables = `OLLAMA_HOST GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_LOCATION GOOGLE_CLOUD_PROJECT BRAVE_API_KEY GITHUB_TOKEN
		DISCORD_BOT_TOKEN TELEGRAM_BOT_TOKEN SLACK_BOT_TOKEN SLACK_APP_TOKEN SIGNAL_ACCOUNT
		MSTEAMS_APP_ID MSTEAMS_APP_PASSWORD MSTEAMS_TENANT_ID`
	// processVariables are no secrets, and belong in the process's own environment.
	processVariables = "PATH TZ LANG SSL_CERT_FILE SSL_CERT_DIR JUSTIN_BIND JUSTIN_PORT"
	// managerVariables are set by the service manager.
	managerVariables = "HOME USER LOGNAME SHELL XDG_RUNTIME_DIR"
)

// Environment is what a service needs of this shell's environment, which it will not inherit.
type Environment struct {
	// Plain goes in the unit, and Secret in .env.
	Plain, Secret map[string]string
	// differing have another value in .env, and left may matter but cannot be carried safely.
	differing, left []string
}

// Carry sorts a shell's variables, given those stored in .env and the text of justin.yaml.
func Carry(environ []string, stored map[string]string, settings string) Environment {
	uncommented := regexp.MustCompile(`(?m)^\s*#.*$`).ReplaceAllString(settings, "")
	used := regexp.MustCompile(`\b[A-Z_][A-Z0-9_]*\b`).FindAllString(builtInVariables+"\n"+uncommented, -1)
	used = append(used, providers.KeyVariables()...)
	c := Environment{Plain: map[string]string{}, Secret: map[string]string{}}
	for _, pair := range slices.Sorted(slices.Values(environ)) {
		switch name, value, _ := strings.Cut(pair, "="); {
		case value == "" || slices.Contains(strings.Fields(managerVariables), name):
		case slices.Contains(strings.Fields(processVariables), name):
			c.Plain[name] = value
		case stored[name] == value:
		case stored[name] != "":
			c.differing = append(c.differing, name)
		case !slices.Contains(used, name):
			if env.LooksSecret(name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
				c.left = append(c.left, name)
			}
		case filepath.IsAbs(value) && !env.LooksSecret(name) && stamp.OfTarget(value).Exists():
			c.Plain[name] = value // in .env, the path would be hidden from the mindsets as a secret
		default:
			c.Secret[name] = value
		}
	}
	return c
}

// SecretNames lists the variables that go in .env.
func (c Environment) SecretNames() string {
	return strings.Join(slices.Sorted(maps.Keys(c.Secret)), ", ")
}

// Notes names the variables that the service will not get.
func (c Environment) Notes() (lines []string) {
	if len(c.differing) > 0 {
		lines = append(lines, "The service uses the values in .env, not this shell's, for: "+strings.Join(c.differing, ", "))
	}
	if len(c.left) > 0 {
		lines = append(lines, "The service does not get these from this shell: "+strings.Join(c.left, ", "))
	}
	return lines
}
