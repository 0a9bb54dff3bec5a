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
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"justin/internal/text/document"
)

// A Skill is instructions for one kind of job.
type Skill struct {
	Name        string // one line, with no slash
	Description string // one line
	Always      bool   // the body belongs in every prompt
	Body        string // without front matter, and with {baseDir} replaced by Dir
	Dir         string // empty for a built-in skill
}

// A Problem is a file that was not taken as it stands, and why.
type Problem struct{ Path, Cause string }

func (p Problem) String() string { return p.Path + ": " + p.Cause }

// A Set is the skills of one mindset at one moment.
type Set struct {
	Skills   []Skill   // for the prompt, sorted by name
	Problems []Problem // faults for the owner to mend

	byName map[string]*entry // also those that are not for the prompt
}

// A Library loads skills. It is safe for concurrent use.
type Library struct {
	// Shared lists the roots that only the owner can write to, whose symbolic
	// links may lead anywhere. Any other root is taken to be WORKSPACE/skills or
	// WORKSPACE/.agents/skills, and its links must stay in that workspace.
	Shared []string
	// Disabled names skills that the owner has turned off.
	Disabled []string
	// Getenv answers requires.env.
	Getenv func(name string) string
}

//go:embed builtin
var builtinFiles embed.FS

// Load returns the skills in roots and the built-in ones. Of two with one name,
// that in the earlier root wins. A root need not exist.
func (l *Library) Load(roots ...string) Set {
	var scans []*scan
	for _, root := range roots {
		scans = append(scans, scanRoot(root, slices.Contains(l.Shared, root)))
	}
	builtin := new(scan)
	builtin.walk(builtinFiles, "builtin", nil)

	set := Set{byName: map[string]*entry{}}
	for _, s := range append(scans, builtin) {
		set.Problems = append(set.Problems, s.problems...)
		for _, e := range s.entries {
			if set.byName[e.Name] != nil || slices.Contains(l.Disabled, e.Name) {
				continue
			}
			set.byName[e.Name] = e
			if !e.manual && l.suits(e) {
				set.Skills = append(set.Skills, e.Skill)
			}
		}
	}
	slices.SortFunc(set.Skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return set
}

// suits reports whether this machine has what a skill needs.
func (l *Library) suits(e *entry) bool {
	missing := func(program string) bool { return !installed(program) }
	unset := func(variable string) bool { return l.Getenv(variable) == "" }
	needs := e.metadata.Get("requires")
	switch systems, alternatives := words(e.metadata.Get("os")), words(needs.Get("anyBins")); {
	case len(systems) > 0 && !slices.Contains(systems, runtime.GOOS):
		return false
	case e.Always:
		return true
	case len(alternatives) > 0 && !slices.ContainsFunc(alternatives, installed):
		return false
	default:
		return !slices.ContainsFunc(words(needs.Get("bins")), missing) && !slices.ContainsFunc(words(needs.Get("env")), unset)
	}
}

// words reads a list that may be written as one line.
func words(list *document.Node) []string {
	if list.Empty() {
		return nil
	}
	return strings.Fields(strings.Join(list.Texts(), " "))
}

// installed refuses a path, which would let a skill test for files outside its workspace.
func installed(program string) bool {
	if strings.Contains(program, "/") {
		return false
	}
	_, err := exec.LookPath(program)
	return err == nil
}
