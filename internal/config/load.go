package config

import (
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/assistant/budget"
	"justin/internal/config/env"
	"justin/internal/config/schema"
	"justin/internal/text/document"
)

// Starter is the justin.yaml of a new home, and stands in for a missing one.
//
//go:embed starter.yaml
var Starter string

// Load reads a home's configuration. environ is as from [os.Environ], and wins
// over .env. Every error is an [*Error].
func Load(home string, environ []string) (*Config, error) {
	text, err := document.ReadOr(filepath.Join(home, File), Starter)
	if err != nil {
		return nil, err
	}
	return parseHome(home, text, environ)
}

// Reload is [Load] for a home that is in use. There a justin.yaml that has gone
// missing or blank is a slip or a save in progress, and not a wish for the defaults.
func (c *Config) Reload(environ []string) (*Config, error) {
	file := filepath.Join(c.Home, File)
	switch text, err := document.ReadText(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, document.Fault(file, 0, "is missing; put it back, or restart justin to begin with a new one")
	case err != nil:
		return nil, document.Fault(file, 0, err.Error())
	case strings.TrimSpace(text) == "" && strings.TrimSpace(c.source) != "":
		return nil, document.Fault(file, 0, "is empty; put its text back, or restart justin to use the defaults")
	default:
		return parseHome(c.Home, text, environ)
	}
}

func parseHome(home, text string, environ []string) (*Config, error) {
	stored, err := env.Read(home)
	if err != nil {
		return nil, err
	}
	return Parse(home, text, stored, environ)
}

// Parse is [Load] for a justin.yaml and a .env that need not be on disk.
func Parse(home, text string, stored map[string]string, environ []string) (*Config, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, document.Fault(home, 0, err.Error())
	}
	c := &Config{Home: home, variables: map[string]string{}, source: text}
	found := &schema.Reader{File: filepath.Join(home, File), Variables: c.variables, Synonyms: synonyms(), Foreign: openClawHas}
	r := &reader{Config: c, file: found, declared: map[string][]string{}}
	r.readVariables(stored, environ)
	r.readLocalZone(stored["TZ"], environ)
	root, err := document.ParseYAML(found.File, text)
	if err != nil {
		return nil, err
	}
	if found.Read(root, r.readAll); len(found.Faults) > 0 {
		return nil, &Error{Problems: found.Faults, Warnings: found.Warnings}
	}
	secrets := slices.DeleteFunc(found.Secrets, func(secret string) bool { return secret == "" })
	c.Warnings, c.Secrets = found.Warnings, slices.Compact(slices.Sorted(slices.Values(secrets)))
	return c, nil
}

type value = schema.Value

// reader fills in a Config from one file.
type reader struct {
	*Config
	file *schema.Reader
	// declared holds each service's accounts and the MCP servers, also those that are switched off.
	declared map[string][]string
	servers  []string       // the enabled ones, in the file's order
	local    *time.Location // the machine's zone
	budget   budget.Limit   // for everything together
}

func (r *reader) readVariables(stored map[string]string, environ []string) {
	maps.Copy(r.variables, stored)
	for name, text := range stored {
		if env.IsSecret(name, text) {
			r.file.Hide(text)
		}
	}
	for _, pair := range environ {
		// An empty variable is what Compose passes for one that is not set.
		name, text, _ := strings.Cut(pair, "=")
		if text == "" {
			continue
		}
		r.variables[name] = text
		if stored[name] != "" && env.IsSecret(name, text) || env.LooksSecret(name) {
			r.file.Hide(text)
		}
	}
}

// readLocalZone takes TZ from .env, where Go does not look for it.
func (r *reader) readLocalZone(name string, environ []string) {
	r.local = time.Local
	if name == "" || slices.Contains(environ, "TZ="+r.Getenv("TZ")) {
		return
	}
	if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil {
		r.local = zone
	} else {
		r.file.Warnings = append(r.file.Warnings, Problem{File: filepath.Join(r.Home, EnvFile), Key: "TZ", Text: notAZone})
	}
}

// readAll reads each section after those that it refers to.
func (r *reader) readAll(root value) {
	root.Get("$schema")
	defaults := root.Get("agents").Get("defaults")
	r.readProviders(root.Get("models").Get("providers"))
	r.readAliases(defaults.Get("models"))
	r.readOperation(root)
	r.readLimits(root, defaults)
	r.readAccounts(root)
	r.readServers(root.Get("mcp").Get("servers"))
	r.readMindsets(root, defaults)
	r.listBoundChannels()
	r.readJobs(root.Get("jobs"))
	r.readDigest(root.Get("digest"))
	r.readTriggers(root.Get("triggers"), root.Get("gateway").Get("triggers"))
	r.readMail(root.Get("mail"))
	r.readPace(root)
	r.readWeb(root.Get("tools").Get("web"))
	r.Transcribes = !root.Get("tools").Get("media").Get("audio").Off()
	r.readCalendars(root.Get("calendars"))
	r.readGitHub(root.Get("github"))
	r.readSkills(root.Get("skills"))
	r.readTeam(teamSection(root))
}
