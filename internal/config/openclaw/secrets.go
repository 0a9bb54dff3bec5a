package openclaw

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/secret"
)

func (im *importer) variable(name string) string {
	return cmp.Or(im.existing[name], im.variables[name], im.getenv(name))
}

// keep plans a variable for .env, unless it has a value there.
func (im *importer) keep(name, value string) {
	switch _, err := config.WithVariable("", name, value); {
	case value == "" || im.variables[name] != "" || im.existing[name] == value:
	case im.existing[name] != "":
		im.skip("the variable "+name, ".env already has another value for it")
	case err != nil:
		im.skip("the variable "+name, "%v", err)
	default:
		im.variables[name] = value
	}
}

// store plans a secret for .env under name or one like it, and returns that.
func (im *importer) store(name, value string) string {
	name = upperSlug(name)
	if !config.IsVariable(name) {
		name = "SECRET_" + name
	}
	name = unique(name, "_", func(name string) bool {
		held := cmp.Or(im.existing[name], im.variables[name])
		return held != "" && held != value
	})
	im.keep(name, value)
	return name
}

// upperSlug spells a name as a variable's.
func upperSlug(name string) string { return strings.ToUpper(strings.ReplaceAll(slug(name), "-", "_")) }

func reference(name string) *node { return text("${" + name + "}") }

func (im *importer) carryVariables() {
	im.secretRefs = im.root.take("secrets")
	variables, err := config.ReadEnv(im.Source)
	if err != nil {
		im.fail(err)
		return
	}
	env := im.root.take("env")
	for _, section := range []*node{env.get("vars"), env} {
		for name, value := range section.entries() {
			variables[name] = cmp.Or(variables[name], value.text())
		}
	}
	lookup := func(name string) string { return cmp.Or(im.getenv(name), variables[name]) }
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name != "PATH" && name != "HOME" && !strings.HasPrefix(name, "OPENCLAW_") {
			im.keep(name, config.Expand(variables[name], lookup))
		}
	}
}

// moveSecrets leaves only references in the settings, and sees to it that .env
// has what they refer to.
func (im *importer) moveSecrets() {
	im.root.walk(func(s *spot) {
		if s.get("source") != nil && s.get("id") != nil {
			if s.text("source") == "env" {
				*s.node = *reference(s.text("id"))
			} else {
				*s.node = *reference(im.store(variableFor(s), im.fetch(s.node)))
			}
		}
		if name, ok := strings.CutPrefix(s.value, "$"); ok && config.IsVariable(name) && holdsSecret(s) {
			*s.node = *reference(name)
		}
		refers := false
		literal := config.Expand(s.value, func(name string) string {
			refers = true
			if name != "HOME" {
				im.keep(name, im.variable(name))
			}
			return im.variable(name)
		})
		if s.is(stringKind) && !refers && s.value != "" && holdsSecret(s) {
			*s.node = *reference(im.store(variableFor(s), literal))
		}
	})
}

// moveCopies finds the secrets that also stand where no key gives them away.
func (im *importer) moveCopies() {
	var known secret.Redactor
	for name, value := range im.variables {
		if config.LooksSecret(name) {
			known.Add(value)
		}
	}
	im.root.walk(func(s *spot) {
		switch redacted := known.Redact(s.value); {
		case redacted == s.value:
		case s.key == "text" || s.key == "prompt":
			s.value = redacted
			im.skip(s.path, "a secret in it was removed; put that in .env and grant it")
		default:
			*s.node = *reference(im.store(variableFor(s), config.Expand(s.value, im.variable)))
		}
	})
}

// holdsSecret judges a value by its key, the option before it, or as a URL.
func holdsSecret(s *spot) bool {
	name := s.key
	if s.parent.key == "args" {
		i := slices.Index(s.parent.items, s.node)
		if option, _, joined := strings.Cut(s.value, "="); joined && config.LooksSecret(option) {
			return true
		}
		if header, _, ok := strings.Cut(s.value, ":"); ok && config.LooksSecret(header) {
			return true
		}
		if i > 0 && strings.HasPrefix(s.parent.items[i-1].value, "-") && !strings.Contains(s.parent.items[i-1].value, "=") {
			name = s.parent.items[i-1].value
		}
	}
	if u, err := url.Parse(s.value); err == nil && u.Host != "" {
		return u.User != nil || slices.ContainsFunc(slices.Collect(maps.Keys(u.Query())), config.LooksSecret) || config.LooksSecret(name)
	}
	return name != "auth" && config.LooksSecret(name)
}

// variableFor names a variable after its place: DISCORD_RED_TOKEN.
func variableFor(s *spot) string {
	if s.parent.key == "env" {
		return s.key
	}
	var words []string
	for word := range strings.SplitSeq(s.path, ".") {
		if !slices.Contains([]string{"channels", "accounts", "models", "providers", "servers", "headers", "tools"}, word) {
			words = append(words, word)
		}
	}
	name := strings.NewReplacer("Token", "_token", "Key", "_key", "Password", "_password").Replace(strings.Join(words, "_"))
	if name == "discord_token" {
		return "DISCORD_BOT_TOKEN"
	}
	return name
}

// fetch returns the secret that a value stands for, or "".
func (im *importer) fetch(ref *node) string {
	source, id := ref.text("source"), ref.text("id")
	switch source {
	case "":
		return config.Expand(ref.text(), im.variable)
	case "env":
		return im.variable(id)
	case "store":
		for _, row := range im.state(`SELECT name, value FROM secret_store_entries WHERE scope_kind = 'team' AND deleted_at_ms IS NULL`) {
			if row[0] == id {
				return row[1]
			}
		}
	case "file":
		provider := im.secretRefs.get("providers", cmp.Or(ref.text("provider"), im.secretRefs.text("defaults", "file"), "default"))
		if provider.text("mode") == "singleValue" {
			return im.secretFile(provider.text("path"))
		}
		if file := im.locate(provider.text("path")); file != "" {
			n := im.optional(file)
			for _, key := range strings.Split(id, "/")[1:] {
				n = n.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
			}
			return n.text()
		}
	default:
		im.skip("the secret "+id, "it comes from a program, and an import runs none")
	}
	return ""
}

func (im *importer) secretFile(path string) string {
	content, err := os.ReadFile(im.locate(path))
	if err != nil {
		im.skip("the secret in "+path, "the file cannot be read")
	}
	return strings.TrimSpace(string(content))
}
