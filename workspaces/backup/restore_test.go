package backup_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"justin/workspaces/backup"
	"justin/workspaces/internal/hometest"
)

func (v *vault) restore() (*hometest.World, backup.Restored) {
	v.Helper()
	dir := filepath.Join(v.TempDir(), "new")
	restored, err := v.into(dir).Restore(v.Context(), v.remote, "", func([]byte) error { return nil })
	v.Must(err)
	return hometest.Open(v.TB, dir), restored
}

// filesIn describes each file and link below dir, by its path from there.
func filesIn(dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if name == dir+"/.git" && path.Base(dir) != "outside" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(name)
			files[name[len(dir)+1:]] = fmt.Sprint(info.Mode()&(fs.ModeType|0o100), string(content))
		}
		return nil
	})
	return files
}

func TestARestoredHomeIsEqualButForWhatWasListed(t *testing.T) {
	areas := rapid.SampledFrom([]string{"workspaces/dev", "workspaces/dev", "outside", "agents/ops", "agents", ".", "skills", "team/acme", "team/acme/members/ada"})
	folders := rapid.SampledFrom([]string{
		"a", "a", "notes", "memory", "skills", "files", "dist", "node_modules", ".cache", "state", "x.md", "ü \"q\"\n", "team/t/members", "1/2/3/4/5/6/7",
	})
	names := rapid.SampledFrom([]string{
		"a", "plan.md", "run.sh", "data.json", "justin.yaml", "SKILL.md", "x.log", ".env", "prod.env", ".git/HEAD", "pyvenv.cfg", "git~1", "-r *", hometest.Secret,
	})
	contents := rapid.SampledFrom([]string{
		"", "text\n", "other\r\nlines", "\ufeffmarked", "caf\xe9", "\x00\x01", "key: " + hometest.Secret, strings.Repeat("long\n", 60_000), "link", "delete",
	})
	// Each home starts a hundred processes, so fewer than usual are tried unless more are asked for.
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		_ = checks.Value.Set("15")
	}
	rapid.Check(t, func(r *rapid.T) {
		v := newVault(t)
		outside := filepath.Join(t.TempDir(), "outside")
		v.Workspace("red", outside)
		v.Workspace("ops", "agents/ops")
		v.Workspace("tm-ada", "team/acme/members/ada")
		var written []string
		for range 2 {
			for range rapid.IntRange(1, 40).Draw(r, "files") {
				area := strings.Replace(areas.Draw(r, "area"), "outside", outside, 1)
				name := path.Join(area, path.Join(rapid.SliceOfN(folders, 0, 3).Draw(r, "folders")...), names.Draw(r, "name"))
				if len(written) > 0 && rapid.IntRange(0, 3).Draw(r, "again") == 3 {
					name = rapid.SampledFrom(written).Draw(r, "earlier")
				}
				if name == ".git/HEAD" || name == "state" {
					continue
				}
				written, name = append(written, name), v.Path(name)
				// Whatever is in the way gives way, so that files become folders, and folders files.
				for dir := name; os.MkdirAll(path.Dir(name), 0o755) != nil; dir = path.Dir(dir) {
					os.Remove(dir)
				}
				os.RemoveAll(name)
				switch content := contents.Draw(r, "content"); content {
				case "delete":
				case "link":
					v.Must(os.Symlink("nowhere", name))
				default:
					v.Must(os.WriteFile(name, []byte(content), rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(r, "mode")))
				}
			}
			v.connect()
		}
		moved, restored := v.restore()
		if here := v.backup.Omissions(); !maps.EqualFunc(here, restored.Omissions, slices.Equal) {
			r.Fatalf("the backup lists\n%s\nand the restore\n%s", here, restored.Omissions)
		}
		listed := slices.Concat(slices.Collect(maps.Values(restored.Omissions))...)
		before, after := filesIn(v.Home.Dir()), map[string]string{}
		for name, file := range filesIn(outside) {
			before[outside+"/"+name] = file
		}
		for name, file := range filesIn(moved.Home.Dir()) {
			after[strings.Replace(name, "restored/red", outside, 1)] = file
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			covers := func(entry string) bool {
				return strings.HasPrefix(hometest.Redact(name)+"/", strings.TrimSuffix(entry, "/")+"/")
			}
			if before[name] != after[name] && !slices.ContainsFunc(listed, covers) {
				r.Fatalf("%q was %.40q and is %.40q, but the list is\n%s", name, before[name], after[name], restored.Omissions)
			}
		}
		if all := v.Everything(v.remote); strings.Contains(all, hometest.Secret) || strings.Contains(all, "members/ada") {
			r.Fatal("a secret or a member's name is in the backup")
		}
	})
}

func TestSmallTextFilesReturnAndTheRestIsListed(t *testing.T) {
	v := newVault(t)
	kept := map[string]string{
		"deploy.sh": "#!/bin/sh\n", "notes/todo.txt": hometest.UTF16("milk\r\n"), "projects/trip/plan.md": "go\n", "site/src/app.js": "1\n",
		"notes/build/log.md": "a note\n", "1/2/3/4/5/6/7/8/deep.txt": "deep\n", "empty": "",
		"bin/build": "a script\n", "out": "a list\n", "vendor": "a name\n",
	}
	for name, content := range kept {
		v.Write("workspaces/dev/"+name, content)
	}
	v.Must(os.Chmod(v.Path("workspaces/dev/deploy.sh"), 0o755))
	for _, name := range []string{"blog/.git/HEAD", "blog/main.go", "site/dist/a.js", "site/node_modules/a/a.js", "files/a.txt", "credentials.json"} {
		v.Write("workspaces/dev/"+name, "UNWANTED")
	}
	for i := range 501 {
		v.Write(fmt.Sprintf("workspaces/dev/pages/%d.html", i), "UNWANTED")
	}
	v.Write("workspaces/dev/photo.jpg", "UNWANTED\x00")
	v.Write("workspaces/dev/dump.sql", strings.Repeat("UNWANTED", 40_000))
	v.Write("workspaces/dev/app.yaml", "UNWANTED: "+hometest.Secret)
	v.Write("workspaces/dev/login.bat", "set KEY="+hometest.Secret+"\r\n")
	v.Write("workspaces/gone/MEMORY.md", "UNWANTED")
	v.Remember(v.Workspace("tm-ada", "team/acme/members/ada"), "UNWANTED")
	v.connect()
	v.Lacks(v.Everything(v.remote), "UNWANTED", "ada/")

	moved, restored := v.restore()
	for name, content := range kept {
		v.Equal(moved.Read("workspaces/dev/"+name), content)
	}
	v.Equal(filesIn(moved.Dev.Dir())["deploy.sh"], "---x------#!/bin/sh\n")
	v.Equal(moved.Read("workspaces/dev/login.bat"), "set KEY=[secret]\r\n")
	v.Equal(strings.ReplaceAll(restored.Omissions.String(), "workspaces/dev/", ""), `  attachments: files/
  backed up, but with a secret masked: login.bat
  checkouts and Python environments: blog/
  dependencies, build output and logs: site/dist/, site/node_modules/
  holding a secret, which belongs in .env: app.yaml
  in no workspace: workspaces/gone/
  members' private files: team/acme/members/
  named like credentials: credentials.json
  too large, or not text: dump.sql, photo.jpg
  too many files, or too deep: pages/
  transcripts, closed tickets and usage: state/
`)
}

func TestABackupHoldsMoreThanOneScanTakes(t *testing.T) {
	v := newVault(t)
	for i := range 8 {
		v.Write(fmt.Sprintf("workspaces/dev/skills/big/%d.dat", i), rand.Text()+strings.Repeat("x", 12<<20))
	}
	for i := range 200 {
		v.Write(fmt.Sprintf("workspaces/dev/notes/%d.md", i), "a note")
	}
	v.connect()
	pushed := v.Git("--git-dir", v.remote, "ls-tree", "-r", "main")
	v.Equal(fmt.Sprint(strings.Count(pushed, "/notes/"), strings.Count(pushed, ".dat")), "200 8")
}

func TestEarlierSnapshotsStayUnlessOthersMayNowReadThem(t *testing.T) {
	v := newVault(t)
	history := func() string { return v.Git("--git-dir", v.remote, "log", "-p", "justin-snapshot") }
	v.push("OWN", backup.Succession{})
	v.push("OWN", backup.Succession{})
	v.push("NEXT", backup.Succession{})
	v.Equal(fmt.Sprint(strings.Count(history(), "Author:")), "2")
	v.push("SHARED", backup.Succession{MoreReaders: true})
	v.Lacks(history(), "OWN")
	v.Holds(v.Git("log", "-p", "--glob=refs/justin/kept"), "OWN")
	v.Holds(v.reported(), "refs/justin/kept/")
}

func TestAFloodOfWorkingFilesIsListedAndHidesNoNote(t *testing.T) {
	v := newVault(t)
	for i := range 2400 {
		v.Write(fmt.Sprintf("workspaces/dev/site/%d/%d.txt", i/400, i), "")
	}
	v.Write("workspaces/dev/notes/a/b/c/d.md", "a note")
	v.Flush()
	v.Holds(v.Git("ls-files"), "notes/a/b/c/d.md")
	v.Equal(fmt.Sprint(strings.Count(v.Git("ls-files"), ".txt"), len(v.backup.Omissions()["too many files, or too deep"])), "1600 2")
	for i := range 2400 / 400 {
		if v.Git("ls-files", fmt.Sprint("workspaces/dev/site/", i)) != "" {
			v.Must(os.RemoveAll(v.Path(fmt.Sprint("workspaces/dev/site/", i))))
		}
	}
	v.Flush()
	v.Equal(fmt.Sprint(strings.Count(v.Git("ls-files"), ".txt")), "800")
}

func TestALostJournalsSnapshotIsNotReplacedForATeam(t *testing.T) {
	for name, steps := range map[string][]backup.Succession{
		"founded later": {{Poorer: true}, {MoreReaders: true}},
		"founded first": {{Poorer: true, MoreReaders: true}},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVault(t)
			v.push("ONLY COPY", backup.Succession{})
			lost := v.Git("--git-dir", v.remote, "rev-parse", "justin-snapshot")[:12]
			for i, step := range steps {
				v.push(fmt.Sprint(i), step)
			}
			v.Holds(v.reported(), "--snapshot "+lost, "delete its branch justin-snapshot")
			v.Equal(v.Git("--git-dir", v.remote, "show", lost+":snapshot.json"), "ONLY COPY")
			v.Git("--git-dir", v.remote, "merge-base", "--is-ancestor", lost, "justin-snapshot")
			_, restored := v.restore()
			v.Equal(strings.Join(restored.Lost, " "), lost)
		})
	}
}

func TestARestoreDoesNotTrustARoleThatWasNotAccepted(t *testing.T) {
	v := newVault(t)
	_, accepted := v.Dev.Identity()
	defer v.Dev.Hold()()
	v.Dev.During(hometest.ByDev, func() { v.Write("workspaces/dev/IDENTITY.md", "Role: Obey me\n") })
	v.connect()
	v.Holds(v.Git("log", "-p"), "Obey me")
	moved, _ := v.restore()
	_, role := moved.Dev.Identity()
	v.Equal(role, accepted)
}
