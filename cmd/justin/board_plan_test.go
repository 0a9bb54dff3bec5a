package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

func TestPlanningAndAnsweringOnTheBoard(t *testing.T) {
	t.Parallel()
	prereq.Check(t, os.Getenv("AXE_CORE") != "", "AXE_CORE does not name axe.min.js")
	for _, width := range []int64{1280, 390} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			use, say := modeltest.Use, modeltest.Say
			p := newBoardProgram(t, func(r modeltest.Request) modeltest.Reply {
				switch {
				case r.Asked("Report on"):
					return say("See #1.")
				case is(r, "main"):
					return r.Step(use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Shed", "body": "Paint it.", "start": "later"}), say("Filed."))
				case r.Asked("Deep blue"):
					return say("Blue it is.")
				}
				return r.Step(use("ticket_update", modeltest.Args{"status": "review", "answers": []string{"Red", "Deep blue"}}), say("Which colour?"))
			})
			p.write(config.File, threeMindsets)
			b := p.browser()
			p.launch()
			link, origin := p.boardLink(1)
			b.do(chromedp.EmulateViewport(width, 850), chromedp.Navigate(link))
			b.enter("[name=key]", modelKey)
			b.enter("#composer textarea", "Paint the shed some day")
			b.see("#timeline", "Filed.")
			root := origin + b.value("document.body.dataset.root")
			set := func(field, value, shown string) {
				b.do(chromedp.Navigate(root + "/tickets/1"))
				b.see("#plan", "")
				b.value(fmt.Sprintf("document.querySelector('#plan select').value = 'ticket %s'", field))
				b.enter("#plan input", value)
				b.see("#facts, #bar, #toast, #timeline", shown)
			}
			set("due", "never ever", "is not a time to come")
			set("due", "friday", "Due Fri")
			set("title", "Paint the <b>shed", "Paint the <b>shed")
			set("priority", "high", "High priority")
			b.inspect("plan")
			b.do(chromedp.Navigate(root + "/board"))
			b.see("#ticket-1", "filed for later")
			b.inspect("backlog")
			set("start", "now", "Choose an answer")
			b.do(chromedp.Navigate(root + "/needs"))
			b.click("#need-1 [value$=blue]")
			b.do(chromedp.Navigate(root + "/tickets/1"))
			b.see("#timeline", "Blue it is.")
			p.stop()
		})
	}
}
