package history

import (
	"encoding/hex"
	"slices"

	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// Digests stand for the content of files, by name. Unlike a [Mark], they mean
// the same to a later process.
type Digests map[string]string

// Digests covers the files that a mindset can put in a prompt without asking:
// its own, and the shared lists. They are as the last scan found them.
func (f *Folder) Digests() Digests {
	digests := Digests{}
	f.digest(digests, layout.EntersPrompt)
	f.store.shared.digest(digests, layout.IsList)
	return digests
}

func (f *Folder) digest(into Digests, wanted func(name string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.known == nil {
		f.record(byUnknown)
	}
	for name, file := range f.known {
		if wanted(name) {
			into[name] = hex.EncodeToString(file.digest[:])
		}
	}
}

// Since lists the files that were added, changed or deleted after before was taken.
func (d Digests) Since(before Digests) []string {
	return slices.Sorted(slices.Values(git.Differences(d, before)))
}
