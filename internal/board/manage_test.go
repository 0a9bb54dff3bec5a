package board

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

func TestSearchFindsOnlyWhatTheOwnerMayRead(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Noted.")))
	w.WriteFile("workspaces/sysadmin/notes/zoo.md", "The walrus is fed at noon, with dummy-secret-value.")
	w.WriteFile("team/acme/members/mia/MEMORY.md", "PRIVATE walrus")
	w.Secrets.Add("dummy-secret-value")
	mia := w.Chat.Allow("mia")
	w.Reconfigure()
	w.Chat.DM(mia).Say("PRIVATE walrus")
	w.Chat.DM(assistanttest.Owner).Say("My own walrus")
	w.Chat.Forum("sysadmin").Post("Wash the walrus", "<script>gently</script>")
	w.Asked("PRIVATE")
	w.WaitIdle()

	found := w.page("/search?q=walrus")
	for _, part := range []string{"My own walrus", "#1 Wash the walrus", "fed at noon", "/mindsets/sysadmin?file=notes%2Fzoo.md"} {
		holds(t, found, part)
	}
	lacks(t, found, "UTC, ", "PRIVATE", "dummy-secret-value")
	lacks(t, w.get("/search?q=gently").body, "<script>gently")
	holds(t, w.page(regexp.MustCompile(`/threads/\d+\?before=\d+`).FindString(found)), "My own walrus")
	holds(t, w.page("/search?q=%231"), "Wash the walrus")
	holds(t, w.page("/search?q="+url.QueryEscape(`" NEAR( *`)), "Nothing was found")
	holds(t, w.page("/mindsets/sysadmin?file=notes/zoo.md"), "fed at noon, with [redacted]")
	lacks(t, w.page("/mindsets/sysadmin?file=../../team/acme/members/mia/MEMORY.md"), "PRIVATE")
}

func TestNeedsAreTheOwnersAndOldestFirst(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Which colour?")))
	mia := w.Chat.Allow("mia")
	w.Reconfigure()
	for i, person := range []chat.User{assistanttest.Owner, mia, assistanttest.Owner} {
		w.Chat.Forum("sysadmin").As(person).Post(fmt.Sprint("Job ", i+1), "Paint it").Tagged(chat.Review)
	}
	w.WaitIdle()
	needs := w.page("/needs")
	holds(t, needs, `">2</em>`, `id="need-1"`, "Which colour?", `id="need-3"`)
	lacks(t, needs, "Job 2")

	w.want(w.send(w.form("/tickets/1/status", "status", "done")), http.StatusNoContent)
	needs = w.page("/needs") // while that can still be undone
	holds(t, needs, `">1</em>`, `id="need-3"`, "About to set #1 to done")
	lacks(t, needs, `id="need-1"`)
}

func TestWorkSumsItsRequestAndNoOther(t *testing.T) {
	t.Parallel()
	w := start(t, func(r modeltest.Request) (reply modeltest.Reply) {
		open := func(mindset, title string) modeltest.Reply {
			return r.Step(modeltest.Use("ticket_create", modeltest.Args{"mindset": mindset, "title": title, "body": title}), modeltest.Say("Opened."))
		}
		switch {
		case r.Asked("Report on"):
			return modeltest.Say("Noted.")
		case r.Asked("First request"):
			reply = open("design-engineer", "Parent")
		case r.Asked("Second request"):
			reply = open("sysadmin", "Unrelated")
		case r.Instructed(assistanttest.Sysadmin):
			reply = modeltest.Say("Which?")
		default:
			reply = open("sysadmin", "Child")
		}
		reply.Usage = model.Usage{Input: 100, Cost: 0.25, Priced: true}
		return reply
	})
	w.say(w.home(), "First request")
	w.Ticket(2).Tagged(chat.Review)
	w.WaitIdle()
	w.say(w.home(), "Second request")
	w.Ticket(3).Tagged(chat.Review)
	w.WaitIdle()
	work := w.page("/tickets/2/work")
	holds(t, work, "$1.25 in all", "justin", "$0.50", "Parent", "$0.50", "Child", "$0.25")
	_, content, _ := strings.Cut(work, "<main")
	lacks(t, content, "Unrelated")
	w.want(w.get("/tickets/9/work"), http.StatusNotFound)
}

func TestOnlyAHandedFileIsSentAndOnlyARealImageShown(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	w.Chat.Forum("sysadmin").Post("Job", "Go").Tagged(chat.Review)
	dir := w.Settings().Roster.Mindsets[2].Workspace.Dir()
	fetch := func(name string) answer {
		return w.get("/tickets/1/files?path=" + url.QueryEscape(filepath.Join(dir, name)))
	}
	for name, c := range map[string][2]string{
		"real.gif": {"GIF89a", "image/gif"}, "page.png": {"<html><script>", "application/octet-stream"}, "art.svg": {"<svg/>", "application/octet-stream"},
	} {
		w.WriteFile("workspaces/sysadmin/"+name, c[0])
		w.want(fetch(name), http.StatusNotFound)
		w.Do(func(tx *journal.Tx) { forum.Get(tx, 1).Hand(tx, forum.File(filepath.Join(dir, name))) })
		if got := w.want(fetch(name), http.StatusOK); got.body != c[0] || got.header.Get("Content-Type") != c[1] {
			t.Errorf("%s came as %v", name, got)
		}
	}
	w.WriteFile("outside.txt", "Not handed over.")
	swapped := filepath.Join(dir, "real.gif")
	if err := errors.Join(os.Remove(swapped), os.Symlink(filepath.Join(w.Dir, "outside.txt"), swapped)); err != nil {
		t.Fatal(err)
	}
	w.want(fetch("real.gif"), http.StatusGone)
}

func TestAnEditLosesNothing(t *testing.T) {
	t.Parallel()
	const soul = "workspaces/sysadmin/SOUL.md"
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	w.Secrets.Add("dummy-secret-value")
	open := func(text string) (action string) {
		w.WriteFile(soul, text)
		return regexp.MustCompile(`/mindsets/sysadmin\?file=SOUL.md&version=\w+`).FindString(w.page("/mindsets/sysadmin"))
	}
	save := func(action, text string, status int, want string) {
		t.Helper()
		w.want(w.send(w.form(action, "content", text)), status)
		if got := w.ReadFile(soul); got != want {
			t.Errorf("after saving %.20q the file has %q", text, got)
		}
	}
	const refused = http.StatusUnprocessableEntity
	first := open("Calm.\n")
	save(first, "Calm.\r\nKind.\r\n", http.StatusOK, "Calm.\nKind.\n")
	save(first, "Calm.\r\nKind.\r\n", http.StatusOK, "Calm.\nKind.\n")
	save(first, "Stale.", refused, "Calm.\nKind.\n")
	save(open("Calm.\r\n"), "Calm.\r\nKind.\r\n", http.StatusOK, "Calm.\r\nKind.\r\n")
	save(open("Key: dummy-secret-value\n"), "Key: [redacted]\nKind.\n", refused, "Key: dummy-secret-value\n")
	w.want(w.send(w.form(open("Calm.\n"), "other", "")), refused)
	save(strings.Replace(open("Calm.\n"), "SOUL", "IDENTITY", 1), "x", http.StatusNotFound, "Calm.\n")
}
