package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"justin/internal/stamp"
	"justin/internal/text/document"
)

const (
	skillFile  = "SKILL.md"
	maxDepth   = 6
	maxFolders = 5000
	// A command can make any number of skills, large or broken, in its workspace.
	maxRootSize = 16 << 20
	maxProblems = 50
)

// An entry is a skill with what decides whether it is listed, and where it is.
type entry struct {
	Skill
	metadata *document.Node // says on which machines it is of use
	manual   bool           // it sets disable-model-invocation
	path     string         // of its SKILL.md, for people
}

// A scan is what one root held. It does not change once it is made.
type scan struct {
	place    place
	entries  []*entry
	problems []Problem

	watched []watch // all that was read
	flawed  bool    // a read failed for a reason that may pass without a change to the file
	folders int
	size    int // of the skill files read
}

type watch struct {
	path  string
	stamp stamp.Stamp
}

// watch comes before reading a file or folder, so that a change in between shows next time.
func (s *scan) watch(name string) stamp.Stamp {
	if s.place.builtin() {
		return stamp.Stamp{}
	}
	w := watch{s.place.path(name), stamp.OfTarget(s.place.path(name))}
	s.watched = append(s.watched, w)
	return w.stamp
}

func (s *scan) unchanged() bool {
	return !s.flawed && !slices.ContainsFunc(s.watched, func(w watch) bool { return !w.stamp.VouchesFor(stamp.OfTarget(w.path)) })
}

func (s *scan) walk(files fs.FS, folder string, parents []stamp.Stamp) {
	s.folders++
	if s.folders > maxFolders {
		if s.folders == maxFolders+1 {
			s.report(folder, fmt.Errorf("only the first %d folders are searched; move those that hold no skills", maxFolders))
		}
		return
	}
	here := s.watch(folder)
	if slices.ContainsFunc(parents, here.SameFile) {
		return // a link back up
	}
	names, err := fs.ReadDir(files, folder)
	if err != nil {
		if absent := len(parents) == 0 && errors.Is(err, fs.ErrNotExist); !absent && !errors.Is(err, unix.ENOTDIR) {
			s.report(folder, err)
		}
		return
	}
	if i := slices.IndexFunc(names, func(n fs.DirEntry) bool { return strings.EqualFold(n.Name(), skillFile) }); i >= 0 {
		file := path.Join(folder, names[i].Name())
		if len(parents) > 0 {
			s.add(files, file, len(names) > 1)
			return
		}
		s.report(file, errors.New("move it into a folder of its own, named after the skill"))
	}
	if len(parents) == maxDepth {
		return
	}
	for _, n := range names {
		if n.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 && n.Name()[0] != '.' && n.Name() != "node_modules" {
			s.walk(files, path.Join(folder, n.Name()), append(parents, here))
		}
	}
}

// read returns a SKILL.md. A link in its place may lead to another SKILL.md, as
// a dotfile manager's does, or within its folder. The skill's author, or a
// mindset that was granted its folder, must not point it at any file they like.
func (s *scan) read(files fs.FS, file string) ([]byte, error) {
	if !s.place.builtin() && !s.place.confined {
		file = s.place.path(file)
		if target, err := filepath.EvalSymlinks(file); err == nil && strings.EqualFold(filepath.Base(target), skillFile) {
			file = target
		}
		files, file = place{dir: filepath.Dir(file), confined: true}, filepath.Base(file)
	}
	return readSkill(files, file)
}

func (s *scan) add(files fs.FS, file string, hasOthers bool) {
	folder, e := path.Dir(file), &entry{path: s.place.path(file)}
	if s.size > maxRootSize {
		s.report(file, fmt.Errorf("the skills beside it already take %d MiB; remove some", maxRootSize>>20))
		return
	}
	s.watch(file)
	data, err := s.read(files, file)
	s.size += len(data)
	if err == nil {
		err = e.parse(data)
	}
	if err != nil {
		s.report(file, err)
		if !errors.Is(err, errMetadata) {
			return
		}
	}
	e.Name = strings.ReplaceAll(oneLine(cmp.Or(e.Name, path.Base(folder)), maxName), "/", "-")
	if !s.place.builtin() {
		e.Dir = s.place.path(folder)
	}
	e.Body = strings.ReplaceAll(e.Body, "{baseDir}", cmp.Or(e.Dir, pathPrefix+e.Name))
	e.hasFiles = hasOthers && e.Dir != ""
	if i := slices.IndexFunc(s.entries, func(other *entry) bool { return other.Name == e.Name }); i >= 0 {
		s.report(file, fmt.Errorf("%s has the name %q too; rename one", s.entries[i].path, e.Name))
		return
	}
	s.entries = append(s.entries, e)
}

func (s *scan) report(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	s.flawed = s.flawed || errors.As(err, new(unix.Errno)) && !errors.Is(err, fs.ErrNotExist)
	if len(s.problems) < maxProblems {
		s.problems = append(s.problems, Problem{s.place.path(name), err.Error(), errors.Is(err, errMetadata)})
	}
}
