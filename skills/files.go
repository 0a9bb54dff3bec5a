package skills

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	pathPrefix   = "skills/"
	maxSkillSize = 256_000
)

// Body returns a skill's instructions, if the name is its SKILL.md: as
// skills/NAME/SKILL.md, or by the path under the skill's Dir.
func (s Set) Body(name string) (string, bool) {
	e, file := s.find(path.Clean(name))
	if e == nil || file != skillFile {
		return "", false
	}
	return e.Instructions(), true
}

// Locate returns the folder of the skill that a name is in, and the name's path
// on disk. Both are empty for a built-in skill, and if no skill has such a file.
func (s Set) Locate(name string) (dir, file string) {
	e, rest := s.find(path.Clean(name))
	if e == nil || e.Dir == "" {
		return "", ""
	}
	file = filepath.Join(e.Dir, rest)
	if _, err := os.Lstat(file); err != nil {
		return "", ""
	}
	return e.Dir, file
}

// find returns the skill that a clean path is in, and the rest of the path.
func (s Set) find(name string) (*entry, string) {
	if rest, ok := strings.CutPrefix(name, pathPrefix); ok {
		skill, file, _ := strings.Cut(rest, "/")
		return s.byName[skill], file
	}
	for _, e := range s.byName {
		if file, ok := strings.CutPrefix(name+"/", e.Dir+"/"); ok && e.Dir != "" {
			return e, strings.TrimSuffix(file, "/")
		}
	}
	return nil, ""
}

// A place is a folder on disk as an [fs.FS] whose Open never blocks. The zero
// place stands for the built-in skills.
type place struct {
	dir      string
	confined bool // links may not lead out of dir
}

func (p place) builtin() bool { return p.dir == "" }

func (p place) path(name string) string { return filepath.Join(p.dir, name) }

func (p place) Open(name string) (fs.File, error) {
	const flags = os.O_RDONLY | unix.O_NONBLOCK // or a FIFO would wait for a writer
	if !p.confined {
		return os.OpenFile(p.path(name), flags, 0)
	}
	// Through "/.", since OpenRoot too would wait on a FIFO.
	root, err := os.OpenRoot(p.dir + "/.")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flags, 0)
}

func readSkill(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, errors.New("it is not a regular file"))
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSkillSize+1))
	if len(data) > maxSkillSize {
		return nil, fmt.Errorf("it is larger than %d bytes; split it into several files", maxSkillSize)
	}
	return data, err
}
