package schema

import (
	"path/filepath"
	"strings"

	"justin/internal/config/env"
)

func (v Value) expand(text string) string { return env.Expand(text, v.variable) }

func (v Value) variable(name string) string {
	text := v.r.Variables[name]
	if text == "" {
		v.Fail("${%s} is not set; add %s=… to %s, or write $${%s} for the text itself", name, name, filepath.Join(filepath.Dir(v.r.File), env.File), name)
	}
	if env.LooksSecret(name) {
		v.r.Hide(text)
	}
	return text
}

// Secret reads a literal, "${NAME}", "$NAME" or {source: env, id: NAME}.
func (v Value) Secret() string {
	v = v.top()
	v.under, v.kind = nil, "secret"
	var text string
	switch {
	case v.node == nil:
	case v.IsMapping():
		v.Get("provider")
		id := v.Get("id")
		if source := v.Get("source"); source.Text() != "env" {
			source.Fail(`only "env" is supported; put the secret in .env and write "${NAME}"`)
		} else if name := id.Need("name the variable"); name != "" {
			text = v.variable(name)
		}
	case strings.HasPrefix(v.node.Value, "$") && env.IsVariable(v.node.Value[1:]):
		text = v.variable(v.node.Value[1:])
	default:
		if text = v.Text(); len(text) >= 16 && text == v.node.Value {
			v.Warn(`a secret does not belong in this file; move it to .env and write "${NAME}"`)
		}
	}
	text = strings.TrimSpace(text)
	v.r.Hide(text)
	// A header's value also turns up without its scheme.
	if _, credentials, ok := strings.Cut(text, " "); ok {
		v.r.Hide(credentials)
	}
	return text
}

// Table reads headers or variables, some of which may be secrets.
func (v Value) Table() map[string]string {
	if !v.IsSet() {
		return nil
	}
	table := map[string]string{}
	for name, entry := range v.Entries() {
		if env.LooksSecret(name) || entry.IsMapping() {
			table[name] = entry.Secret()
		} else {
			table[name] = entry.Text()
		}
	}
	return table
}

// Hide records secrets.
func (r *Reader) Hide(secrets ...string) { r.Secrets = append(r.Secrets, secrets...) }
