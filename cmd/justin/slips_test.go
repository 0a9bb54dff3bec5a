package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

const wideCode = "printf '%s\\n' alpha beta gamma delta epsilon zeta eta theta iota kappa lambda"

// slips is a mindset that does what a ticket's latest message names.
func slips(r modeltest.Request) modeltest.Reply {
	type args = modeltest.Args
	use, say := modeltest.Use, modeltest.Say
	switch {
	case r.Asked("Set two"):
		return r.Step(use("remind", args{"text": "Water the **ferns**", "cron": "0 9 * * 1"}).And("remind", args{"text": "Stretch", "every": "90m"}), say("Both are set."))
	case r.Asked("Wait for it"):
		return r.Step(use("remind", args{"text": "Look again", "in": "2d", "work": true}), say("I will wait."))
	case r.Asked("Get stuck"):
		return r.Step(use("ticket_update", args{"status": "blocked", "note": "I need the **password**."}), say("Stuck."))
	case r.Asked("Keep going"):
		return modeltest.Stall("")
	case r.Asked("Run a lot"):
		return r.Step(use("exec", args{"command": strings.Repeat("echo fine; ", 200) + "echo the end", "outside": true}), say("Then not."))
	case r.Asked("I like tea"):
		return r.Step(use("remember", args{"text": "I like tea.", "shared": true}), say("Tea it is."))
	case r.Asked("2*3*4"):
		return say("It is *not* 234.\n```\n" + wideCode + "\n```")
	}
	return say("Noted.")
}

// holds waits for an expression to be true.
func (b browser) holds(expression string) {
	b.t.Helper()
	b.eventually(expression, func() bool { return b.value("document.readyState == 'complete' && !!("+expression+")") == "true" })
}

func (b browser) count(selector string, n int) {
	b.t.Helper()
	b.holds(fmt.Sprintf("document.querySelectorAll(%q).length == %d", selector, n))
}

// readable requires a text to be on the screen, from side to side.
func (b browser) readable(selector, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q) && e.checkVisibility() &&
		e.getBoundingClientRect().left >= 0 && e.getBoundingClientRect().right <= innerWidth)`, selector, text))
}

// pick attaches a new file in the composer.
func (b browser) pick(name string) {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), name)
	b.must(os.WriteFile(file, []byte("This is "+name), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#composer [type=file]"), []string{file}))
	b.see("#composer output", name)
}

// whileStopped changes the journal between two runs.
func (p *program) whileStopped(change func(*journal.Tx)) {
	p.t.Helper()
	p.stop()
	j, err := journal.Open(filepath.Join(p.home, "state"))
	p.must(err)
	p.must(j.Update(change))
	p.must(j.Close())
	p.launch()
}

// The scenes share one browser and one home, so each builds on those before it.
func TestNoSlipOnTheBoardCostsAnything(t *testing.T) {
	t.Parallel()
	p := newBoardProgram(t, slips)
	p.env["ANTHROPIC_API_KEY"], p.env["JUSTIN_PORT"] = modelKey, p.reservePort()
	p.write("justin.yaml", strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, budget: {dailyUsd: 3},", 1))
	b := p.browser()
	p.launch()
	link, origin := p.boardLink(1)
	b.do(chromedp.Navigate(link))
	b.see("#composer", "")
	root := origin + b.value("document.body.dataset.root")
	visit := func(path string) { b.do(chromedp.Navigate(root + path)) }
	say := func(text string) { b.enter("#composer textarea", text) }
	sent := func() { b.holds("!composer.ariaBusy && !composer.elements.text.value.trim()") }
	ticket := func(title, answer string) {
		b.click("nav [data-opens=new]")
		b.enter("#new .title", title)
		b.see("h1", title)
		b.see(".timeline", answer)
	}

	t.Log("a draft keeps its text and files")
	b.pick("one.txt")
	b.pick("two.txt")
	b.pick("wrong.txt")
	b.click(`[aria-label="Remove wrong.txt"]`)
	b.count("#composer output button", 2)
	b.do(chromedp.SendKeys(chromedp.CSS("#composer textarea"), "/help"), chromedp.Reload())
	b.count("#composer output button", 2)
	b.click("#composer .send")
	b.see("#answer", "/status")
	sent()
	say("/think low")
	b.see("#answer", "still attached")
	b.see(".typed", "/think low")
	sent()
	b.count("#composer output button", 2)

	t.Log("a file that is picked during a send stays, and those that were sent can be opened")
	b.value(`window.realFetch = fetch, window.fetch = (url, init) => init?.method != "POST" ? realFetch(url, init) :
		new Promise(go => window.release = go).then(() => realFetch(url, init))`)
	say("Two files")
	b.holds("window.release")
	b.pick("late.txt")
	b.value("release()")
	b.see(".message a[href*=uploads]", "two.txt")
	b.count("#composer output button", 1)
	b.value(`fetch(document.querySelector("a[href*=uploads]").href).then(r => r.text()).then(text => window.got = text)`)
	b.holds(`window.got == "This is one.txt"`)

	t.Log("a send whose response is lost is not doubled")
	b.value(`window.fetch = (url, init) => realFetch(url, init).then(r => init?.method == "POST" ? Promise.reject() : r)`)
	say("Only once")
	b.see("#composer .problem", "safe to try again")
	b.do(chromedp.Reload())
	b.holds(`composer.elements.text.value.trim() == "Only once"`)
	b.click("#composer .send")
	sent()
	say("Set two")
	b.see(".message", "Both are set.")
	b.holds(`timeline.textContent.split("Only once").length == 2`)

	t.Log("a double click cancels one reminder, which can be undone")
	visit("/reminders")
	var x, y float64
	_, err := fmt.Sscan(b.value(`(box => box.x + 9 + " " + (box.y + 9))(document.querySelector(".rows button").getBoundingClientRect())`), &x, &y)
	p.must(err)
	b.do(chromedp.MouseClickXY(x, y))
	b.count("#acts form", 1)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.count(".going", 1)
	b.click("#acts .primary")
	b.count("#acts form, .going", 0)
	b.count(".rows li", 2)

	t.Log("what is typed in a ticket is a message")
	ticket("Keep going", "is working")
	b.do(chromedp.KeyEvent("6 more"))
	b.holds(`composer.elements.text.value.trim() == "6 more"`)
	b.count("#acts form", 0)

	t.Log("a cancelled ticket works on until that can no longer be undone")
	b.do(chromedp.KeyEvent(kb.Escape + "6"))
	b.see("#facts .state", "Cancelled")
	b.do(chromedp.KeyEvent("u"))
	b.see("#facts .state", "In progress")
	b.click("#busy button")
	b.see(".message", "Stopped.")
	b.see("#facts .state", "Review")
	b.click("#composer .send")
	sent()
	b.do(chromedp.KeyEvent("6 more"))
	b.holds(`composer.elements.text.value.trim() == "6 more"`)

	t.Log("a card that has bounced back moves again")
	visit("/board")
	for range 2 {
		b.see("#column-review #open-1", "")
		b.holds(`!document.querySelector("[aria-busy]")`)
		before := len(p.model.Requests("go ahead now"))
		b.do(chromedp.Focus(chromedp.CSS("#open-1")), chromedp.KeyEvent("1"))
		b.eventually("another turn", func() bool { return len(p.model.Requests("go ahead now")) > before })
		b.eventually("the turn to end", func() bool { return strings.Contains(p.do("tickets"), "review") })
	}

	t.Log("a note is words, and goes when the ticket runs again")
	ticket("Get stuck", "Stuck.")
	visit("/board")
	b.see("#ticket-2 p", "I need the password.")
	b.do(chromedp.Focus(chromedp.CSS("#open-2")), chromedp.KeyEvent("1"))
	b.see("#column-review #ticket-2", "")
	b.count("#ticket-2 p", 0)

	t.Log("a long approval is on the page, and a denial and a move are told as such")
	ticket("Run a lot", "Approval 1.")
	b.see(".calling pre", "echo the end")
	b.click(".buttons .danger")
	b.see(".call small", "not approved")
	b.see(".message", "Then not.")
	say("/move sysadmin")
	b.see(".typed", "/move sysadmin")

	t.Log("text is as typed, and a reply has italics")
	ticket("Wait for it", "I will wait.")
	say("2*3*4 or *.log and *.tmp")
	b.see(".typed", "2*3*4 or *.log and *.tmp")
	b.holds(`getComputedStyle(document.querySelector(".prose em")).fontStyle == "italic"`)

	t.Log("a phone shows code, what a ticket waits for, repeats and the chosen filter")
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile))
	b.holds(`(pre => pre.scrollWidth > pre.clientWidth)(document.querySelector(".prose pre"))`)
	b.readable("#facts dd", ", due ")
	visit("/board?mindset=sysadmin")
	b.readable(".tabs [aria-current]", "Sysadmin")
	visit("/board")
	b.value(`document.querySelector("#ticket-4").scrollIntoView()`)
	b.readable("#ticket-4 .chip", time.Now().AddDate(0, 0, 2).Format("2006"))
	visit("/reminders")
	b.readable(".rows b", "Water the ferns")
	b.readable(".rows .chip", "Monday")
	b.readable(".rows .chip", "every 1 hour 30 minutes")

	t.Log("spending has today, and each limit")
	visit("/spending")
	b.readable("#today tr", "Sysadmin")
	b.holds(`/Sysadmin\$0\.\d+\$3\.00/.test(today.textContent)`)
	b.do(chromedp.EmulateViewport(1600, 900))

	t.Log("the owner's move holds against a work reminder")
	visit("/tickets/4")
	b.do(chromedp.KeyEvent(kb.Escape + "4"))
	b.click("#acts [name=now]")
	b.see(".message", "Set to blocked on the board.")
	b.see(".message", "is paused while the ticket is blocked")

	t.Log("a mindset's memory has the shared facts")
	ticket("I like tea.", "Tea it is.")
	p.committed("I like tea", "show", "HEAD:workspaces/USER.md")
	visit("/memory?mindset=design-engineer")
	b.see(".diff .added", "I like tea")
	wantIn(t, p.do("history", "design-engineer"), "I like tea")

	t.Log("an act outlasts a restart, and many mentions push out no other")
	visit("/reminders")
	b.click("#reminder-2 button")
	b.see("#acts", "Stretch")
	p.whileStopped(func(tx *journal.Tx) {
		tx.Exec("UPDATE marks SET value = json_set(value, '$.asked', '2020-01-01T00:00:00Z') WHERE scope = 'board/acts'")
		for i := range 61 {
			in := forum.Get(tx, forum.Number(min(i+1, 2))).Conversation
			tx.Say(journal.Output{Conversation: in, Text: "Look.", Extras: journal.Extras{Mention: journal.Owner}})
		}
		tracker := forum.Tracker{}
		for i := range 60 {
			at := tx.Conversation(forum.Get(tx, 1).Conversation).Address
			at.Thread = chat.ThreadID(fmt.Sprint("old", i))
			c := tx.AddConversation(journal.Conversation{Address: at, Kind: chat.Forum, Mindset: "design-engineer"})
			tracker.Adopt(tx, c, chat.Post{Place: chat.Place{Title: "Old"}, Statuses: []chat.Status{chat.Done}})
		}
	})
	b.count("#reminder-2, #acts form", 0)
	b.see("nav .unread", "Keep going")
	b.see("nav .unread", "Get stuck")
	b.click("[data-key=t]")
	b.see(".message", "Reminder 2 (Stretch) was cancelled")

	t.Log("the place is kept")
	visit("/board")
	const done = `document.querySelector("#column-done .cards").scrollTop`
	b.click("#column-done .more")
	b.count("#column-done .card", 60)
	b.holds(done + " > 500")
	place := b.value(done)
	b.value(`document.querySelectorAll("#column-done .heading a")[24].click()`)
	b.see("h1", "Old")
	b.value("history.back()")
	b.count("#column-done .card", 60)
	b.holds(done + " == " + place)

	t.Log("a token that is replaced or wrong is said to be, and another can be entered")
	p.whileStopped(func(*journal.Tx) { p.write("state/board-token", "ANOTHERTOKENANOTHERTOKEN22") })
	b.see(".locked .problem", "has been replaced")
	b.enter("[name=token]", "wrong")
	b.see(".locked .problem", "not this board’s token")
	b.enter("[name=token]", " ANOTHERTOKENANOTHERTOKEN22 ")
	b.see("#column-done", "Old")
	p.stop()
}
