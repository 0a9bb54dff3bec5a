package history

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/lazy"
	"justin/internal/paths"
	"justin/internal/stamp"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// version returns what git may hold of one of the folder's files, which is the
// zero value if nothing, and why that is not all of it.
func (f *Folder) version(name, raw string, seen stamp.Stamp) (git.File, layout.Reason) {
	if f.layout(name, false).Working && isBinary(raw) {
		return git.File{}, notSmallText
	}
	switch file, ok := f.store.versionOf(f.prefix+name, raw, seen); {
	case !ok:
		return git.File{}, withSecret
	case file.Content != raw && file.Content != disk.Decode(raw):
		return file, masked
	default:
		return file, ""
	}
}

// versionOf returns what git may hold of a file. One that a mask could break is
// held whole or not at all.
func (s *Store) versionOf(name, raw string, seen stamp.Stamp) (git.File, bool) {
	if layout.IsMarkdown(name) && strings.Contains(raw, "\x00") {
		raw = disk.Decode(raw) // git cannot show or merge UTF-16
	}
	file := git.File{Mode: git.Plain, Content: s.disk.Scrub(raw)}
	if seen.Executable() {
		file.Mode = git.Executable
	}
	if name == layout.ConfigFile && (file.Content != raw || literalSecret().MatchString(disk.Decode(raw))) {
		slog.Warn("justin.yaml holds a secret, so it is not versioned or backed up; move the secret to .env and write ${NAME}")
		return file, false
	}
	if file.Content != raw {
		file.Content = disk.LinesLike(disk.Decode(raw), file.Content)
		if !layout.IsMarkdown(name) && isBinary(raw) || slices.Contains([]string{".json", ".yaml", ".yml", ".toml"}, strings.ToLower(path.Ext(name))) {
			return file, false
		}
	}
	return file, s.disk.Redact(name) == name
}

func isBinary(raw string) bool { return strings.Contains(disk.Decode(raw), "\x00") }

// literalSecret matches a credential that is written out instead of being
// given as ${NAME}, even one that the redactor has not been told about.
var literalSecret = lazy.Regexp(`(?i)(token|secret|password|passwd|key|authorization|cookie)["']?\s*[:=]\s*` +
	`(?:[|>]-?\s+)?["']?(?:(?:bearer|basic|bot) )?\w[\w+/.:~!@#%^&*-]{7,}` +
	`|://[^/\s:@$]+:[^/\s@$]+@`)

// Preserve sees to it that a file's text is in a commit before author replaces
// it, if it is memory or has history. Without git only memory is protected.
func (s *Store) Preserve(ctx context.Context, file, author string) error {
	for _, f := range s.folders() {
		name, inside := paths.Rel(f.dir, file)
		if !inside || !f.layout.Keeps(name) {
			continue
		}
		f.mu.Lock()
		f.recordUnclaimed()
		f.record(Change{Author: author, Subject: "Save " + name + " before it is overwritten"})
		f.queueOpen()
		kept := f.known[name].kept
		f.mu.Unlock()
		if !kept && !layout.IsMemory(name) || f.layout(name, false).Working { // work goes on while git cannot
			continue
		}
		raw, _ := disk.ReadIn(f.dir, name)
		version, _ := s.versionOf(f.prefix+name, raw, stamp.Stamp{})
		err := errors.New("it has no history, as when its folder holds a repository of its own")
		if kept {
			err = s.WithGit(ctx, nil)
		}
		if err != nil && !f.repo.Holds(ctx, f.prefix+name, version.Content) && (layout.IsMemory(name) || !errors.Is(err, git.ErrMissing)) {
			return fmt.Errorf("%s is not changed, as that could not be undone (%w); add to it, or write another file", name, err)
		}
	}
	return nil
}
