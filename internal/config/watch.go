package config

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"justin/internal/stamp"
)

const (
	// quietTime is how long a file must be left alone before it is read.
	quietTime = 200 * time.Millisecond
	// absenceTime is how long an editor may take to put back a file that it has emptied or moved away.
	absenceTime = 3 * time.Second
)

// Watch calls changed once it is watching, and whenever justin.yaml or .env has
// been saved, until ctx ends. It watches folders, since editors replace files.
//
// Another save may begin at any moment, so changed must read the files and then
// ask whole. If that is false it has to drop what it read, and is called again.
func Watch(ctx context.Context, home string, changed func(whole func() bool)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	files, err := follow(watcher, home)
	if err != nil {
		return err
	}
	due, absent := time.NewTimer(quietTime), map[string]bool{}
	defer due.Stop()
	seen := stampSettings(home)
	whole := func() bool {
		before := seen
		seen = stampSettings(home)
		same := slices.EqualFunc(before, seen, func(a, b stamp.Stamp) bool { return a == b || a.SameFile(b) })
		if !same {
			due.Reset(quietTime)
		}
		return same
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-watcher.Errors:
			slog.Debug("a change to the settings may have been missed", "reason", err)
			due.Reset(quietTime)
		case event := <-watcher.Events:
			file := filepath.Clean(event.Name)
			if !slices.Contains(files, file) {
				continue
			}
			seen = stampSettings(home)
			if absent[file] = true; stamp.OfTarget(file).Size() > 0 {
				delete(absent, file)
			}
			due.Reset(quietTime)
			if len(absent) > 0 {
				due.Reset(absenceTime)
			}
		case <-due.C:
			clear(absent)
			if files, err = follow(watcher, home); err != nil {
				return err
			}
			changed(whole)
		}
	}
}

func stampSettings(home string) []stamp.Stamp {
	return []stamp.Stamp{stamp.OfTarget(filepath.Join(home, File)), stamp.OfTarget(filepath.Join(home, EnvFile))}
}

// follow watches the settings files, and those that they are links to.
func follow(watcher *fsnotify.Watcher, home string) ([]string, error) {
	home, err := filepath.EvalSymlinks(home)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range []string{File, EnvFile} {
		file := filepath.Join(home, name)
		files = append(files, file)
		if target, err := filepath.EvalSymlinks(file); err == nil {
			files = append(files, target)
		}
	}
	for _, file := range files {
		if err := watcher.Add(filepath.Dir(file)); err != nil {
			return nil, err
		}
	}
	return files, nil
}
