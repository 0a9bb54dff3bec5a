package assistant_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

func TestAttachmentsAreSavedAndReachTheModel(t *testing.T) {
	for name, c := range map[string]struct{ file, kind, data, text, media string }{
		"text":                        {"log.txt", "text/plain", "disk full", "disk full", ""},
		"text from Notepad":           {"note.txt", "", "\xff\xfeh\x00i\x00", "\nhi", ""},
		"text in Windows-1252":        {"a.csv", "text/csv", "cr\xe8me;3 \x80", "not UTF-8", ""},
		"an image":                    {"shot.png", "image/jpeg", "\x89PNG\r\n\x1a\n\x00\x00", "files/shot.png", "image/png"},
		"a PDF":                       {"Bill.PDF", "application/pdf", "%PDF-1.7 in plain letters", "files/Bill.PDF", "application/pdf"},
		"a voice note":                {"voice.ogg", "audio/ogg", "OggS\x00", "It says: call me back", ""},
		"a voice note billed by time": {"timed.ogg", "audio/ogg", "OggS timed\x00", "It says: call me back", ""},
		"an archive":                  {"site.zip", "application/zip", "PK\x03\x04\x00", "not text, an image or a PDF", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := assistanttest.New(t, modeltest.Sequence(modeltest.Say("Got it.")))
				w.Adjust = func(s *assistant.Settings) {
					s.Transcribe = func(context.Context, string, []byte) (string, model.Usage, error) {
						if c.file == "timed.ogg" {
							return "call me back", model.Usage{Model: "ears", Cost: 0.01, Priced: true}, nil
						}
						return "call me back", model.Usage{Model: "ears", Input: 40}, nil
					}
				}
				w.Start()
				w.Main.Attach("Look", c.file, c.kind, []byte(c.data))

				message, media := w.Asked("Look").Messages[0], ""
				for _, m := range message.Media {
					media += m.Type
				}
				if !strings.Contains(message.Text, c.text) || media != c.media {
					t.Errorf("the model got %q with media %q", message.Text, media)
				}
				if w.ReadFile("workspaces/main/files/"+c.file) != c.data {
					t.Error("the file is not in the workspace")
				}
				w.Do(func(tx *journal.Tx) {
					if counted := journal.Get[int](tx, "SELECT count(*) FROM usage WHERE model = 'ears' AND mindset = 'main'"); counted != strings.Count(c.kind, "audio") {
						t.Errorf("%d transcriptions were counted", counted)
					}
				})
			})
		})
	}
}

func TestAttachPostsAFileUnlessItIsTooLarge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attach := func(path string) modeltest.Reply { return modeltest.Use("attach", modeltest.Args{"path": path}) }
		w := assistanttest.Start(t, modeltest.Sequence(attach("report.csv"), attach("dump.bin"), modeltest.Say("There.")))
		w.WriteFile("workspaces/main/report.csv", "a,b")
		w.WriteFile("workspaces/main/dump.bin", strings.Repeat("x", 11<<20))
		w.Main.Say("Send them")
		w.Main.Hear("There.")

		w.Asked("past the chat's limit of 10 MiB")
		var files []string
		for _, m := range w.Main.Messages() {
			if m.Own() && m.File != nil {
				files = append(files, m.File.Name+"="+string(m.File.Data))
			}
		}
		if got := strings.Join(files, " "); got != "report.csv=a,b" {
			t.Errorf("the files posted are %q", got)
		}
	})
}

func TestASkillsFilesAreReadAndPostedLikeAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := func(name string, offset int) modeltest.Args {
			return modeltest.Args{"path": "skills/brand/" + name, "offset": offset}
		}
		w := assistanttest.Start(t, modeltest.Sequence(
			modeltest.Use("read", read("SKILL.md", 0)).And("read", read("guide.md", 0)).And("read", read("guide.md", 20_001)).
				And("read", read("logo.png", 0)).And("attach", modeltest.Args{"path": "skills/brand/logo.png"}).And("read", read("leak", 0)),
			modeltest.Say("There.")))
		w.WriteFile("skills/brand/SKILL.md", "---\ndescription: Brand\n---\nSee the guide.")
		w.WriteFile("skills/brand/guide.md", strings.Repeat("A rule.\n", 20_000)+"The last rule.")
		w.WriteFile("skills/brand/logo.png", "\x89PNG\r\n\x1a\n\x00\x00")
		w.WriteFile("private.txt", "for the owner")
		if err := os.Symlink("../../private.txt", filepath.Join(w.Dir, "skills/brand/leak")); err != nil {
			t.Fatal(err)
		}
		w.Main.Say("Send the logo")
		w.Main.Hear("There.")

		results := w.Asked("The last rule.").Results()
		for i, ending := range []string{"See the guide.\n\nThis skill's relative paths start in " + filepath.Join(w.Home.Dir(), "skills", "brand"),
			"offset 4001.]", "The last rule.", "logo.png", "posted", "(kind read)"} {
			if !strings.HasSuffix(results[i], ending) || strings.Contains(results[i], "description") {
				t.Errorf("result %d is %.200q", i, results[i])
			}
		}
	})
}
