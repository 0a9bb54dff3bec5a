package openclaw

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"justin/internal/paths"
)

// plan adds a file, unless an earlier one or the home has its place.
func (im *importer) plan(f file) {
	if im.planned[f.to] {
		return
	}
	im.planned[f.to] = true
	if _, err := os.Lstat(filepath.Join(im.Home, f.to)); err != nil {
		im.files = append(im.files, f)
	} else if !im.present(f) {
		im.skip(f.to, "the home has a different file there, which is kept")
	}
}

// present reports whether the home has the file already, as after an earlier import.
func (im *importer) present(f file) bool {
	there := filepath.Join(im.Home, f.to)
	if f.link != "" {
		link, _ := os.Readlink(there)
		return link == f.link
	}
	want, got := sha256.New(), sha256.New()
	return f.writeTo(want) == nil && (file{from: there}).writeTo(got) == nil && bytes.Equal(want.Sum(nil), got.Sum(nil))
}

// copyWorkspace plans an agent's files. A workspace that holds OpenClaw's home
// or justin's also holds their secrets, so of that only the notes are taken.
func (im *importer) copyWorkspace(from, to string) {
	if paths.Holds(from, im.Source) || paths.Holds(from, im.Home) {
		im.skip(from, "this workspace holds a whole home, so only its markdown, memory and skills are copied")
		entries, _ := os.ReadDir(from)
		for _, entry := range entries {
			if name := entry.Name(); filepath.Ext(name) == ".md" || name == "memory" || name == "skills" {
				im.copyTree(filepath.Join(from, name), filepath.Join(to, name), true)
			}
		}
		return
	}
	im.copyTree(from, to, true)
	im.copyTree(filepath.Join(from, ".agents", "skills"), filepath.Join(to, "skills"), true)
}

// copyTree plans a folder or a file, if there is one.
func (im *importer) copyTree(from, to string, followLinks bool) {
	if !exists(from) {
		return
	}
	im.fail(filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(from, path)
		why := reasonToLeave(rel, entry, err)
		if why != "" {
			im.skip(path, "%s", why)
		}
		switch leave := why != "" || rel != "." && im.carriedElsewhere(path, rel); {
		case leave && entry != nil && entry.IsDir():
			return filepath.SkipDir
		case leave || entry.IsDir():
		case entry.Type().IsRegular():
			im.copyFile(path, filepath.Join(to, rel))
		default:
			im.copyLink(path, rel, filepath.Join(to, rel), followLinks)
		}
		return nil
	}))
}

func (im *importer) copyFile(from, to string) {
	if info, err := os.Stat(from); err != nil || unix.Access(from, unix.R_OK) != nil {
		im.skip(from, "it cannot be read")
	} else {
		im.plan(file{to: to, from: from, mode: info.Mode()})
	}
}

func reasonToLeave(rel string, entry fs.DirEntry, err error) string {
	switch {
	case err != nil:
		return "it cannot be read"
	case rel == ".git":
		return "justin keeps one history for the whole home"
	case entry.IsDir() && slices.Contains([]string{"node_modules", ".venv", "venv"}, entry.Name()):
		return "installed packages are tied to their place; install them again"
	case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return "it is not a file"
	}
	return ""
}

// carriedElsewhere reports whether another step deals with a path.
func (im *importer) carriedElsewhere(path, rel string) bool {
	if rel == ".agents/skills" || rel == mcporterFile || im.isWorkspace(path) {
		return true
	}
	// Some workspaces are an agent's own folder, with its keys and transcripts.
	name := filepath.Base(rel)
	private := name == "sessions" || name == "models.json" || strings.HasPrefix(name, "auth") && filepath.Ext(name) == ".json" ||
		strings.HasPrefix(name, "openclaw-agent.sqlite")
	return private && slices.ContainsFunc(im.agents, func(a agent) bool {
		return a.dir == filepath.Dir(path) || path == filepath.Join(im.Source, "agents", a.id, "sessions")
	})
}

// copyLink keeps a link that stays in its tree, and copies the markdown or the
// skill that another points to. Any other could lead to a secret. A workspace's
// skills, and each of them, are always folders, as .agents/skills is merged into them.
func (im *importer) copyLink(path, rel, to string, follow bool) {
	link, _ := os.Readlink(path)
	target, _ := filepath.EvalSymlinks(path)
	switch inTree := rel != "." && !filepath.IsAbs(link) && filepath.IsLocal(filepath.Join(filepath.Dir(rel), link)); {
	case inTree && rel != "skills" && (filepath.Dir(rel) != "skills" || !holdsSkills(target)):
		im.plan(file{to: to, link: link})
	case follow && target != "" && !paths.Holds(target, im.Source) && (inTree || strings.HasSuffix(target, ".md") || holdsSkills(target)):
		im.copyTree(target, to, false)
	default:
		im.skip(path, "it links to %s, outside what is copied", link)
	}
}

func holdsSkills(dir string) bool {
	return exists(filepath.Join(dir, "SKILL.md")) || filepath.Base(dir) == "skills"
}
