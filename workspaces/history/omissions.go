package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/paths"
	"justin/internal/stamp"
	"justin/workspaces/internal/layout"
)

// The reasons that follow from what is on disk.
const (
	foreign      layout.Reason = "checkouts and Python environments"
	withSecret   layout.Reason = "holding a secret, which belongs in .env"
	masked       layout.Reason = "backed up, but with a secret masked"
	notSmallText layout.Reason = "too large, or not text"
	special      layout.Reason = "links and special files"
	unreadable   layout.Reason = "unreadable"
)

// Omissions lists all that is in the home and its workspaces but is not
// versioned, as of the last [Store.Flush]. No member is named. A folder's path
// ends with a slash. Paths are relative to the home, unless they lie outside it.
func (s *Store) Omissions() map[layout.Reason][]string {
	omissions, folders := map[layout.Reason][]string{}, slices.DeleteFunc(s.folders(), (*Folder).Private)
	for _, f := range folders {
		var omit omitFunc
		omit = func(why layout.Reason, name string) {
			abs := filepath.Join(f.dir, name)
			switch inHome := f == s.shared && name != "."; {
			case why == "" || abs == f.repo.Dir:
				return
			case inHome && slices.ContainsFunc(folders, func(other *Folder) bool { return other.dir == abs }):
				return
			case inHome && slices.ContainsFunc(folders, func(other *Folder) bool { return paths.Encloses(abs, other.dir) }):
				entries, _ := f.readDir(name) // if it is unreadable, the workspace is listed as such
				for _, entry := range entries {
					omit(why, filepath.Join(name, entry.Name()))
				}
				return
			case stamp.Of(abs).Folder():
				abs += "/"
			case why == layout.TooMany:
				abs = filepath.Dir(abs) + "/"
			}
			omissions[why] = append(omissions[why], s.disk.Redact(cmp.Or(strings.TrimPrefix(abs, s.disk.Dir+"/"), "./")))
		}
		f.mu.Lock()
		for name, seen := range f.scan(omit) {
			if !seen.watchOnly {
				omit(f.known[name].omitted, name)
			}
		}
		f.mu.Unlock()
	}
	for why, names := range omissions {
		slices.Sort(names)
		omissions[why] = slices.Compact(names)
	}
	return omissions
}

// omitFunc is told of a path that a scan passes over. It may be nil.
type omitFunc func(why layout.Reason, name string)

func (omit omitFunc) all(why layout.Reason, names ...string) {
	for i := 0; omit != nil && i < len(names); i++ {
		omit(why, names[i])
	}
}
