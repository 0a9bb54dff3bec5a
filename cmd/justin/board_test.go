package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

// newBoardProgram returns a program with no chat account, no key and no Ollama.
func newBoardProgram(t *testing.T, script modeltest.Script) *program {
	t.Helper()
	p := newProgram(t, script)
	delete(p.env, "DISCORD_BOT_TOKEN")
	delete(p.env, "ANTHROPIC_API_KEY")
	return p
}

// boardLink waits until the board has come up for the nth time, and returns its link and origin.
func (p *program) boardLink(n int) (link, origin string) {
	p.t.Helper()
	printed := regexp.MustCompile(`address=(http://127\.0\.0\.1:\d+)/\n`)
	p.eventually("the board's link", func() bool { return len(printed.FindAllString(p.log(), -1)) >= n })
	found := printed.FindAllStringSubmatch(p.log(), -1)[n-1]
	return found[1] + "/?token=" + strings.TrimSpace(p.read("state/board-token")), found[1]
}

// occupy takes a port until the test ends.
func occupy(t *testing.T) string {
	t.Helper()
	taken := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(taken.Close)
	return strconv.Itoa(taken.Listener.Addr().(*net.TCPAddr).Port)
}

func TestTheMainJobInABrowser(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, modeltest.Sequence(modeltest.Fail(http.StatusUnauthorized, "invalid x-api-key")))
	p.env["JUSTIN_PORT"] = p.reservePort() // the page must find it again after a restart
	b := p.browser()
	p.launch()
	link, origin := p.boardLink(1)

	b.do(chromedp.Navigate(origin))
	b.see("h1", "needs its link")
	b.do(chromedp.Navigate(link))
	b.see("#missing", "ANTHROPIC_API_KEY")
	if seen := b.value("location.href + document.cookie + JSON.stringify(localStorage)"); strings.Contains(seen, strings.TrimSpace(p.read("state/board-token"))) {
		t.Errorf("the page can see the token: %s", seen)
	}
	b.do(chromedp.SendKeys(chromedp.CSS("[name=key]"), "sk-or-v1"))
	b.see(".choices label:has(:checked)", "OpenRouter")
	b.do(chromedp.Navigate(origin + "/setup"))
	b.enter("[name=key]", modelKey)
	b.see("#key .problem", "not put to use: the provider does not accept it")
	if p.read(".env") != "" {
		t.Error("a key that was refused has been kept")
	}
	p.model.Script(blog)
	b.click("#key button")
	b.see(".message", "Hello, I'm justin")
	wantIn(t, p.read(".env"), "ANTHROPIC_API_KEY="+modelKey)

	b.enter("#composer textarea", "Set up a blog at blog.example.com")
	b.see(".step", "Build the blog")
	b.see(".message", "The blog is live.")
	b.click(".message a[href*='/at/sysadmin/']")
	b.see("#facts .state", "Done")
	b.see("#facts .list", "Build the blog")

	b.enter("#composer textarea", "Remind me to renew the certificate")
	b.see(".message", "I will.")
	p.kill()
	b.see("#offline:not([hidden])", "")
	p.launch()
	b.see(".message.calling", "Renew the certificate")

	// A link from a chat has no token, and leads this browser in all the same.
	b.do(chromedp.Navigate(origin + "/board"))
	b.see("#column-done", "Build the blog")
	b.do(chromedp.DragAndDrop(chromedp.CSS("#ticket-1"), chromedp.CSS("#column-blocked")))
	b.see("#column-blocked", "Build the blog")
	b.do(chromedp.Focus(chromedp.CSS("#open-1")), chromedp.KeyEvent("6"))
	b.see("#column-cancelled #open-1:focus", "Build the blog")

	b.do(chromedp.KeyEvent("t"))
	b.enter("#composer textarea", "/mem") // the first Enter only completes it
	b.enter("#composer textarea", "design-engineer")
	b.see("#answer", "built with Astro")
	p.committed("built with Astro", "show", "HEAD:workspaces/design-engineer/MEMORY.md")
	b.click("[data-key=m]")
	b.see(".diff .added", "built with Astro")
	b.do(chromedp.KeyEvent("s"))
	b.see(".panel", "Design Engineer")

	p.model.Script(modeltest.Sequence(modeltest.Say("I have read it.")))
	notes := filepath.Join(t.TempDir(), "notes.txt")
	p.must(os.WriteFile(notes, []byte("Use a serif face."), 0o600))
	b.click("[data-opens=new]")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#new [type=file]"), []string{notes}))
	b.enter("#new .title", "Restyle the blog")
	b.see(".message", "I have read it.")
	b.see("#facts .state", "Review")
	if len(p.model.Requests("Restyle the blog", "Use a serif face.")) == 0 {
		t.Error("the file did not reach the model")
	}
	p.stop()
}

func TestApprovalsFilesAndStoppingOnAPhone(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Keep going") {
			return modeltest.Stall("")
		}
		return r.Step(modeltest.Use("exec", modeltest.Args{"command": "echo restarted >report.txt", "outside": true}),
			modeltest.Use("attach", modeltest.Args{"path": "report.txt"}), modeltest.Say("It is back."))
	})
	p.env["ANTHROPIC_API_KEY"] = modelKey
	p.write("justin.yaml", threeMindsets)
	b := p.browser()
	p.launch()
	link, _ := p.boardLink(1)
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(link))

	b.click("[data-menu]")
	b.eventually("the menu to slide in", func() bool { return b.value("nav.getBoundingClientRect().left") == "0" })
	b.click("nav [data-opens=new]")
	b.enter("#new .title", "Restart the site")
	b.see(".calling pre", "echo restarted")
	b.see("#facts .state", "Review")
	b.click(".buttons button")
	b.see(".message", "It is back.")
	b.see("a[download]", "report.txt")
	wantIn(t, p.read("workspaces/design-engineer/report.txt"), "restarted")

	b.do(chromedp.SendKeys(chromedp.CSS("#composer textarea"), "Keep going"))
	b.click("#composer .send")
	b.see("#facts .state", "In progress")
	b.click("#busy button")
	b.see("#facts .state", "Review")
	b.do(chromedp.SetValue(chromedp.CSS("#facts select"), "done"))
	b.see("#facts .state", "Done")
	p.stop()
}

func TestTheBoardsTokenStaysOutOfAServicesLog(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, blog)
	p.launch()
	link, _ := p.boardLink(1)
	p.eventually("status to give the link", func() bool { return strings.Contains(p.do("status"), link) })
	p.stop()
	wantIn(t, p.log(), "justin status")
	if _, token, _ := strings.Cut(link, "token="); strings.Contains(p.log(), token) {
		t.Error("the token is in the log")
	}
}

func TestThePageFindsOllama(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, blog)
	ollama := http.NewServeMux()
	server := httptest.NewServer(ollama)
	t.Cleanup(server.Close)
	p.env["OLLAMA_HOST"] = server.URL
	b := p.browser()
	p.launch()
	link, _ := p.boardLink(1)
	b.do(chromedp.Navigate(link))
	b.click("#ollama button")
	b.see("#ollama .problem", "Ollama was not found")

	// The page's own refresh must not find it first, and take the button away.
	clicked, release := context.WithCancel(t.Context())
	defer release()
	ollama.HandleFunc("/api/tags", func(w http.ResponseWriter, _ *http.Request) {
		<-clicked.Done()
		_, _ = io.WriteString(w, `{"models": [{"name": "qwen3"}]}`)
	})
	b.click("#ollama button")
	release()
	b.see(".message", "Hello, I'm justin")
	p.stop()
}

func TestATakenPortIsReportedAndChatWorks(t *testing.T) {
	t.Parallel()
	p := newProgram(t, modeltest.Sequence(modeltest.Say("Still here.")))
	port := occupy(t)
	p.write("justin.yaml", threeMindsets+"gateway: {port: "+port+"}\n")
	p.start()
	d, justin := p.discord, p.discord.AwaitChannel("justin")
	wantIn(t, d.AwaitMessage(d.DM(p.owner, d.Bot), "the board cannot be served").Text, port, "gateway.port")
	d.Say(justin, p.owner, "Are you there?")
	d.AwaitMessage(justin, "Still here.")

	p.write("justin.yaml", threeMindsets)
	_, origin := p.boardLink(1)
	wantIn(t, p.fetch(origin+"/healthz"), "ok")
	p.stop()
}

func TestATakenPortEndsTheRunIfTheBoardIsAllThereIs(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, blog)
	p.env["JUSTIN_PORT"] = occupy(t)
	p.launch()
	if code := p.exitCode(); code != exitConfig {
		t.Errorf("it exited with %d", code)
	}
	wantIn(t, p.log(), p.env["JUSTIN_PORT"], "address already in use", "gateway.port")
}

func TestTheBoardDoesNotMoveToWhereItCannotListen(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, blog)
	p.launch()
	_, origin := p.boardLink(1)
	for i, gateway := range []string{"port: " + occupy(t), "bind: 192.0.2.1"} { // an address that no machine has
		p.write("justin.yaml", threeMindsets+"gateway: {"+gateway+"}\n")
		p.eventually("the edit to be refused", func() bool { return strings.Count(p.log(), "the old settings stay in effect") > i })
		wantIn(t, p.fetch(origin+"/healthz"), "ok")
	}
	p.stop()
}

func (p *program) fetch(url string) string {
	p.t.Helper()
	response, err := loopback.Client().Get(url)
	p.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	p.must(err)
	return string(body)
}
