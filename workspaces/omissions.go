package workspaces

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Reason says why a file or folder is not in the backup as it is on disk.
type Reason string

const (
	hidden       Reason = "hidden"
	generated    Reason = "dependencies, build output and logs"
	attachments  Reason = "attachments"
	foreign      Reason = "checkouts and Python environments"
	credentials  Reason = "named like credentials"
	withSecret   Reason = "holding a secret, which belongs in .env"
	masked       Reason = "backed up, but with a secret masked"
	notSmallText Reason = "too large, or not text"
	tooMany      Reason = "too many files, or too deep"
	special      Reason = "links and special files"
	unreadable   Reason = "unreadable"
	stray        Reason = "in no workspace"
	private      Reason = "members' private files"
	inFlight     Reason = "transcripts, closed tickets and usage"
	unwritten    Reason = "in the backup, but not safe to write here"
)

// Omissions are the paths that a backup leaves out. A folder's ends with a
// slash. They are relative to the home, unless they lie outside it.
type Omissions map[Reason][]string

// String gives a line to each reason, with its first few paths.
func (o Omissions) String() string {
	const shown = 12
	var out strings.Builder
	for _, why := range slices.Sorted(maps.Keys(o)) {
		var names []string
		for _, name := range o[why][:min(len(o[why]), shown)] {
			if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, ", ") {
				name = quoted
			}
			names = append(names, name)
		}
		if more := len(o[why]) - shown; more > 0 {
			names = append(names, fmt.Sprintf("and %d more (see %s on the branch %s)", more, omissionsFile, snapshotBranch))
		}
		fmt.Fprintf(&out, "  %s: %s\n", why, strings.Join(names, ", "))
	}
	return out.String()
}

// Omissions lists all that is in the home and its workspaces but is not
// versioned, as of the last [Home.Flush]. No member is named.
func (h *Home) Omissions() Omissions {
	o := Omissions{}
	for _, a := range h.areas() {
		if a.repo.Dir == h.shared.repo.Dir {
			a.mu.Lock()
			s := survey{area: a, found: a.scan(), listings: a.listings, known: maps.Clone(a.known), into: o}
			a.mu.Unlock()
			s.folder(".")
		}
	}
	for _, names := range o {
		slices.Sort(names)
	}
	return o
}

// A survey holds a scan against the disk. Whatever the scan did not find is an
// omission, so that no rule can leave a file out unlisted.
type survey struct {
	*area
	found    map[string]sighting
	listings map[string]listing
	known    map[string]knownFile
	into     Omissions
}

func (s survey) add(why Reason, name string, folder bool) {
	name = filepath.Join(s.dir, name)
	if rel, ok := within(s.home.dir, name); ok {
		name = rel
	}
	if folder {
		name += "/"
	}
	s.into[why] = append(s.into[why], s.home.redact(name))
}

func (s survey) folder(dir string) {
	entries, err := readFolder(s.dir, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.add(unreadable, dir, true)
	}
	var surplus bool
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch why := s.reason(name, entry); {
		case why == tooMany && !entry.IsDir():
			surplus = true
		case why != "":
			s.add(why, name, entry.IsDir())
		case entry.IsDir() && !s.hasOwnPlace(name):
			s.folder(name)
		}
	}
	if surplus {
		s.add(tooMany, dir, true)
	}
}

// hasOwnPlace reports whether a folder is the history itself, or is surveyed as another area.
func (s survey) hasOwnPlace(name string) bool {
	abs := filepath.Join(s.dir, name)
	return abs == s.repo.Dir || slices.ContainsFunc(s.home.areas(), func(a *area) bool { return a.dir == abs })
}

// reason is empty for a file that is versioned whole, and for a folder to look into.
func (s survey) reason(name string, entry fs.DirEntry) Reason {
	if s.area == s.home.shared {
		switch abs := filepath.Join(s.dir, name); {
		case isPrivate(name):
			return private
		case name == "state":
			return inFlight
		case entry.IsDir() && (abs == s.repo.Dir || slices.ContainsFunc(s.home.areas(), func(a *area) bool { return liesIn(abs, a.dir) })):
			return ""
		}
	}
	l, listed := s.listings[name]
	_, found := s.found[name]
	kept, why := s.layout(name), exclusion(name)
	switch {
	case !entry.IsDir() && !entry.Type().IsRegular():
		return special
	case found:
		return s.known[name].omitted
	case l.foreign || !listed && kept&working != 0 && s.listings[path.Dir(name)].foreign:
		return foreign
	case listed:
		return ""
	case why != "" && kept&asFile == 0:
		return why
	case kept == ignored || kept&asFile == 0 && !entry.IsDir() || kept&asFolder == 0 && entry.IsDir():
		return stray
	}
	if info, err := entry.Info(); err == nil && !entry.IsDir() && info.Size() > maxWorkingBytes {
		return notSmallText
	}
	return tooMany
}
