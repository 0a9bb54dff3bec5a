package board

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/feature/terminal"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

// threadOf is the path to which a ticket's page posts.
func (w world) threadOf(n forum.Number) (path string) {
	w.Do(func(tx *journal.Tx) { path = fmt.Sprint("/threads/", forum.Get(tx, n).Conversation) })
	return path
}

func TestTicketsOfAnotherServiceAreShownAnsweredAndMoved(t *testing.T) {
	t.Parallel()
	w := start(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Instructed(assistanttest.Main) && r.Asked("Set up") && len(r.Results()) == 0:
			return modeltest.Use("ticket_create", modeltest.Args{"mindset": "design-engineer", "title": "Build it", "body": "The brief."}).
				And("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Host it", "body": "Serve it.", "after": []int{1}})
		case r.Asked("Blue, please"):
			return modeltest.Say("Blue it is.")
		}
		return modeltest.Say("Which colour?")
	})
	w.say(w.home(), "Set up a blog")
	w.Ticket(1).Tagged(chat.Review)
	w.WaitIdle()
	holds(t, w.page("/board"), "column-todo", "Host it", "after #1", "discord", "column-review", "Build it", "column-blocked")
	lacks(t, w.page("/board?mindset=design-engineer"), "Host it")
	holds(t, w.page("/tickets/1"), w.Accounts.Link(w.Ticket(1).Place().Address), "The brief.", "Which colour?")

	w.say(w.threadOf(1), "Blue, please")
	w.Ticket(1).Hear("from board:** Blue, please")
	w.Ticket(1).Hear("Blue it is.")
	if n := strings.Count(w.page("/tickets/1"), "Blue, please"); n != 1 {
		t.Errorf("the message is shown %d times", n)
	}

	w.want(w.send(w.form("/tickets/1/status", "status", "done")), http.StatusNoContent)
	w.want(w.send(w.form("/acts/ticket-1", "now", "yes")), http.StatusNoContent)
	w.Ticket(1).Tagged(chat.Done)
	w.Asked(assistanttest.Sysadmin, "Serve it.")
	w.want(w.send(w.form("/tickets/1/status", "status", "finished")), http.StatusUnprocessableEntity)
	w.want(w.send(w.form("/tickets/99/status", "status", "done")), http.StatusNotFound)
}

func TestAThreadShowsEachCallWithItsResultAndCost(t *testing.T) {
	t.Parallel()
	priced := func(r modeltest.Reply) modeltest.Reply {
		r.Usage = model.Usage{Input: 1000, Output: 200, Cost: 0.25, Priced: true}
		return r
	}
	w := start(t, modeltest.Sequence(
		priced(modeltest.Use("read", modeltest.Args{"path": "long.md"}).And("read", modeltest.Args{"path": "absent.md"})),
		priced(modeltest.Say("**Read** it."))))
	w.WriteFile("workspaces/sysadmin/long.md", "The start.\n"+strings.Repeat("A line of filler.\n", 500)+"The end.")
	opened := w.want(w.compose("/tickets", fields{"mindset": "sysadmin", "title": "Read the file"}), http.StatusOK)
	holds(t, opened.url, "/tickets/1")
	w.WaitIdle()

	page := w.page("/tickets/1")
	holds(t, page, "Read the file", "long.md", "$0.25", "The start.", "Show all", "step call failed", "absent.md", "does not exist",
		"<strong>Read</strong> it.", "$0.50", "2,400 tokens")
	lacks(t, page, "The end.")
	holds(t, w.page(regexp.MustCompile(`/results/\d+`).FindString(page)), "The start.", "The end.")
	holds(t, w.page("/spending"), "$0.50", "By mindset", `<rect class="hue2"`, "By model", "test/scripted")
}

func TestAnAnswerStreamsToAnOpenPage(t *testing.T) {
	t.Parallel()
	reply, finish := modeltest.Say(strings.Repeat("So far, so good. ", 20)), make(chan struct{})
	reply.Pause = finish
	w := start(t, modeltest.Sequence(reply))
	stream, err := w.client.Do(w.request(http.MethodGet, w.root+"/events", nil))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)
	await := func(text string) (page string) {
		for events.Scan() && !strings.Contains(page, text) {
			if strings.HasPrefix(events.Text(), "data:") {
				page = w.page(w.home())
			}
		}
		return page
	}
	w.say(w.home(), "Go on")
	holds(t, await("So far"), "message fleeting", "So far", `value="stop"`)
	close(finish)
	lacks(t, await(`class="receipt"`), "fleeting", `value="stop"`)
}

func TestEveryMessageOfALongThreadIsOnExactlyOnePage(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	const commits, each = 3 * page.Rows, 2
	for commit := range commits {
		w.Do(func(tx *journal.Tx) {
			c := tx.ConversationAt(chat.Address{Account: Account, Chat: "main"})
			for i := range each {
				tx.Record(journal.Input{Conversation: c.ID, Kind: journal.Message, Person: journal.Owner, Text: fmt.Sprintf("m-%d-%d.", commit, i)})
			}
		})
	}
	seen, pages := map[string]int{}, 0
	for query := "?"; query != ""; pages++ {
		page := w.page(w.home() + query)
		for _, text := range regexp.MustCompile(`m-\d+-\d+\.`).FindAllString(page, -1) {
			if seen[text]++; seen[text] > 1 {
				t.Errorf("%s is on two pages", text)
			}
		}
		query = regexp.MustCompile(`\?before=\d+`).FindString(page)
	}
	if len(seen) != commits*each || pages < 3 {
		t.Errorf("%d pages hold %d of %d messages", pages, len(seen), commits*each)
	}
}

func TestADraftThatIsSentTwiceArrivesOnce(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	for range 2 {
		w.want(w.compose(w.home()+"/messages", fields{"text": "One\r\nTwo", "nonce": "a"}), http.StatusNoContent)
		holds(t, w.compose("/tickets", fields{"mindset": "sysadmin", "title": "Patch it", "nonce": "b"}).url, "/tickets/1")
		w.WaitIdle()
	}
	if said, all := len(w.Model.Requests("One\nTwo")), len(w.Model.Requests()); said != 1 || all != 2 {
		t.Errorf("the model was asked %d times, %d of them about the message", all, said)
	}
}

func TestABadDraftIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	file := chat.File{Name: "notes.txt", Data: []byte("x")}
	holds(t, w.compose(w.home()+"/messages", fields{"text": " \n"}).body, "Write something")
	holds(t, w.compose(w.home()+"/messages", fields{"text": strings.Repeat("x", textLimit+1)}).body, "1 MiB of text")
	holds(t, w.compose("/tickets", fields{"mindset": "sysadmin"}, file).body, "needs a title")
	holds(t, w.compose("/tickets", fields{"mindset": "nobody", "title": "x"}, file).body, "Choose a mindset")
	if left, _ := os.ReadDir(filepath.Join(w.Dir, "state", "uploads")); len(left) > 0 || len(w.Model.Requests()) > 0 {
		t.Errorf("there are uploads %v, or the model was asked", left)
	}
}

func TestCommandsAreTypedOrPressedAsTheOwner(t *testing.T) {
	t.Parallel()
	who := intake.Command{CommandSpec: chat.CommandSpec{Name: "who", Help: "Says who you are"},
		Run: func(_ *journal.Tx, caller intake.Caller, _ []string) (string, error) {
			return fmt.Sprintf("The **%s**, with %s.", caller.Person.Role, caller.Conversation.Mindset), nil
		}}
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")), assistant.Feature{Commands: []intake.Command{who}})
	w.say(w.home(), "/who")
	holds(t, w.page(w.home()), "The <strong>owner</strong>, with main.", "Says who you are")
	w.Chat.Forum("sysadmin").Post("Patch it", "Now.").Tagged(chat.Review)
	holds(t, w.send(w.form(w.threadOf(1)+"/commands", "line", "who")).body, "The <strong>owner</strong>, with sysadmin.")
}

func TestAPrivateCommandIsAnsweredToThePageAlone(t *testing.T) {
	t.Parallel()
	code := intake.Command{CommandSpec: chat.CommandSpec{Name: "door code", Private: true}, Secret: true,
		Run: func(_ *journal.Tx, caller intake.Caller, _ []string) (string, error) {
			return fmt.Sprint("It is QX47, for person ", caller.Audience), nil
		}}
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")), assistant.Feature{Commands: []intake.Command{code}})
	post := w.Chat.Forum("sysadmin").Post("Patch it", "Now.")
	post.Tagged(chat.Review)
	holds(t, w.compose(w.threadOf(1)+"/messages", fields{"text": "/Door  code"}).body, fmt.Sprint("QX47, for person ", journal.Owner))
	w.WaitIdle()
	lacks(t, fmt.Sprint(post.Messages()), "QX47")
}

func TestAMentionIsListedUntilItsThreadIsSeen(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Use("ticket_update", modeltest.Args{"status": "done"}), modeltest.Say("Done.")))
	w.compose("/tickets", fields{"mindset": "sysadmin", "title": "Host it"})
	w.WaitIdle()
	for range 2 {
		w.Do(func(tx *journal.Tx) {
			tx.Say(journal.Output{Conversation: forum.Get(tx, 1).Conversation, Text: "Renew it", Extras: journal.Extras{Mention: journal.Owner}})
		})
		holds(t, w.page("/reminders"), "New for you", w.threadOf(1), "Host it", "Forums")
		lacks(t, w.page("/tickets/1"), "New for you")
		lacks(t, w.page("/reminders"), "New for you")
	}
}

func TestAMovedTicketKeepsWhoSaidWhat(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Not for me."), modeltest.Say("I have it.")))
	w.compose("/tickets", fields{"mindset": "sysadmin", "title": "Restyle it"})
	w.WaitIdle()
	w.Do(func(tx *journal.Tx) { w.Tracker.Move(tx, forum.Get(tx, 1), "design-engineer") })
	w.WaitIdle()
	holds(t, w.page("/tickets/1"), "<b>sysadmin</b>", "Not for me.", "<b>design-engineer</b>", "I have it.")
}

func TestAFileIsReadOnlyToBeSaved(t *testing.T) {
	t.Parallel()
	w := start(t, nil)
	w.Do(func(tx *journal.Tx) {
		home := tx.ConversationAt(chat.Address{Account: Account, Chat: "main"})
		tx.Say(journal.Output{Conversation: home.ID, Extras: journal.Extras{File: &chat.File{Name: "dump.sql", Data: make([]byte, 1<<20)}}})
	})
	w.WaitIdle()
	path := regexp.MustCompile(`/files/\d+`).FindString(w.page(w.home()))
	if n := len(w.get(path).body); n != 1<<20 {
		t.Errorf("%d bytes were saved", n)
	}
	w.Do(func(tx *journal.Tx) {
		if n := journal.Get[int](tx, "SELECT max(length(extra)) FROM outbox"); n > 1000 {
			t.Errorf("each refresh would read %d bytes", n)
		}
		tx.Exec("UPDATE outbox SET file = NULL, at = 1") // as tidying leaves it
	})
	holds(t, w.want(w.get(path), http.StatusGone).body, "workspace")
}

func TestAPageThatIsNotThereLeadsBack(t *testing.T) {
	t.Parallel()
	w := start(t, nil)
	for _, path := range []string{"/tickets/99", "/nowhere"} {
		holds(t, w.want(w.get(path), http.StatusNotFound).body, "<nav", "no such page", "/board")
	}
}

func TestCancellingTheReminderThatATicketWaitsForHandsItBack(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Use("remind", modeltest.Args{"text": "Look again", "in": "2d", "work": true}), modeltest.Say("Later.")))
	post := w.Chat.Forum("dev").Post("Watch it", "Please.")
	w.WaitIdle()
	holds(t, w.page("/reminders"), "Look again", "/tickets/1", "/reminders/1/cancel")
	w.want(w.send(w.form("/reminders/1/cancel", "", "")), http.StatusNoContent)
	w.want(w.send(w.form("/acts/reminder-1", "now", "yes")), http.StatusNoContent)
	post.Tagged(chat.Review)
	holds(t, w.page("/reminders"), "No reminders")
}

func TestANewMindsetGetsAForumWithoutARestart(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(
		modeltest.Use("ticket_create", modeltest.Args{"mindset": "gardener", "title": "Water it", "body": "Daily."}), modeltest.Say("Fine.")))
	attach := w.Adjust
	w.Adjust = func(s *assistant.Settings) { w.AddMindset(s, "gardener"); attach(s) }
	w.Reconfigure()
	if err := w.Accounts.Until(t.Context(), func() bool { place, _ := w.Place("gardener"); return place.Kind == chat.Forum }); err != nil {
		t.Fatal(err)
	}
	w.Main.Say("Tend the garden")
	link := regexp.MustCompile(`/at/gardener/\w+`).FindString(w.Main.Hear("Water it").Text)
	holds(t, w.get(link).url, "/tickets/1")
}

func TestATerminalConversationIsListedByItsFirstWords(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("unused")))
	w.Do(func(tx *journal.Tx) {
		c := tx.AddConversation(journal.Conversation{Address: chat.Address{Account: terminal.Account, Chat: "main/x"}, Kind: chat.Channel, Name: "terminal"})
		for _, text := range []string{"How full\nis the disk?", "And now?"} {
			tx.Record(journal.Input{Conversation: c.ID, Kind: journal.Message, Person: journal.Owner, Text: text})
		}
	})
	holds(t, w.page("/board"), "Elsewhere", "<span>How full is the disk?</span>")
}

func TestAQueuedTurnIsNotSaidToBeWorking(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	defer close(finish)
	w := start(t, func(modeltest.Request) modeltest.Reply {
		reply := modeltest.Say("Working on it.")
		reply.Pause = finish
		return reply
	})
	attach := w.Adjust
	w.Adjust = func(s *assistant.Settings) { attach(s); s.MaxConcurrent = 1 }
	w.Reconfigure()
	var ids []journal.ConversationID
	for _, name := range []chat.ChatID{"first", "second"} {
		w.Do(func(tx *journal.Tx) {
			c := tx.AddConversation(journal.Conversation{Address: chat.Address{Account: Account, Chat: name}, Kind: chat.Channel, Mindset: "main"})
			tx.Enqueue(journal.Input{Conversation: c.ID, Kind: journal.Wake, Person: journal.Owner, Text: "Go on"})
			ids = append(ids, c.ID)
		})
	}
	holds(t, w.page(strings.TrimPrefix(PageURL(w.Accounts, ids[0]), w.origin)), "is working")
	queued := w.page(fmt.Sprint("/threads/", ids[1]))
	holds(t, queued, "is waiting for another turn to end", `value="stop"`)
	lacks(t, queued, "is working")
}
