// Package skills finds and reads SKILL.md files, as written for justin, OpenClaw
// or Claude, and holds the built-in skills.
//
// A change on disk shows in the next Load. A broken file costs only its own
// skill. Nothing in a mindset's folder can make a load hang, or read from
// outside that mindset's workspace.
package skills

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"justin/internal/text/document"
)

// A Skill is instructions for one kind of job.
type Skill struct {
	Name        string // one line, with no slash
	Description string // one line
	Always      bool   // the body belongs in every prompt
	Body        string // without front matter, and with {baseDir} replaced by Dir
	Dir         string // empty for a built-in skill

	hasFiles bool // besides its SKILL.md
}

// Instructions is the body as a model is given it, with the folder that its scripts are in.
func (s Skill) Instructions() string {
	if !s.hasFiles || strings.Contains(s.Body, s.Dir) {
		return s.Body
	}
	return s.Body + "\n\nThis skill's relative paths start in " + s.Dir
}

// A Problem is a file that was not taken as it stands, and why.
type Problem struct {
	Path, Cause string
	Loaded      bool // its skill was loaded all the same
}

func (p Problem) String() string { return p.Path + ": " + p.Cause }

// A Set is the skills of one mindset at one moment.
type Set struct {
	Skills   []Skill   // for the prompt, sorted by name
	Manual   []Skill   // used only when a person calls them
	Problems []Problem // faults for the owner to mend

	byName   map[string]*entry // also those that are not for the prompt
	unusable map[string]string // why not, by name
}

// Called returns the skill that a message such as "/renew-certificate now" calls.
// An underscore stands for a hyphen, since some services end a command there.
func (s Set) Called(message string) (Skill, bool) {
	words := strings.Fields(strings.ReplaceAll(message, "_", "-"))
	for _, skill := range slices.Concat(s.Skills, s.Manual) {
		if len(words) > 0 && strings.EqualFold(words[0], "/"+strings.ReplaceAll(skill.Name, "_", "-")) {
			return skill, true
		}
	}
	return Skill{}, false
}

// String lists the skills that load, and says why each of the others does not.
func (s Set) String() string {
	var text strings.Builder
	for _, skill := range s.Skills {
		state := "loads"
		if skill.Always {
			state = "always on"
		}
		fmt.Fprintf(&text, "- %s: %s\n", skill.Name, state)
	}
	for _, skill := range s.Manual {
		fmt.Fprintf(&text, "- %s: only when called by name\n", skill.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.unusable)) {
		fmt.Fprintf(&text, "- %s: left out, as %s\n", name, s.unusable[name])
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(&text, "- %s\n", problem)
	}
	return text.String()
}

// A Library loads skills, and reads a root again only when it has changed. It is safe for concurrent use.
type Library struct {
	// Shared lists the roots that only the owner can write to, whose symbolic links may lead anywhere.
	Shared []string
	// Disabled names skills that the owner has turned off.
	Disabled []string

	scans sync.Map // the last *scan of each root, by its path
}

// A User is a mindset, as far as that decides which skills it has.
type User struct {
	// Workspace holds its own skills, whose links must stay in there.
	Workspace string
	// Only, if not nil, names the only skills to use besides the built-in ones.
	Only []string
	// BinDir is a folder that answers requires.bins, besides PATH.
	BinDir string
	// Variables are the names that answer requires.env.
	Variables []string
}

//go:embed builtin
var builtinFiles embed.FS

var builtin = sync.OnceValue(func() *scan {
	s := new(scan)
	s.walk(builtinFiles, "builtin", nil)
	return s
})

// Load returns a user's own skills, the shared and the built-in ones. Of two with
// one name, the earlier wins. A root need not exist.
func (l *Library) Load(u User) Set {
	own := place{dir: u.Workspace, confined: true}
	scans := []*scan{l.current(own, "skills"), l.current(own, ".agents/skills")}
	for _, root := range l.Shared {
		scans = append(scans, l.current(place{dir: root}, "."))
	}

	set := Set{byName: map[string]*entry{}, unusable: map[string]string{}}
	for _, s := range append(scans, builtin()) {
		set.Problems = append(set.Problems, s.problems...)
		for _, e := range s.entries {
			if set.byName[e.Name] != nil {
				continue
			}
			if slices.Contains(l.Disabled, e.Name) {
				set.unusable[e.Name] = "justin.yaml turns it off"
				continue
			}
			set.byName[e.Name] = e
			switch lack := u.lack(e); {
			case lack != "":
				set.unusable[e.Name] = lack
			case e.manual:
				set.Manual = append(set.Manual, e.Skill)
			default:
				set.Skills = append(set.Skills, e.Skill)
			}
		}
	}
	slices.SortFunc(set.Skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return set
}

// current returns what a root holds now.
func (l *Library) current(in place, root string) *scan {
	last, _ := l.scans.Load(in.path(root))
	if s, ok := last.(*scan); ok && s.place == in && s.unchanged() {
		return s
	}
	s := &scan{place: in}
	s.walk(in, root, nil)
	l.scans.Store(in.path(root), s)
	return s
}

// lack says why a skill cannot be used, or is "".
func (u User) lack(e *entry) string {
	switch systems := words(e.metadata.Get("os")); {
	case u.Only != nil && e.Dir != "" && !slices.Contains(u.Only, e.Name):
		return "the mindset's `skills` does not list it"
	case len(systems) > 0 && !slices.Contains(systems, runtime.GOOS):
		return "it is for " + strings.Join(systems, " or ")
	case e.Always:
		return ""
	}
	needs := e.metadata.Get("requires")
	missing := slices.DeleteFunc(words(needs.Get("bins")), u.installed)
	if alternatives := words(needs.Get("anyBins")); len(alternatives) > 0 && !slices.ContainsFunc(alternatives, u.installed) {
		missing = append(missing, strings.Join(alternatives, " or "))
	}
	if len(missing) > 0 {
		return "it needs " + strings.Join(missing, ", ") + " installed"
	}
	granted := func(name string) bool { return slices.Contains(u.Variables, name) }
	if missing = slices.DeleteFunc(words(needs.Get("env")), granted); len(missing) > 0 {
		return "it needs " + strings.Join(missing, ", ") + " granted, with `justin grant ID --env NAME`"
	}
	return ""
}

// words reads a list that may be written as one line, or as the keys of a mapping.
func words(list *document.Node) (names []string) {
	switch {
	case list.Empty():
		return nil
	case !list.IsMapping():
		return strings.Fields(strings.Join(list.Texts(), " "))
	}
	for name := range list.Entries() {
		names = append(names, name)
	}
	return names
}

// installed refuses a path, which would let a skill test for files outside its workspace.
func (u User) installed(program string) bool {
	if strings.Contains(program, "/") {
		return false
	}
	_, err := exec.LookPath(program)
	if err != nil && u.BinDir != "" {
		_, err = exec.LookPath(filepath.Join(u.BinDir, program))
	}
	return err == nil
}
