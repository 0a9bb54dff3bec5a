package openclaw

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"justin/internal/config/env"
	"justin/internal/secret"
	"justin/internal/text/document"
)

func (im *importer) variable(name string) string {
	return cmp.Or(im.existing[name], im.variables[name], im.getenv(name))
}

// keep plans a variable for .env, unless it has a value there.
func (im *importer) keep(name, value string) {
	switch _, err := env.Set("", name, value); {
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
	if !env.IsVariable(name) {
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

func reference(name string) *document.Node { return document.Text("${" + name + "}") }

func (im *importer) carryVariables() {
	im.secretRefs = im.root.Take("secrets")
	if proxy := im.secretRefs.Get("egressProxy"); proxy.Text("enabled") == "true" {
		im.root.Section("secrets").Set("egressProxy", proxy) // the loader closes exec for it
	}
	variables, err := env.Read(im.Source)
	if err != nil {
		im.fail(err)
		return
	}
	inline := im.root.Take("env")
	for _, section := range []*document.Node{inline.Get("vars"), inline} {
		for name, value := range section.Entries() {
			variables[name] = cmp.Or(variables[name], value.Text())
		}
	}
	lookup := func(name string) string { return cmp.Or(im.getenv(name), variables[name]) }
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name != "PATH" && name != "HOME" && !strings.HasPrefix(name, "OPENCLAW_") {
			im.keep(name, env.Expand(variables[name], lookup))
		}
	}
}

// moveSecrets leaves only references in the settings, and sees to it that .env
// has what they refer to.
func (im *importer) moveSecrets() {
	im.root.Walk(func(s *document.Place) {
		if s.Get("source") != nil && s.Get("id") != nil {
			if s.Text("source") == "env" {
				*s.Node = *reference(s.Text("id"))
			} else {
				*s.Node = *reference(im.store(variableFor(s), im.fetch(s.Node)))
			}
		}
		if name, ok := strings.CutPrefix(s.Value, "$"); ok && env.IsVariable(name) && holdsSecret(s) {
			*s.Node = *reference(name)
		}
		refers := false
		literal := env.Expand(s.Value, func(name string) string {
			refers = true
			if name != "HOME" {
				im.keep(name, im.variable(name))
			}
			return im.variable(name)
		})
		if s.IsString() && !refers && s.Value != "" && holdsSecret(s) {
			*s.Node = *reference(im.store(variableFor(s), literal))
		}
	})
}

// moveCopies finds the secrets that also stand where no key gives them away.
func (im *importer) moveCopies() {
	var known secret.Redactor
	for name, value := range im.variables {
		if env.LooksSecret(name) {
			known.Add(value)
		}
	}
	im.root.Walk(func(s *document.Place) {
		switch redacted := known.Redact(s.Value); {
		case redacted == s.Value:
		case s.Key == "text" || s.Key == "prompt":
			s.Value = redacted
			im.skip(label(s), "a secret in it was removed; put that in .env and grant it")
		default:
			*s.Node = *reference(im.store(variableFor(s), env.Expand(s.Value, im.variable)))
		}
	})
}

// holdsSecret judges a value by its key, the option before it, or as a URL.
func holdsSecret(s *document.Place) bool {
	name := s.Key
	if s.Parent.Key == "args" {
		args := s.Parent.Items()
		i := slices.Index(args, s.Node)
		if option, _, joined := strings.Cut(s.Value, "="); joined && env.LooksSecret(option) {
			return true
		}
		if header, _, ok := strings.Cut(s.Value, ":"); ok && env.LooksSecret(header) {
			return true
		}
		if i > 0 && strings.HasPrefix(args[i-1].Value, "-") && !strings.Contains(args[i-1].Value, "=") {
			name = args[i-1].Value
		}
	}
	if u, err := url.Parse(s.Value); err == nil && u.Host != "" {
		return u.User != nil || slices.ContainsFunc(slices.Collect(maps.Keys(u.Query())), env.LooksSecret) || env.LooksSecret(name)
	}
	return name != "auth" && env.LooksSecret(name)
}

// variableFor names a variable after its place: DISCORD_RED_TOKEN.
func variableFor(s *document.Place) string {
	if s.Parent.Key == "env" {
		return s.Key
	}
	var words []string
	for word := range strings.SplitSeq(s.Path, ".") {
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
func (im *importer) fetch(ref *document.Node) string {
	source, id := ref.Text("source"), ref.Text("id")
	switch source {
	case "":
		return env.Expand(ref.Text(), im.variable)
	case "env":
		return im.variable(id)
	case "store":
		for _, row := range im.state(`SELECT name, value FROM secret_store_entries WHERE scope_kind = 'team' AND deleted_at_ms IS NULL`) {
			if row[0] == id {
				return row[1]
			}
		}
	case "file":
		provider := im.secretRefs.Get("providers", cmp.Or(ref.Text("provider"), im.secretRefs.Text("defaults", "file"), "default"))
		if provider.Text("mode") == "singleValue" {
			return im.secretFile(provider.Text("path"))
		}
		if file := im.locate(provider.Text("path")); file != "" {
			n := im.optional(file)
			for _, key := range strings.Split(id, "/")[1:] {
				n = n.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
			}
			return n.Text()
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
