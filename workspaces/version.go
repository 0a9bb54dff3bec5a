package workspaces

import (
	"log/slog"
	"path"
	"slices"
	"strings"

	"justin/internal/stamp"
	"justin/workspaces/internal/git"
)

// version returns what git may hold of one of the area's files, which is the
// zero value if nothing, and why that is not all of it.
func (a *area) version(name, raw string, seen stamp.Stamp) (git.File, Reason) {
	if a.layout(name)&working != 0 && isBinary(raw) {
		return git.File{}, notSmallText
	}
	switch file, ok := a.home.versionOf(a.prefix+name, raw, seen); {
	case !ok:
		return git.File{}, withSecret
	case file.Content != raw && file.Content != decode(raw):
		return file, masked
	default:
		return file, ""
	}
}

// versionOf returns what git may hold of a file. One that a mask could break is
// held whole or not at all.
func (h *Home) versionOf(name, raw string, seen stamp.Stamp) (git.File, bool) {
	if isMarkdown(name) && strings.Contains(raw, "\x00") {
		raw = decode(raw) // git cannot show or merge UTF-16
	}
	file := git.File{Mode: git.Plain, Content: h.scrub(raw)}
	if seen.Executable() {
		file.Mode = git.Executable
	}
	if name == configFile && (file.Content != raw || literalSecret().MatchString(decode(raw))) {
		slog.Warn("justin.yaml holds a secret, so it is not versioned or backed up; move the secret to .env and write ${NAME}")
		return file, false
	}
	if file.Content != raw {
		file.Content = linesLike(decode(raw), file.Content)
		if !isMarkdown(name) && isBinary(raw) || slices.Contains([]string{".json", ".yaml", ".yml", ".toml"}, strings.ToLower(path.Ext(name))) {
			return file, false
		}
	}
	return file, h.redact(name) == name
}

func isBinary(raw string) bool { return strings.Contains(decode(raw), "\x00") }
