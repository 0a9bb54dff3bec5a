package config

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// Starter is the justin.yaml of a new home, and stands in for a missing one.
//
//go:embed starter.yaml
var Starter string

const maxFileSize = 8 << 20

// Load reads a home's configuration. environ is as from [os.Environ], and wins
// over .env. Every error is an [*Error].
func Load(home string, environ []string) (*Config, error) {
	text, err := readSettings(home)
	if err != nil {
		return nil, err
	}
	return parseHome(home, text, environ)
}

// Reload is [Load] for a home that is in use. There a justin.yaml that has gone
// missing or blank is a slip or a save in progress, and not a wish for the defaults.
func (c *Config) Reload(environ []string) (*Config, error) {
	file := filepath.Join(c.Home, File)
	switch text, err := ReadText(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault(file, 0, "is missing; put it back, or restart justin to begin with a new one")
	case err != nil:
		return nil, fault(file, 0, err.Error())
	case strings.TrimSpace(text) == "" && strings.TrimSpace(c.source) != "":
		return nil, fault(file, 0, "is empty; put its text back, or restart justin to use the defaults")
	default:
		return parseHome(c.Home, text, environ)
	}
}

func parseHome(home, text string, environ []string) (*Config, error) {
	stored, err := ReadEnv(home)
	if err != nil {
		return nil, err
	}
	return Parse(home, text, stored, environ)
}

func readSettings(home string) (string, error) {
	file := filepath.Join(home, File)
	text, err := ReadText(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Starter, nil
	case err != nil:
		return "", fault(file, 0, err.Error())
	}
	return text, nil
}

// ReadText reads a settings file, which may be UTF-16 or have a byte order mark.
func ReadText(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return "", fmt.Errorf("larger than %d MiB, which is the limit for settings", maxFileSize>>20)
	}
	return string(text), err
}

// Parse is [Load] for a justin.yaml and a .env that need not be on disk.
func Parse(home, text string, stored map[string]string, environ []string) (*Config, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, fault(home, 0, err.Error())
	}
	r := &reader{
		Config:   &Config{Home: home, variables: map[string]string{}, source: text},
		reported: map[finding]bool{},
		asked:    map[*yaml.Node]*section{},
		declared: map[string][]string{},
	}
	r.readVariables(stored, environ)
	node, err := parseYAML(r.file(), text)
	if err != nil {
		return nil, err
	}
	root := value{r: r}.child(node, "", "root")
	root.checkRepeats(node)
	if root.mapping() || !root.set() {
		r.readAll(root)
	}
	r.checkKeys()

	byPlace := func(a, b Problem) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key)) }
	slices.SortStableFunc(r.faults, byPlace)
	slices.SortStableFunc(r.Warnings, byPlace)
	if len(r.faults) > 0 {
		return nil, &Error{r.faults, r.Warnings}
	}
	slices.Sort(r.Secrets)
	r.Secrets = slices.Compact(r.Secrets)
	return r.Config, nil
}

func (r *reader) file() string { return filepath.Join(r.Home, File) }

func (r *reader) readVariables(stored map[string]string, environ []string) {
	maps.Copy(r.variables, stored)
	for name, text := range stored {
		if IsSecret(name, text) {
			r.hide(text)
		}
	}
	for _, pair := range environ {
		// An empty variable is what Compose passes for one that is not set.
		name, text, _ := strings.Cut(pair, "=")
		if text == "" {
			continue
		}
		r.variables[name] = text
		if stored[name] != "" && IsSecret(name, text) || LooksSecret(name) {
			r.hide(text)
		}
	}
}

// readAll reads each section after those that it refers to.
func (r *reader) readAll(root value) {
	root.get("$schema")
	defaults := root.get("agents").get("defaults")
	r.readProviders(root.get("models").get("providers"))
	r.readAliases(defaults.get("models"))
	r.readLimits(root, defaults)
	r.readAccounts(root)
	r.readServers(root.get("mcp").get("servers"))
	r.readMindsets(root, defaults)
	r.listBoundChannels()
	r.readJobs(root.get("jobs"))
	r.readDigest(root.get("digest"))
	r.readPace(root)
	r.readWeb(root.get("tools").get("web"))
	r.readGitHub(root.get("github"))
	r.readSkills(root.get("skills"))
	r.readTeam(root)
	r.readOperation(root)
}

// parseYAML returns the file's one document, or a null for an empty file.
func parseYAML(file, text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(strings.NewReader(joinSurrogates(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(file, text, err)
		case document.Content[0].Tag == "!!null":
		case root.Tag != "!!null":
			return nil, fault(file, document.Line, `a second document begins here; remove the "---" and merge the two`)
		default:
			root = document.Content[0]
		}
	}
}

// joinSurrogates respells the one thing in JSON that is not YAML: an emoji
// written as two \u escapes.
func joinSurrogates(text string) string {
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return text
	}
	backslashOrPair := regexp.MustCompile(`\\\\|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})`)
	return backslashOrPair.ReplaceAllStringFunc(text, func(escapes string) string {
		var joined string
		if escapes == `\\` || json.Unmarshal([]byte(`"`+escapes+`"`), &joined) != nil {
			return escapes
		}
		return joined
	})
}

func syntaxError(file, text string, err error) *Error {
	line, reason := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(reason, "line "); ok {
		var number string
		number, reason, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	fix := "check the indentation, quotes and brackets from here on"
	switch {
	case strings.Contains(reason, "UTF-8") || strings.Contains(reason, "control characters"):
		fix = "save the file as UTF-8"
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		fix = "remove the ``` lines around it"
	case strings.Contains(text, "\u00a0"):
		fix = "replace the non-breaking spaces, which came with pasted text"
	case regexp.MustCompile(`(?m)^\s*//`).MatchString(text):
		fix = "a comment begins with #, not //"
	case strings.Contains(reason, "tab character") || strings.Contains(reason, "cannot start any token") && strings.Contains(text, "\t"):
		fix = "indent with spaces, not tabs"
	case strings.Contains(reason, "cannot start any token") || strings.Contains(reason, "alphabetic"):
		fix = "put quotes around a value that begins with *, @ or %"
	case strings.Contains(reason, "expected ','"):
		fix = `between brackets or braces, look for a missing comma, a // comment (use #) or a "${NAME}" without quotes`
	}
	return fault(file, line, "not valid YAML ("+reason+"); "+fix)
}
