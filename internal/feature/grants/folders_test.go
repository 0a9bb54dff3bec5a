package grants

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"justin/workspaces"
)

func TestOnlyTheOwnersLinksAreFollowed(t *testing.T) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	home, err := workspaces.Open(root+"/home", func(text string) string { return text })
	must(err)
	must(os.MkdirAll(root+"/code/plain", 0o700))
	must(os.MkdirAll(root+"/private/keys", 0o700))
	must(os.WriteFile(root+"/code/file", nil, 0o600))
	for link, target := range map[string]string{"owners": "code", "code/out": "../private", "code/home": "../home", "code/loop": "loop"} {
		must(os.Symlink(target, filepath.Join(root, link)))
	}
	var read []string
	for _, dir := range []string{"owners/plain", "owners/out", "code/out/keys", "code/home", "code/loop", "code/file/below"} {
		read = append(read, filepath.Join(root, dir))
	}
	cfg := Settings{Mindsets: map[string]Set{
		"writer": {Folders: []string{root + "/owners"}},
		"reader": {ReadOnly: read, SSHKeys: []string{root + "/owners/file", root + "/code/out/keys"}},
	}}
	if keys := cfg.SSHKeys("reader"); !slices.Equal(keys, []string{root + "/owners/file"}) {
		t.Errorf("the keys are %v", keys)
	}
	folders, err := cfg.Folders(home)
	must(err)
	// What leads nowhere stays as it is written.
	if !slices.Equal(folders["writer"], []workspaces.Grant{{Path: root + "/code", Writable: true}}) ||
		!slices.Equal(folders["reader"], []workspaces.Grant{{Path: root + "/code/plain"}, {Path: root + "/code/loop"}, {Path: root + "/code/file/below"}}) {
		t.Errorf("got %v", folders)
	}
}
