package openclaw

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"justin/internal/chat"
	"justin/internal/config"
)

const heading = "Imported from OpenClaw. Secrets are in .env beside this file."

// load puts the settings as they stand through justin's own loader, without
// the environment, which a service would not have.
func (im *importer) load() (faults, warnings []config.Problem) {
	document := im.root.yaml()
	document.HeadComment = heading
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	im.fail(errors.Join(encoder.Encode(document), encoder.Close()))
	im.Settings = out.String()

	stored := maps.Clone(im.variables)
	maps.Copy(stored, im.existing)
	loaded, err := config.Parse(im.Home, im.Settings, stored, []string{"HOME=" + im.getenv("HOME")})
	if failure, ok := errors.AsType[*config.Error](err); ok {
		return failure.Problems, failure.Warnings
	}
	im.loaded = loaded
	return nil, loaded.Warnings
}

func (im *importer) spots() map[string]*spot {
	spots := map[string]*spot{}
	im.root.walk(func(s *spot) { spots[s.path] = s })
	return spots
}

// dropInert removes the keys that justin makes no use of.
func (im *importer) dropInert() {
	faults, warnings := im.load()
	spots := im.spots()
	var keys []string
	index := regexp.MustCompile(`\[\d+]`)
	for _, p := range slices.Concat(warnings, faults) {
		if s := spots[p.Key]; p.Inert && s != nil {
			s.remove()
			if s.key == "" {
				im.skip(s.parent.path, "%s", p.Text)
			} else {
				keys = append(keys, index.ReplaceAllString(p.Key, "[]"))
			}
		}
	}
	if len(keys) > 0 {
		im.skip("settings that justin does not have", "%s", strings.Join(distinct(keys), ", "))
	}
}

// dropFaults removes or switches off whatever would stop justin from starting.
// One removal can make another fault, so it goes round until none is left.
func (im *importer) dropFaults() {
	for im.err == nil {
		faults, _ := im.load()
		if len(faults) == 0 {
			return
		}
		spots, dealtWith := im.spots(), map[*node]bool{}
		for _, p := range faults {
			// A missing key is its section's fault.
			key := p.Key
			for spots[key] == nil && key != "" {
				key = key[:max(0, strings.LastIndexAny(key, ".["))]
			}
			if s := spots[key]; s != nil {
				s, switchable := extent(s, p)
				if !dealtWith[s.node] {
					im.drop(s, switchable, p)
				}
				dealtWith[s.node] = true
			}
		}
		if len(dealtWith) == 0 {
			im.fail(fmt.Errorf("these settings cannot be carried over:\n%w", &config.Error{Problems: faults}))
		}
	}
}

// extent returns what a fault takes with it, and whether that can be switched
// off. Leaving out just one key of an account or a binding could widen it.
func extent(s *spot, p config.Problem) (_ *spot, switchable bool) {
	for whole := s; whole.parent != nil && !p.Inert && s.key != "defaultAccount"; whole = whole.parent {
		switch in := whole.parent.path; {
		case in == "bindings", in == "models.providers" && (s.key == "baseUrl" || s.key == "api"):
			return whole, false
		case in == "jobs", in == "mcp.servers", in == "channels", whole.parent.key == "accounts":
			return whole, whole.is(objectKind) && whole.text("enabled") != "false"
		}
	}
	return s, false
}

func (im *importer) drop(s *spot, switchable bool, p config.Problem) {
	if switchable {
		s.set("enabled", flag(false))
		im.skip(p.Key, "%s; then remove enabled: false from %s", p.Text, s.path)
		return
	}
	s.remove()
	im.skip(p.Key, "%s", p.Text)
}

// narrowOwners keeps only the owners who were heard wherever justin would hear
// them, which is in every place that an account serves.
func (im *importer) narrowOwners() {
	im.root.get("commands").take("ownerAllowFrom")
	for _, account := range im.loaded.Accounts {
		for _, owner := range account.Owners {
			name := string(account.Service) + ":" + string(owner)
			if im.heardThroughout(account.Service, owner) {
				im.root.section("commands").add("ownerAllowFrom", name)
			} else {
				im.skip("the owner "+name, "justin hears an owner everywhere, and OpenClaw did not; add them to commands.ownerAllowFrom to allow that")
			}
		}
	}
}

func (im *importer) heardThroughout(service chat.Service, user chat.UserID) bool {
	for _, account := range im.loaded.Accounts {
		for _, rule := range account.Rules {
			if account.Service == service && !rule.Off && !rule.Anyone && !slices.Contains(rule.Users, user) {
				return false
			}
		}
	}
	return true
}

func (im *importer) finish() {
	im.root.walk(func(s *spot) {
		// Under channels, a place is listed by its key alone.
		if s.is(objectKind) && s.empty() && !strings.HasPrefix(s.path, "channels.") {
			s.remove()
		}
	})
	im.dropFaults()
	_, warnings := im.load()
	for _, w := range warnings {
		im.differs(w.Key, "%s", w.Text)
	}
	im.differs("commands", "they run in a sandbox and see only granted variables and folders; see justin grant")
	im.skip("conversations", "each thread starts afresh, with the memory files")

	im.SettingsFile = config.File
	if settings := (file{to: config.File, text: im.Settings}); exists(filepath.Join(im.Home, config.File)) && !im.present(settings) {
		im.SettingsFile = BesideFile
		im.skip(config.File, "the home has its own; the imported settings are in %s, to rename or copy from", BesideFile)
	}
	im.plan(file{to: im.SettingsFile, text: im.Settings})
}
