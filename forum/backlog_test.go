package forum_test

import (
	"strings"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

const day = 24 * time.Hour

// file opens a ticket with one more argument. The clock starts on Saturday 1 January 2000.
func file(brief, key, value string) reply {
	return modeltest.Use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Job", "body": brief, key: value})
}

func edit(ticket int, key, value string) reply {
	return modeltest.Use("ticket_update", modeltest.Args{"ticket": ticket, key: value})
}

func wait(w *world, d time.Duration) {
	time.Sleep(d)
	w.WaitIdle()
}

func TestATicketFiledForLaterWakesNobodyUntilItIsStarted(t *testing.T) {
	script := when("File", when("Begin", obey, edit(1, "start", "now")), file("finish", "start", "later"), open("sysadmin", "finish", 1))
	scenario(t, script, func(t *testing.T, w *world) {
		w.Main.Say("File it")
		wait(w, 30*day)
		want(t, "model calls", len(w.Model.Requests()), 3)
		w.Ticket(1).Tagged(chat.Todo)
		w.Main.Say("Begin")
		w.Ticket(2).Tagged(chat.Done)
		rest(w)
		want(t, "reports", w.Main.Times("Reported."), 1)
	})
}

func TestAPersonsPostIsFiledByItsTitle(t *testing.T) {
	scenario(t, obey, func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("later: Job", "finish the zebra")
		wait(w, 30*day)
		post.Tagged(chat.Todo)
		post.Hear(`Ticket 1 "Job" (design-engineer) is todo, filed for later.`)
		want(t, "model calls", len(w.Model.Requests()), 0)
		post.Retag(chat.InProgress)
		first := w.Asked(`ticket 1 "Job"]`, "go ahead now")
		want(t, "briefs", strings.Count(first.Input(), "finish the zebra"), 1)
		post.Tagged(chat.Done)
	})
}

func TestATimedTicketStartsOnceWhereverAKillFalls(t *testing.T) {
	for commit := 1; commit <= 4; commit++ {
		for _, moment := range []assistanttest.Moment{assistanttest.Before, assistanttest.After} {
			t.Run("", func(t *testing.T) {
				scenario(t, when("File", obey, file("finish", "start", "Monday")), func(t *testing.T, w *world) {
					w.Main.Say("File it")
					wait(w, 2*day+8*time.Hour)
					w.Has(lastResult(w), "starts Mon 3 Jan 2000 09:00")
					want(t, "model calls", len(w.Model.Requests()), 2)
					w.KillAt(commit, moment)
					time.Sleep(2 * time.Hour)
					want(t, "running", w.Running(), false)
					w.Start()
					rest(w)
					want(t, "results", w.Chat.Times("Finished."), 1)
					want(t, "reports", w.Chat.Times("Reported."), 1)
				})
			})
		}
	}
}

func TestPuttingOffARunningTicketStopsIt(t *testing.T) {
	scenario(t, when("Put", obey, edit(1, "start", "2 days")), func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "dawdle")
		post.Tagged(chat.InProgress)
		w.Main.Say("Put it off")
		rest(w)
		post.Tagged(chat.Todo)
		want(t, "replies", post.Times("Too late."), 0)
		wait(w, 2*day)
		post.Tagged(chat.Review)
	})
}

func TestPriorityOrdersWaitingWork(t *testing.T) {
	script := when("File", obey, file("Low", "priority", "low"), file("Usual", "due", "friday"), file("High", "priority", "high"), file("Raised", "priority", "low"),
		edit(5, "priority", "high"))
	scenario(t, script, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.MaxConcurrent = 1 }
		w.Reconfigure()
		w.Chat.Forum("dev").Post("First", "dawdle").Tagged(chat.InProgress)
		w.Main.Say("File them")
		rest(w)
		var order []string
		for _, r := range w.Model.Requests() {
			for _, brief := range []string{"Low", "Usual", "High", "Raised"} {
				if r.Instructed(assistanttest.Engineer) && r.Asked("\n\n"+brief) {
					order = append(order, brief)
				}
			}
		}
		want(t, "order", strings.Join(order, " "), "High Raised Usual Low")
	})
}

func TestWhatIsOverdueOrHasWaitedIsBroughtUpOnce(t *testing.T) {
	scenario(t, when("File", obey, file("ask", "due", "10 days"), file("finish", "due", "tomorrow")), func(t *testing.T, w *world) {
		w.Main.Say("File it")
		wait(w, 2*day)
		calls := len(w.Model.Requests())
		want(t, "early notices", w.Chat.Times("has waited"), 0)
		for range 8 {
			w.Kill()
			w.Start()
			wait(w, 3*day)
		}
		waited := w.Ticket(1).Hear("has waited three days")
		w.Has(waited.Text, "Which colour?")
		want(t, "mention", waited.Mention, assistanttest.Owner.ID)
		want(t, "notices of waiting", w.Chat.Times("has waited"), 1)
		want(t, "notices of the due date", w.Chat.Times("is overdue"), 1)
		want(t, "model calls", len(w.Model.Requests()), calls)
	})
}

func TestAPersonOnAnotherServiceGetsTheButtonsAndTheReminder(t *testing.T) {
	choose := slowly(modeltest.Use("ticket_update", modeltest.Args{"status": "review", "note": "Which colour?", "answers": []string{"Red"}}))
	scenario(t, when("File", when("choose", obey, choose), open("sysadmin", "choose")), func(t *testing.T, w *world) {
		dm := w.AddService("telegram").DM(assistanttest.Owner)
		w.Restart()
		dm.Say("File it")
		wait(w, 4*day)
		want(t, "buttons", len(dm.Hear("asks:\n> Which colour?").Buttons), 1)
		dm.Hear("has waited three days")
	})
}

func TestOnlyTheDefaultMindsetRenames(t *testing.T) {
	scenario(t, when("Rename", obey, edit(1, "title", "Paint the shed")), func(t *testing.T, w *world) {
		post := w.Chat.Forum("dev").Post("Job", "Rename it")
		post.Tagged(chat.Review)
		w.Has(lastResult(w), "only a person, or the default mindset")
		w.Main.Say("Rename it")
		rest(w)
		want(t, "title", post.Place().Title, "Paint the shed")
		post.Hear(`Changed by main: Ticket 1 "Paint the shed"`)
	})
}

func TestABadPlanOpensNothing(t *testing.T) {
	scenario(t, when("File", obey, file("finish", "start", "1999-12-31")), func(t *testing.T, w *world) {
		w.Main.Say("File it")
		rest(w)
		w.Has(lastResult(w), "is not a time to come")
		w.Do(func(tx *journal.Tx) { want(t, "a ticket", forum.Any(tx), false) })
	})
}

func TestNumbersInAReplyLinkToWhatItsReadersMaySee(t *testing.T) {
	script := func(r request) reply {
		if r.Instructed(assistanttest.Main) {
			return say("See #1, `#1`, #2 and #3.")
		}
		return say("Noted.")
	}
	scenario(t, script, func(_ *testing.T, w *world) {
		w.Chat.Forum("lair")
		w.Adjust = func(s *assistant.Settings) { w.AddMindset(s, "loner", "lair").Separate = true }
		w.Restart()
		w.Chat.Forum("dev").Post("Job", "Go").Tagged(chat.Review)
		w.Chat.Forum("lair").Post("Secret", "Go").Tagged(chat.Review)
		w.Main.Say("How is it going?")
		w.Has(w.Main.Hear("See ").Text, "See [#1](", "), `#1`, #2 and #3.")
	})
}

func TestTheDigestBeginsWithTheOldestWholeQuestion(t *testing.T) {
	long := strings.Repeat("Which of these? ", 30) + "The end."
	scenario(t, when("Long", when("File", obey, modeltest.Use("ticket_create",
		modeltest.Args{"mindset": "sysadmin", "title": "Late", "body": "x", "start": "later", "due": "1h"})), status("review", long)), func(t *testing.T, w *world) {
		for _, brief := range []string{"finish", "Long", "give up"} {
			w.Chat.Forum("dev").Post(brief, brief)
			wait(w, time.Hour)
		}
		w.Main.Say("File it")
		rest(w)
		w.Do(func(tx *journal.Tx) {
			needs := strings.Split(forum.Viewer{}.Digest(tx), "**Needs you:** ")
			want(t, "needs", len(needs)-1, 3)
			want(t, "what comes first", needs[0], "")
			w.Has(needs[1], "#2 Long", long)
			w.Has(needs[2], "#3 give up", "No access.", "I cannot.")
			w.Has(needs[3], "#4 Late", "overdue", "#1 finish")
			for _, title := range []string{"#2 Long", "#3 give up", "#4 Late"} {
				want(t, "mentions of "+title, strings.Count(strings.Join(needs, ""), title), 1)
			}
		})
	})
}
