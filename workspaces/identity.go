package workspaces

import (
	"cmp"
	"strings"

	"justin/internal/stamp"
	"justin/internal/text/clip"
	"justin/workspaces/internal/disk"
	"justin/workspaces/internal/layout"
)

// maxRoleRunes keeps a role short: it is in every other mindset's prompt.
const maxRoleRunes = 140

// Identity returns the name and the one-line role that IDENTITY.md gives.
// Either is empty if the file does not say. A change that a mindset may have
// made does not show: see [Workspace.Hold].
func (w *Workspace) Identity() (name, role string) {
	w.home.disk.Editing.Lock()
	text, _ := w.acceptedIdentity()
	w.home.disk.Editing.Unlock()
	return w.home.identityIn(text)
}

// identityText takes a link, or a file that cannot be read, for an empty one.
func (a *area) identityText() (raw string) {
	if stamp.Of(a.dir + "/" + layout.IdentityFile).Regular() {
		raw, _ = disk.ReadIn(a.dir, layout.IdentityFile)
	}
	return raw
}

func (h *Home) identityIn(raw string) (name, role string) {
	return parseIdentity(strings.TrimSpace(clip.End(h.disk.Plain(raw), MaxPromptBytes)))
}

func (h *Home) identityLines(prefix, raw string) string {
	name, role := h.identityIn(raw)
	return prefix + "Name: " + name + "\n" + prefix + "Role: " + role + "\n"
}

func (h *Home) sameIdentity(a, b string) bool {
	return a == b || h.identityLines("", a) == h.identityLines("", b)
}

// parseIdentity prefers fields, as in "- **Name:** Ada", and falls back on the
// first heading and the first sentence of prose.
func parseIdentity(text string) (name, role string) {
	var heading, prose, pending string
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		bare := strings.Trim(strings.ReplaceAll(strings.ReplaceAll(line, "*", ""), "`", ""), "#>-_ \t\n")
		key, value, isField := strings.Cut(bare, ":")
		key, value = strings.ToLower(strings.Trim(key, "_ ")), strings.Trim(value, "_ \"")
		switch {
		case bare == "" || isPlaceholder(bare):
		case isField && len(key) < 20 && strings.Count(key, " ") < 2:
			pending = key
			if value != "" && !isPlaceholder(value) {
				fields[key], pending = cmp.Or(fields[key], value), ""
			}
		case strings.HasPrefix(line, "#"):
			pending = key
			if heading == "" && len(fields) == 0 && !strings.HasPrefix(key, "identity") {
				heading = bare
			}
		case pending == "name" || pending == "role": // a value below its label
			fields[pending], pending = bare, ""
		case prose == "" && !strings.HasPrefix(line, "_"):
			prose = bare
		}
	}
	role = cmp.Or(fields["role"], fields["purpose"], fields["description"], fields["creature"], fields["theme"], fields["vibe"])
	if _, isForm := fields["name"]; role == "" && (isForm || !strings.Contains(text, "Name:")) {
		role, _, _ = strings.Cut(prose, ". ")
	}
	if heading == "Name" || heading == "Role" {
		heading = ""
	}
	return clip.Runes(cmp.Or(fields["name"], fields["identity"], heading), 60), clip.Runes(role, maxRoleRunes)
}

// isPlaceholder matches the hints in a form that nobody has filled in.
func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "(") || strings.HasPrefix(text, "<!--")
}
