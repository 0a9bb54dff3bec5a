package workspaces_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func shows(w *hometest.World, reach workspaces.Reach, path string, offset, limit int) string {
	w.Helper()
	text, err := reach.Read(path, offset, limit)
	w.Must(err)
	return text
}

func cannotRead(w *hometest.World, reach workspaces.Reach, path, why string) {
	w.Helper()
	_, err := reach.Read(path, 0, 0)
	w.Refused(err, why)
}

func grant(w *hometest.World, path string, writable bool) workspaces.Grant {
	w.Helper()
	grant, err := w.Home.Grant(w.Path(path), writable)
	w.Must(err)
	return grant
}

func TestReachEndsAtTheWorkspace(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	w.Workspace("ops", "")
	w.Write(".env", "HIDDEN")
	w.Must(os.Symlink("../ops", w.Path("workspaces/dev/link")))
	reach := w.Dev.Reach(workspaces.Grant{Path: w.Home.Dir(), Writable: true})
	for _, path := range []string{"../ops/SOUL.md", "link/SOUL.md", "link/new.md", w.Path(".env"), "../.."} {
		cannotRead(w, reach, path, "outside your workspace")
		w.Refused(reach.Write(t.Context(), path, "x"), "outside your workspace")
		w.Refused(reach.Edit(path, "a", "b"), "outside your workspace")
	}
	_, err := w.Home.Grant(filepath.Dir(w.Home.Dir()), false)
	w.Refused(err, "holds justin's home")
}

func TestGrantsOfFoldersAndSingleFiles(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	project, ops := t.TempDir(), w.Workspace("ops", "")
	w.Write("skills/a/SKILL.md", "skill\n")
	w.Write("workspaces/ops/report.txt", "report\n")
	handed, err := ops.Reach().Resolve("report.txt")
	w.Must(err)
	reach := w.Dev.Reach(grant(w, "skills", false), grant(w, project, true), workspaces.Grant{Path: handed})

	w.Equal(shows(w, reach, "../../skills/a/SKILL.md", 0, 0)+shows(w, reach, handed, 0, 0), "skill\nreport\n")
	w.Refused(reach.Write(t.Context(), w.Path("skills/a/SKILL.md"), "x"), "read-only")
	w.Must(reach.Write(t.Context(), project+"/a/b.txt", "x"))
	w.Equal(shows(w, reach, project, 0, 0), "a/")
	cannotRead(w, reach, "../ops/MEMORY.md", "outside")

	w.Must(os.Remove(handed))
	w.Must(os.Symlink("MEMORY.md", handed))
	cannotRead(w, reach, handed, "outside")
}

func TestAGrantLeavesOutTheWorkspacesInIt(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	code := grant(w, t.TempDir(), true)
	ops := w.Workspace("ops", code.Path+"/agents/ops")
	w.Write(code.Path+"/blog/post.md", "post\n")
	w.Must(os.Symlink("../agents/ops", code.Path+"/blog/link"))
	w.Must(os.Symlink("../agents/ops/skills", code.Path+"/blog/dangling"))
	w.Must(os.Symlink("agents/ops/skills", code.Path+"/dangling"))
	reach := w.Dev.Reach(code)

	for _, name := range []string{"/agents/ops", "/agents/ops/SOUL.md", "/agents/ops/new/file", "/blog/link/SOUL.md"} {
		cannotRead(w, reach, code.Path+name, "outside your workspace")
		w.Refused(reach.Write(t.Context(), code.Path+name, "x"), "outside your workspace")
		w.Refused(reach.Edit(code.Path+name, "a", "b"), "outside your workspace")
		_, err := reach.Resolve(code.Path + name)
		w.Refused(err, "outside your workspace")
	}
	for _, link := range []string{"/blog/dangling", "/dangling"} {
		if err := reach.Write(t.Context(), code.Path+link+"/a/SKILL.md", "x"); err == nil {
			t.Errorf("a write went through %s", link)
		}
	}

	w.Equal(shows(w, reach, code.Path+"/blog/post.md", 0, 0)+shows(w, reach, code.Path+"/agents", 0, 0), "post\nops/")
	for _, name := range []string{"/top.md", "/new/file.md", "/agents/beside.md", "/blog/drafts/next.md"} {
		w.Must(reach.Write(t.Context(), code.Path+name, "x"))
		w.Equal(w.Read(code.Path+name), "x")
	}
	w.Holds(shows(w, w.Dev.Reach(code, grant(w, ops.Dir(), false)), ops.Dir(), 0, 0), "SOUL.md")
}

func TestReadPagesThroughLongFiles(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	reach := w.Dev.Reach()
	w.Write("workspaces/dev/a.txt", hometest.UTF16("1\r\n2 "+hometest.Secret+"\r\n3"))
	w.Equal(shows(w, reach, "a.txt", 2, 1), "2 [secret]\n[More follows: read again with offset 3.]")
	w.Equal(shows(w, reach, "a.txt", 3, 0), "3")
	_, err := reach.Read("a.txt", 4, 0)
	w.Refused(err, "past the last line, 3")

	w.Write("workspaces/dev/a.txt", strings.Repeat("123456789\n", 10_000))
	w.Holds(shows(w, reach, "a.txt", 0, 0), "offset 3201.")
	w.Write("workspaces/dev/a.txt", strings.Repeat("x", 200_000)+"\nnext\n")
	w.Holds(shows(w, reach, "a.txt", 0, 0), "Line 1 is cut", "offset 2.")
	w.Equal(shows(w, reach, "a.txt", 2, 0), "next\n")

	w.Write("workspaces/dev/a.png", "\x89PNG\x00\xff")
	w.Must(syscall.Mkfifo(w.Path("workspaces/dev/pipe"), 0o600))
	cannotRead(w, reach, "a.png", "not a text file")
	cannotRead(w, reach, "pipe", "not a regular file")
	cannotRead(w, reach, "missing", "read its folder")
	image, err := reach.Bytes("a.png", 6)
	w.Must(err)
	w.Equal(string(image), "\x89PNG\x00\xff")
	if _, err := reach.Bytes("a.png", 5); !errors.Is(err, workspaces.ErrTooLarge) {
		t.Fatal(err)
	}
}

func TestEditNeedsOneMatchAndKeepsTheRest(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	reach, script := w.Dev.Reach(), w.Path("workspaces/dev/run.sh")
	w.Write(script, "one\r\ntwo\r\ntwo \xe9\r\n")
	w.Must(os.Chmod(script, 0o750))
	w.Refused(reach.Edit("run.sh", "two", "2"), "more than once")
	w.Refused(reach.Edit("run.sh", "three", "3"), "quote it exactly")
	w.Refused(reach.Edit("other.sh", "a", "b"), "use write")
	w.Must(reach.Edit("run.sh", "one\ntwo", "1\n2"))
	w.Equal(w.Read(script), "1\r\n2\r\ntwo \xe9\r\n")
	info, err := os.Stat(script)
	w.Must(err)
	w.Equal(info.Mode().String(), "-rwxr-x---")
}

func TestAttachmentsGetSafeUniqueNames(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for _, c := range [][2]string{
		{"a/plan.pdf", "plan.pdf"}, {"b/plan.pdf", "plan-2.pdf"}, {"b/plan.pdf", "plan-2.pdf"}, {"c/plan.pdf", "plan-3.pdf"},
		{"../../SOUL.md", "SOUL.md"}, {`C:\x\-a $(b).txt`, "a___b_.txt"},
		{"..", "file"}, {strings.Repeat("日", 200) + ".png", strings.Repeat("日", 40) + ".png"},
	} {
		saved, err := w.Dev.SaveAttachment(c[0], strings.NewReader(c[0]))
		w.Must(err)
		w.Equal(saved, "files/"+c[1])
		w.Equal(w.Read("workspaces/dev/"+saved), c[0])
	}
}

func TestNoGrantLeadsToWhatTheHomeLinksTo(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	code := t.TempDir()
	earlier := w.Dev.Reach(grant(w, code, true))
	w.Write(code+"/dotfiles/justin.yaml", "agents: {}")
	w.Write(code+"/data/homes/ops/token", "")
	w.Must(os.Symlink(code+"/dotfiles/justin.yaml", w.Path("justin.yaml")))
	w.Must(os.RemoveAll(w.Path("state")))
	w.Must(os.Symlink(code+"/data", w.Path("state")))

	w.Refused(earlier.Write(t.Context(), code+"/dotfiles/justin.yaml", "exec: {mode: host}"), "outside your workspace")
	for _, path := range []string{code, code + "/dotfiles", code + "/data/homes"} {
		_, err := w.Home.Grant(path, false)
		w.Refused(err, "which is a link to")
	}
	grant(w, code+"/blog", true)
}

func TestTheUsersWholeHomeDirectoryIsNotGranted(t *testing.T) {
	w, user := hometest.Open(t, t.TempDir()), t.TempDir()
	t.Setenv("HOME", user)
	_, err := w.Home.Grant(user, true)
	w.Refused(err, "dotfiles")
	grant(w, user+"/.config/nginx", true)
}

func TestWritingBackWhatWasReadDoesNotDestroyAMaskedSecret(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	reach := w.Dev.Reach()
	w.Write("workspaces/dev/site.env", "KEY="+hometest.Secret+"\r\nPORT=80\r\n")
	w.Refused(reach.Write(t.Context(), "site.env", "HOST=a\n"+shows(w, reach, "site.env", 0, 0)), "Use edit")
	w.Must(reach.Edit("site.env", "PORT=80", "PORT=81"))
	w.Equal(w.Read("workspaces/dev/site.env"), "KEY="+hometest.Secret+"\r\nPORT=81\r\n")
	w.Must(reach.Write(t.Context(), "site.env", "PORT=81\n"))
}
