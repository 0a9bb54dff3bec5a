package sandbox

import (
	"io/fs"
	"os"
	"path"
	"time"
)

// temporaryLife is how long systemd leaves an unused file in /tmp.
const temporaryLife = 10 * 24 * time.Hour

// sweep removes the entries of a temporary folder in which nothing has changed
// for long. What it cannot remove, it tries again next time.
func sweep(root *os.Root, dir string) {
	if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	entries, _ := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); !recent(entry) && (!entry.IsDir() || !holdsRecent(root, name)) {
			_ = root.RemoveAll(name)
		}
	}
}

func recent(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err != nil || time.Since(info.ModTime()) < temporaryLife
}

func holdsRecent(root *os.Root, name string) (found bool) {
	_ = fs.WalkDir(root.FS(), name, func(_ string, inner fs.DirEntry, err error) error {
		if found = err != nil || recent(inner); found {
			_ = root.Chtimes(name, time.Time{}, time.Now()) // so that the next sweep need not walk it
			return fs.SkipAll
		}
		return nil
	})
	return found
}
