package workspaces

import (
	"cmp"
	"embed"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/workspaces/internal/layout"
)

//go:embed starter
var starter embed.FS

var byStarter = Change{Author: "justin", Subject: "Add the starter files"}

// Seed writes the shared SOUL.md and USER.md into a home that has no
// workspaces folder yet.
func (h *Home) Seed() error {
	if stamp.Of(filepath.Join(h.Dir(), "workspaces")).Exists() {
		return nil
	}
	return h.shared.seed("workspaces", starterFiles("shared"))
}

// Seed creates the workspace, and the home's shared files, with the starter
// files for its ID. An ID that has none, or is given a role, starts from a
// template; name and role may be empty.
func (w *Workspace) Seed(name, role string) error {
	name, role = gist(name), gist(role)
	files := starterFiles("mindsets/" + w.id)
	if len(files) == 0 || role != "" {
		files = starterFiles("template")
	}
	name = cmp.Or(name, map[string]string{"pa": "PA"}[w.id], titleOf(w.id))
	fill := strings.NewReplacer("{name}", name, "{role}", cmp.Or(role, "Work that concerns "+name))
	for file, text := range files {
		files[file] = fill.Replace(text)
	}
	return w.SeedWith(files)
}

// SeedWith creates the workspace with the given files, by name, and an empty
// MEMORY.md. Like Seed it leaves alone a workspace that has any prompt file, so
// what an owner wrote or deleted stays that way.
func (w *Workspace) SeedWith(files map[string]string) error {
	disk.Reopen(w.dir)
	has := func(name string) bool { return stamp.Of(w.dir + "/" + name).Exists() }
	if err := w.home.Seed(); err != nil || slices.ContainsFunc(layout.PromptFiles, has) {
		return err
	}
	existed := stamp.Of(w.dir).Folder()
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	all := map[string]string{layout.MemoryFile: ""}
	maps.Copy(all, files)
	err := w.seed(".", all)
	if err != nil && existed { // a command may have emptied it and filled its disk
		slog.Warn("a workspace has no starter files", "dir", w.dir, "error", err)
		return nil
	}
	return err
}

// seed takes back what it wrote if it cannot write all, as the next start would
// take the rest for deleted by the owner.
func (a *area) seed(dir string, files map[string]string) error {
	return a.Edit(byStarter, func(root *os.Root) error {
		names := slices.Sorted(maps.Keys(files))
		for i, name := range names {
			if err := disk.Write(root, path.Join(dir, name), files[name]); err != nil {
				for _, written := range names[:i] {
					_ = root.Remove(path.Join(dir, written))
				}
				_ = root.Remove(dir) // only if it is empty
				return err
			}
		}
		return nil
	})
}

func starterFiles(set string) map[string]string {
	dir := path.Join("starter", set)
	files := map[string]string{}
	entries, _ := fs.ReadDir(starter, dir) // most IDs have no set of their own
	for _, entry := range entries {
		text, _ := starter.ReadFile(path.Join(dir, entry.Name()))
		files[entry.Name()] = string(text)
	}
	return files
}

// titleOf turns "day-job" into "Day Job".
func titleOf(id string) string {
	words := strings.FieldsFunc(id, func(r rune) bool { return r == '-' || r == '_' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:] // IDs are ASCII
	}
	return strings.Join(words, " ")
}
