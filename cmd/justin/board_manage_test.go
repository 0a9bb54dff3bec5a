package main

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

var screenshots = flag.String("screenshots", "", "a `folder` for a picture of each page of the board")

// inspect holds the page, light and dark, against axe-core's rules and the width of its window.
func (b browser) inspect(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(os.Getenv("AXE_CORE"))
	b.must(err)
	_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(axe)+";true"))
	b.must(err)
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}}})
		b.must(err)
		label := fmt.Sprint(name, "-", b.value("innerWidth"), "-", scheme)
		faults, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](`axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => [
			...violations.filter(v => ["serious", "critical"].includes(v.impact)).flatMap(v => v.nodes.map(n => v.id + " " + n.target + ": " + n.failureSummary)),
			...[...document.querySelectorAll("html, .sheet, .scroll, .bar")].filter(e => e.scrollWidth > e.clientWidth).map(e => "too wide: " + e.className)])`,
			chromedp.EvalAwaitPromise))
		b.must(err)
		if len(faults) > 0 {
			b.t.Errorf("%s:\n%s", label, strings.Join(faults, "\n"))
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			b.must(err)
			b.must(os.WriteFile(filepath.Join(*screenshots, label+".png"), picture, 0o600))
		}
	}
}

func (b browser) until(condition string) {
	b.t.Helper()
	b.eventually(condition, func() bool { return b.value(condition) == "true" })
}

// managed is a day's work: a branch with a picture, a question, an approval and a secret.
func managed(repo string) modeltest.Script {
	use, say := modeltest.Use, modeltest.Say
	ticket := func(mindset, title string) modeltest.Args {
		return modeltest.Args{"mindset": mindset, "title": title, "body": title + ", please."}
	}
	return func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Asked("Report on"):
			return say("Noted.")
		case is(r, "main"):
			return r.Step(use("ticket_create", ticket("design-engineer", "Build the feed")).And("ticket_create", ticket("sysadmin", "Point the domain")).
				And("ticket_create", ticket("sysadmin", "Restart the site")).And("ticket_create", ticket("sysadmin", "Deploy")), say("On it."))
		case r.Asked("Use the short one"):
			return r.Step(use("ticket_update", modeltest.Args{"status": "done"}), say("It points there."))
		case r.Asked("Point the domain"):
			return say("Which name: `blog.example.com`, or **example.com**?")
		case r.Asked("Restart the site"):
			return r.Step(use("exec", modeltest.Args{"command": "echo restarted", "outside": true}), use("ticket_update", modeltest.Args{"status": "done"}), say("It is back."))
		case r.Asked("Deploy"):
			return r.Step(askFor("secret", "DEPLOY_TOKEN"), use("ticket_update", modeltest.Args{"status": "blocked", "note": "The disk is full."}), say("I cannot go on."))
		}
		return r.Step(use("remember", modeltest.Args{"text": "The feed is written in Atom."}), use("attach", modeltest.Args{"path": "shot.png"}),
			use("checkout", modeltest.Args{"repo": repo}), shellCall("echo '<feed>news</feed>' >feed.xml; git add .; git commit -qm feed"),
			use("ticket_update", modeltest.Args{"status": "done", "proof": "cat feed.xml"}), say("The feed is built."))
	}
}

func TestManagingFromTheBoard(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	prereq.Check(t, os.Getenv("AXE_CORE") != "", "AXE_CORE does not name axe.min.js")
	for width, opensAt := range map[int64]string{1280: "Board", 390: "Needs you"} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			repo := t.TempDir()
			p := newBoardProgram(t, managed(repo))
			for _, args := range [][]string{{"init", "-b", "main"}, {"commit", "--allow-empty", "--no-gpg-sign", "-m", "first"}} {
				p.must(exec.CommandContext(t.Context(), "git", append([]string{"-C", repo, "-c", "user.name=owner", "-c", "user.email=owner@localhost"}, args...)...).Run())
			}
			var picture bytes.Buffer
			p.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 600, 120))))
			p.write("workspaces/design-engineer/shot.png", picture.String())
			p.write(config.File, threeMindsets)
			p.do("grant", "design-engineer", "--folder", repo)
			b := p.browser()
			p.launch()
			link, origin := p.boardLink(1)
			if width == 390 {
				_, err := chromedp.Call(b.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Mozilla/5.0 (Linux; Android 10; K) Mobile"})
				p.must(err)
			}
			b.do(chromedp.EmulateViewport(width, 850), chromedp.Navigate(origin))
			b.see("h1", "needs its link")
			b.inspect("locked")
			b.do(chromedp.Navigate(link))
			b.see("h1", "Give justin a model")
			b.inspect("welcome")
			b.enter("[name=key]", modelKey)
			b.enter("#composer textarea", "Set up a blog")
			b.until(`document.title.startsWith("(3) ")`)
			b.inspect("justin")
			b.do(chromedp.Navigate(link))
			b.see(".bar h1", opensAt)

			root := origin + b.value("document.body.dataset.root")
			for _, path := range []string{"board", "tickets/3", "reminders", "spending", "memory", "health", "setup/mail", "nowhere"} {
				b.do(chromedp.Navigate(root + "/" + path))
				b.inspect(filepath.Base(path))
			}
			b.answerNeeds()
			b.searchAndSeeWork()
			b.editMindset(root)
			b.setUp(root)
			p.stop()
		})
	}
}

func (b browser) answerNeeds() {
	b.do(chromedp.KeyEvent("n"))
	b.see(".need", "Which name")
	b.inspect("needs")
	b.do(chromedp.SendKeys(chromedp.CSS("#reply-2 textarea"), "Use the short one"))
	b.click("#reply-2 .primary")
	b.until(`document.title.startsWith("(2) ")`)
	b.click(".need [value$=once]")
	b.until(`document.title.startsWith("(1) ")`)

	// The tab is hidden while the secret's ticket goes on, and is blocked.
	b.value(`window.told = [], window.Notification = class { static permission = "granted"; constructor(title) { told.push(title) } },
		document.hasFocus = () => false, Object.defineProperty(document, "hidden", {value: true, configurable: true}),
		document.dispatchEvent(new Event("visibilitychange"))`)
	b.enter(".need .secret input", deployToken)
	b.until(`told.join() == "justin needs you"`)
	b.value(`delete document.hidden, document.dispatchEvent(new Event("visibilitychange"))`)
	b.see("#need-4", "The disk is full.")
	b.click("#need-4 [value=done]")
	b.see(".blank", "Nothing needs you")
	b.until(`document.title == "Needs you · justin"`)
}

func (b browser) searchAndSeeWork() {
	b.do(chromedp.KeyEvent("/"))
	b.enter("[name=q]", "feeds")
	b.see(".results li", "written in Atom")
	b.see(".results li", "The feed is built.")
	b.inspect("search")
	b.do(chromedp.SetValue(chromedp.CSS("[name=q]"), "#1"), chromedp.SendKeys(chromedp.CSS("[name=q]"), "\r"))
	b.until(`location.search == "?q=%231" && document.readyState == "complete" && document.activeElement.name == "q"`)
	b.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.Enter))
	b.click(".views a[href$=work]")
	b.see(".tree ul ul", "Point the domain")
	b.see(".evidence", "$ cat feed.xml")
	b.see(".diff .added", "<feed>news</feed>")
	b.until(`document.querySelector(".files img").naturalWidth == 600`)
	b.inspect("work")
}

func (b browser) editMindset(root string) {
	const memory = "workspaces/design-engineer/MEMORY.md"
	b.do(chromedp.Navigate(root + "/mindsets/design-engineer?file=MEMORY.md"))
	b.see("#profile", "anthropic/")
	b.see("#profile .chip", "folders: ")
	b.inspect("mindset")
	b.enter("#editor textarea", "- Likes serifs")
	b.click("#editor button")
	b.see(".commit .added", "Likes serifs")
	b.click(".commit:first-of-type .undo button")
	b.see(".commit", "Undo: Edit MEMORY.md")
	b.until(`!editor.content.value.includes("serifs")`)

	b.enter("#editor textarea", "- Mine")
	b.write(memory, "- Newer\n")
	b.click("#editor button")
	b.see("#editor .problem", "changed since you opened it")
	if b.read(memory) != "- Newer\n" || !strings.Contains(b.value("editor.content.value"), "- Mine") {
		b.t.Errorf("an edit was lost: the file has %q", b.read(memory))
	}
	b.value("editor.reset()") // or the page would ask before it is left
}

func (b browser) setUp(root string) {
	const newKey = "dummy-other-key-9876543210"
	b.do(chromedp.Navigate(root + "/setup"))
	b.model.Script(modeltest.Sequence(modeltest.Fail(http.StatusUnauthorized, "invalid x-api-key")))
	b.click("#checks button")
	b.see("#findings", "did not accept its credentials")
	b.enter("[name=key]", newKey)
	b.see("#key .problem", "does not accept it")
	b.until(`!document.querySelector("#key .problem").textContent.includes(".env")`)
	b.model.Script(modeltest.Sequence(modeltest.Say("OK")))
	b.click("#key button")
	b.see("[role=status]", "The key works")
	wantIn(b.t, b.read(config.EnvFile), "ANTHROPIC_API_KEY="+newKey)

	d := b.discord
	d.Leave(d.Bot)
	submit := func(token string) {
		b.do(chromedp.SetValue(chromedp.CSS("[name=token]"), token))
		b.click("#discord button")
	}
	submit("dummy-wrong-token")
	b.see("#discord .problem", "does not accept it")
	d.RefuseLogin(d.Bot, 4014)
	submit(d.Bot.Token)
	b.see("#discord .problem", "Message Content Intent")
	if strings.Contains(b.read(config.EnvFile), "DISCORD") {
		b.t.Error("a token that cannot log in has been kept")
	}
	d.RefuseLogin(d.Bot, 0)
	submit(d.Bot.Token)
	b.see("#invite[href*='client_id=']", "Invite the bot")
	b.see("#accounts", "Online")
	b.until(`discord.token.value == ""`)
	b.inspect("setup")
	d.Join(d.Bot)
	d.AwaitChannel("justin")
}
