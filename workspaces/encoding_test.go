package workspaces_test

import (
	"os"
	"strings"
	"testing"

	"justin/workspaces/internal/hometest"
)

func TestFileToolsKeepTheEncoding(t *testing.T) {
	w := hometest.New(t)
	const name = "workspaces/dev/a.csv"
	for _, encode := range []func(string) string{
		hometest.UTF16,
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return "\xfe\xff\x00" + strings.Join(strings.Split(text, ""), "\x00") },
	} {
		w.Write(name, encode("a;1\r\nb;2\r\n"))
		w.Must(w.Dev.Reach().Edit("a.csv", "b;2", "b;3\nc;4"))
		w.Equal(w.Read(name), encode("a;1\r\nb;3\r\nc;4\r\n"))
		w.Must(w.Dev.Reach().Write(t.Context(), "a.csv", "d;5"))
		w.Equal(w.Read(name), encode("d;5"))

		w.Write(hometest.Memory, encode("- a\n"))
		w.Must(w.Dev.Remember("b"))
		w.Must(w.Correct("c", "a"))
		w.Equal(w.Read(hometest.Memory), encode("- c\n- b\n"))
	}
}

func TestWhatIsNotUTF8IsSaidToBeAndIsNotSpoiled(t *testing.T) {
	w := hometest.New(t)
	w.Write(hometest.Memory, "cr\xe8me;3 \x80\n")
	text, err := w.Dev.Reach().Read("MEMORY.md", 0, 0)
	w.Must(err)
	w.Holds(text, "cr\ufffdme", "not UTF-8")
	file := w.Dev.PromptFile("MEMORY.md")
	w.Holds(file.Text, "not UTF-8")
	w.Holds(file.Problem, "Save it as UTF-8")

	w.Refused(w.Dev.Reach().Edit("MEMORY.md", "3", "4 €"), "not UTF-8")
	w.Must(w.Dev.Reach().Edit("MEMORY.md", "3", "4"))
	w.Refused(w.Dev.Remember("Lives in Köln"), "not UTF-8")
	w.Must(w.Dev.Remember("Lives in Bonn"))
	w.Refused(w.Correct("Lives in Köln", "Bonn"), "not UTF-8")
	w.Refused(w.Dev.Memory().Shorten(t.Context(), "- Köln\n", "old.md", "", hometest.ByDev), "not UTF-8")
	w.Equal(w.Read(hometest.Memory), "cr\xe8me;4 \x80\n- Lives in Bonn\n")
}

func TestUndoKeepsTheEncoding(t *testing.T) {
	for _, later := range []string{"", "- c\r\n"} {
		for _, encode := range []func(string) string{hometest.UTF16, func(text string) string { return "\ufeff" + text }} {
			w := hometest.New(t)
			w.Write(hometest.Memory, encode("- é\r\n"))
			w.Flush()
			w.Remember(w.Dev, "b")
			w.Write(hometest.Memory, encode("- é\r\n- b\r\n"+later))
			w.Must(w.Undo(w.History("dev")[0]))
			w.Equal(w.Read(hometest.Memory), encode("- é\r\n"+later))
		}
	}
}

func TestFileToolsTakeNoDocumentForText(t *testing.T) {
	w := hometest.New(t)
	for name, content := range map[string]string{"a.XLSX": "PK\x00sheet", "a.pdf": "%PDF-1.4 sheet"} {
		w.Refused(w.Dev.Reach().Write(t.Context(), name, "a,b"), "no program would open")
		w.Write("workspaces/dev/"+name, content)
		for _, old := range []string{"sheet", "Köln"} {
			w.Refused(w.Dev.Reach().Edit(name, old, "x"), "cannot be edited as text")
		}
		w.Equal(w.Read("workspaces/dev/"+name), content)
	}
}

func TestWriteSparesWhatItCannotRead(t *testing.T) {
	w := hometest.New(t)
	for name, content := range map[string]string{"a.xlsx": "PK\x00", "a.csv": "cr\xe8me", "large.log": "a"} {
		w.Write("workspaces/dev/files/"+name, content)
		if name == "large.log" {
			w.Must(os.Truncate(w.Path("workspaces/dev/files/"+name), 17<<20))
		}
		w.Refused(w.Dev.Reach().Write(t.Context(), "files/"+name, "new"), "would be lost")
		w.Equal(w.Read("workspaces/dev/files/" + name)[:len(content)], content)
	}
}

func TestAnIdentityIsReadHoweverItIsTyped(t *testing.T) {
	w := hometest.New(t)
	for _, text := range []string{
		"Name：Ada\nRole：builds", "Name - Ada\nRole – builds", "Name = Ada\rRole = builds\r", "1. Name: Ada\n2. Role: builds",
		"• Name\u00a0: “Ada”\n+ Role:\tbuilds\u00a0", "| Name | Ada |\n|---|---|\n| Role | builds |",
		"<!--\nName: yours\n-->\nName: Ada <!-- short -->\nRole: builds", "- 🏷️ Name: Ada\n- 🎯 Role: builds", "# Ada\nHello.\n## Purpose\nbuilds",
		"## role\nbuilds\n## name\nAda", "# Ada\nbuilds. See https://example.com", "__Name__:Ada\n_Role:_ builds",
	} {
		w.Write("workspaces/dev/IDENTITY.md", text)
		if name, role := w.Dev.Identity(); name != "Ada" || role != "builds" {
			t.Errorf("%q gave %q and %q", text, name, role)
		}
	}
}
