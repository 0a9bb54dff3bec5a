package openclaw

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/text/document"
)

const heading = "Imported from OpenClaw. Secrets are in .env beside this file."

// load puts the settings as they stand through justin's own loader, without
// the environment, which a service would not have.
func (im *importer) load() (faults, warnings []config.Problem) {
	var err error
	im.root.HeadComment = heading
	im.Settings, err = im.root.YAML()
	im.fail(err)

	stored := maps.Clone(im.variables)
	maps.Copy(stored, im.existing)
	loaded, err := config.Parse(im.Home, im.Settings, stored, []string{"HOME=" + im.getenv("HOME")})
	if failure, ok := errors.AsType[*config.Error](err); ok {
		return failure.Problems, failure.Warnings
	}
	im.loaded = loaded
	return nil, loaded.Warnings
}

func (im *importer) places() map[string]*document.Place {
	places := map[string]*document.Place{}
	im.root.Walk(func(s *document.Place) { places[s.Path] = s })
	return places
}

// dropInert removes the keys that justin makes no use of.
func (im *importer) dropInert() {
	faults, warnings := im.load()
	places := im.places()
	var keys []string
	index := regexp.MustCompile(`\[\d+]`)
	for _, p := range slices.Concat(warnings, faults) {
		if s := places[p.Key]; p.Inert && s != nil {
			if s.Key == "" {
				im.skip(label(s), "%s", p.Text)
			} else {
				keys = append(keys, index.ReplaceAllString(p.Key, "[]"))
			}
			s.Remove()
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
		places, dealtWith := im.places(), map[*document.Node]bool{}
		for _, p := range faults {
			if s := placeOf(&p, places); s != nil {
				s, switchable := extent(s, p)
				if !dealtWith[s.Node] {
					im.drop(s, switchable, p)
				}
				dealtWith[s.Node] = true
			}
		}
		if len(dealtWith) == 0 {
			im.fail(fmt.Errorf("these settings cannot be carried over:\n%w", &config.Error{Problems: faults}))
		}
	}
}

// placeOf returns a problem's place, or for a missing key its section. It gives the problem that place's label.
func placeOf(p *config.Problem, places map[string]*document.Place) *document.Place {
	for key := p.Key; key != ""; key = key[:max(0, strings.LastIndexAny(key, ".["))] {
		if s := places[key]; s != nil {
			p.Key = label(s) + p.Key[len(key):]
			return s
		}
	}
	return nil
}

// extent returns what a fault takes with it, and whether that can be switched
// off. Leaving out just one key of an account or a binding could widen it.
func extent(s *document.Place, p config.Problem) (_ *document.Place, switchable bool) {
	for whole := s; whole.Parent != nil && !p.Inert && s.Key != "defaultAccount"; whole = whole.Parent {
		switch in := whole.Parent.Path; {
		case in == "bindings", in == "triggers", in == "models.providers" && (s.Key == "baseUrl" || s.Key == "api"):
			return whole, false
		case in == "jobs", in == "mcp.servers", in == "channels", whole.Parent.Key == "accounts":
			return whole, whole.IsMapping() && !off(whole.Node)
		}
	}
	return s, false
}

func (im *importer) drop(s *document.Place, switchable bool, p config.Problem) {
	if switchable {
		im.switchOff(s.Node, label(s), p.Key+": "+p.Text)
		return
	}
	s.Remove()
	for in := s.Parent; in != nil; in = in.Parent {
		// Without its own model or hours, a heartbeat would cost more.
		if in.Key == "heartbeat" {
			in.Set("every", document.Text("0"))
			p.Text += "; the heartbeat is off until it has an interval in every"
		}
	}
	im.differs(p.Key, "left out, so the default holds: %s", p.Text)
}

func (im *importer) switchOff(n *document.Node, what, why string) {
	disable(n)
	im.differs(what, "off: %s. To have it, remove enabled: false from %s", why, what)
}

// narrowOwners keeps only the owners who were heard wherever justin would hear
// them, which is in every place that an account serves.
func (im *importer) narrowOwners() {
	im.root.Get("commands").Take("ownerAllowFrom")
	for _, account := range im.loaded.Accounts {
		for _, owner := range account.Owners {
			name := string(account.Service) + ":" + string(owner)
			if im.heardThroughout(account.Service, owner) {
				im.root.Section("commands").Add("ownerAllowFrom", name)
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
	im.root.Walk(func(s *document.Place) {
		// Under channels, a place is listed by its key alone.
		if s.IsMapping() && s.Empty() && !strings.HasPrefix(s.Path, "channels.") {
			s.Remove()
		}
	})
	im.dropFaults()
	_, warnings := im.load()
	places := im.places()
	for _, w := range warnings {
		placeOf(&w, places)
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
