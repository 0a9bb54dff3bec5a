package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"justin/skills"
)

// A home has a shared root and one mindset's root.
type home struct {
	testing.TB
	dir     string
	library skills.Library
	user    skills.User
}

func newHome(t testing.TB) *home {
	h := &home{TB: t, dir: t.TempDir()}
	h.library.Shared = []string{filepath.Join(h.dir, "skills")}
	h.user.Workspace = filepath.Join(h.dir, "dev")
	return h
}

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) path(name string) string {
	path := filepath.Join(h.dir, name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (h *home) write(name, text string) { h.must(os.WriteFile(h.path(name), []byte(text), 0o600)) }

func (h *home) link(name, target string) { h.must(os.Symlink(target, h.path(name))) }

func (h *home) load() skills.Set {
	return h.library.Load(h.user)
}

// expect checks the skills on disk, each given as name=body.
func (h *home) expect(want ...string) skills.Set {
	h.Helper()
	set := h.load()
	var got []string
	for _, s := range set.Skills {
		if s.Dir != "" {
			got = append(got, s.Name+"="+s.Body)
		}
	}
	if !slices.Equal(got, want) {
		h.Fatalf("got %q, want %q; problems: %v", got, want, set.Problems)
	}
	return set
}

func TestTheBoardSkillIsBuiltIn(t *testing.T) {
	h := newHome(t)
	h.write("skills/board/SKILL.md", "mine")
	set := h.expect("board=mine")
	if board := set.Skills[1]; board.Name != "justin-board" || !board.Always || len(set.Problems) > 0 {
		t.Errorf("%+v", set)
	}
	h.write("skills/justin-board/SKILL.md", "better")
	if set := h.expect("board=mine", "justin-board=better"); len(set.Skills) != 2 {
		t.Errorf("%+v", set.Skills)
	}
}

func TestADisabledSkillIsNeitherListedNorRead(t *testing.T) {
	h := newHome(t)
	h.library.Disabled = []string{"dns"}
	h.write("skills/dns/SKILL.md", "one")
	if data, found := h.expect().Body("skills/dns/SKILL.md"); found {
		t.Errorf("read %q", data)
	}
}

func TestEachChangeShowsInTheNextLoad(t *testing.T) {
	h := newHome(t)
	h.expect()
	h.write("skills/dns/SKILL.md", "one")
	h.expect("dns=one")
	h.write("skills/dns/SKILL.md", "three")
	h.expect("dns=three")
	h.write("dev/skills/net/work/dns/skill.md", "own")
	h.write("skills/blog/notes.md", "not yet a skill")
	h.expect("dns=own")
	h.write("skills/blog/SKILL.md", "blog")
	h.must(os.RemoveAll(h.path("dev/skills/net/work/dns")))
	h.expect("blog=blog", "dns=three")
}

func TestAChangeToSkillsThatWereAtRestShows(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*home)
		want   []string
	}{
		"nothing":       {func(*home) {}, []string{"dns=one", "far=far"}},
		"an edit":       {func(h *home) { h.write("skills/net/dns/SKILL.md", "two") }, []string{"dns=two", "far=far"}},
		"behind a link": {func(h *home) { h.write("elsewhere/SKILL.md", "new") }, []string{"dns=one", "far=new"}},
		"a new root":    {func(h *home) { h.write("dev/.agents/skills/dns/SKILL.md", "own") }, []string{"dns=own", "far=far"}},
		"a first file":  {func(h *home) { h.write("skills/net/empty/SKILL.md", "x") }, []string{"dns=one", "empty=x", "far=far"}},
		"a link's end":  {func(h *home) { h.write("missing/SKILL.md", "x") }, []string{"dns=one", "far=far", "loose=x"}},
		"a removal":     {func(h *home) { h.must(os.Remove(h.path("skills/net/dns/SKILL.md"))) }, []string{"far=far"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.write("skills/net/dns/SKILL.md", "one")
			h.write("skills/net/empty/notes.md", "")
			h.write("elsewhere/SKILL.md", "far")
			h.link("skills/far", "../elsewhere")
			h.link("skills/loose", "../missing")
			time.Sleep(30 * time.Millisecond) // until then a stamp vouches for nothing
			h.expect("dns=one", "far=far")
			c.change(h)
			h.expect(c.want...)
		})
	}
}

func TestAnEditOfTheSameLengthIsSeenAtOnce(t *testing.T) {
	h := newHome(t)
	for i := range 10 {
		h.write("skills/n/SKILL.md", fmt.Sprint(i))
		h.expect(fmt.Sprint("n=", i))
	}
}

func TestAMindsetsLinksStayInItsWorkspace(t *testing.T) {
	h := newHome(t)
	h.write("private/skills/x/SKILL.md", "secret")
	h.write("dev/project/SKILL.md", "inside")
	h.link("dev/skills/inside", "../project")
	h.link("dev/skills/inside-loop", ".")
	h.link("dev/skills/folder", "../../private/skills/x")
	h.link("dev/skills/file/SKILL.md", h.path("private/skills/x/SKILL.md"))
	h.link("dev/.agents", "../private")
	h.must(syscall.Mkfifo(h.path("dev/skills/pipe/SKILL.md"), 0o600))

	set := h.expect("inside=inside")
	if len(set.Problems) != 4 {
		t.Errorf("%q", set.Problems)
	}
}

func TestTheOwnerMayLinkASkillFromElsewhere(t *testing.T) {
	h := newHome(t)
	h.write(".env", "secret")
	h.write("elsewhere/SKILL.md", "---\nname: PDF tools\n---\nRun {baseDir}/scripts/a.sh")
	h.write("elsewhere/scripts/a.sh", "echo")
	h.link("skills/pdf", h.path("elsewhere"))

	script := h.dir + "/skills/pdf/scripts/a.sh"
	set := h.expect("PDF tools=Run " + script)
	if body, _ := set.Body("skills/PDF tools/SKILL.md"); body != "Run "+script {
		t.Errorf("the body is %q", body)
	}
	for name, want := range map[string]string{
		"skills/PDF tools/scripts/a.sh": script, "./skills/PDF tools/scripts/": filepath.Dir(script), script: script,
		"skills/none/SKILL.md": "", "skills/PDF tools/none": "", "skills/PDF tools/../../.env": "", "notes.md": "", h.path(".env"): "",
	} {
		if _, file := set.Locate(name); file != want {
			t.Errorf("%s is at %q", name, file)
		}
	}
}

func TestASharedSkillFileLinksOnlyToASkill(t *testing.T) {
	h := newHome(t)
	h.write(".env", "secret")
	h.write("dotfiles/SKILL.md", "stowed")
	h.write("skills/own/README.md", "beside")
	h.link("skills/stowed/SKILL.md", h.path("dotfiles/SKILL.md"))
	h.link("skills/own/SKILL.md", "README.md")
	h.link("skills/leak/SKILL.md", "../../.env")
	if set := h.expect("own=beside", "stowed=stowed"); len(set.Problems) != 1 {
		t.Errorf("%q", set.Problems)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{10, 100} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			h := newHome(b)
			for i := range n {
				h.write(fmt.Sprintf("skills/s%d/SKILL.md", i), "---\ndescription: A job.\n---\n"+strings.Repeat("A step.\n", 500))
			}
			for b.Loop() {
				h.load()
			}
		})
	}
}
