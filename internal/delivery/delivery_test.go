package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

type world struct {
	*assistanttest.World
	t *testing.T
}

// scenario runs a test in a bubble, with a model that gives these replies.
func scenario(t *testing.T, play func(t *testing.T, w world), replies ...modeltest.Reply) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		play(t, world{assistanttest.Start(t, modeltest.Sequence(append(replies, modeltest.Say("Hello."))...)), t})
	})
}

// say queues an output in a room, or revises it, and lets delivery do what it can at once.
func (w world) say(room assistanttest.Room, o journal.Output) {
	w.Do(func(tx *journal.Tx) {
		if found := tx.ConversationsAt(room.Place().Address); len(found) > 0 {
			o.Conversation = found[0].ID
		} else {
			o.Conversation = tx.AddConversation(journal.Conversation{Address: room.Place().Address}).ID
		}
		tx.Say(o)
	})
	synctest.Wait()
}

func reply(text string) journal.Output { return journal.Output{Key: "reply", Text: text} }

func draft(text string) journal.Output {
	return journal.Output{Key: "reply", Text: text, Extras: journal.Extras{Transient: true}}
}

// pages is a text that takes one message for each of the letters.
func pages(letters string) string {
	var text strings.Builder
	for _, letter := range letters {
		text.WriteString(strings.Repeat(string(letter), 1500) + "\n\n")
	}
	return text.String()
}

// holds checks the first letter of each message that is left in a room.
func (w world) holds(room assistanttest.Room, want string) {
	w.t.Helper()
	w.WaitIdle()
	got := ""
	for _, m := range room.Replies("") {
		got += m.Text[:1]
	}
	equal(w.t, "the messages' initials", got, want)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

var (
	fine     assistanttest.Fault
	delegate = modeltest.Use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "DNS", "body": pages("bc")})
	mishaps  = map[string]assistanttest.Fault{
		"rate limit": assistanttest.RateLimited(3 * time.Second), "lost answer": assistanttest.Unanswered(), "lost request": assistanttest.Dropped(),
	}
)

func TestEachPartArrivesOnceAndInOrderWhicheverFails(t *testing.T) {
	for name, mishap := range mishaps {
		for part := range 3 {
			t.Run(fmt.Sprint(name, "/", part), func(t *testing.T) {
				scenario(t, func(_ *testing.T, w world) {
					w.Chat.FailNext(assistanttest.Send, append(make([]assistanttest.Fault, part), mishap, mishap)...)
					w.say(w.Main, reply(pages("aab")))
					w.say(w.Main, journal.Output{Text: "c"})
					w.holds(w.Main, "aabc")
				})
			})
		}
	}
}

func TestAPostIsOpenedOnceAndWorkedOnOnce(t *testing.T) {
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w world) {
				w.Chat.FailNext(assistanttest.OpenPost, mishap)
				w.Main.Say("Go")
				w.holds(w.Ticket(1), "*cHT")
				equal(t, "posts", len(w.Chat.Forum("sysadmin").Posts()), 1)
				equal(t, "calls", len(w.Model.Requests(assistanttest.Sysadmin)), 1)
			}, delegate)
		})
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		w.Chat.FailNext(assistanttest.Send, assistanttest.RateLimited(42*time.Second))
		asked := w.Main.Say("Hi")
		equal(t, "the wait", w.Main.Hear("Hello.").At.Sub(asked.At), 42*time.Second)
		equal(t, "attempts", len(w.Chat.Requests(assistanttest.Send)), 2)
	})
}

func TestASendThatACrashLeftInDoubtIsLookedFor(t *testing.T) {
	for name, slow := range map[string]assistanttest.Fault{"it arrived": {Lag: time.Minute}, "it did not": {Delay: time.Minute}} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w world) {
				synctest.Wait() // what is queued while the first start is under way is in doubt too
				w.Chat.FailNext(assistanttest.Send, slow)
				w.say(w.Main, journal.Output{Text: "a"})
				w.say(w.Main, journal.Output{Text: "a"})
				w.Kill()
				time.Sleep(72 * time.Hour)
				w.Start()
				w.holds(w.Main, "aa")
				equal(t, "searches", len(w.Chat.Requests(assistanttest.Find)), 1)
			})
		})
	}
}

func TestAServiceThatCannotBeSearchedGetsARepeatRatherThanALoss(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		w.Chat.Plain = true
		w.Restart()
		w.Chat.FailNext(assistanttest.Send, assistanttest.Unanswered())
		w.say(w.Main, reply("a"))
		w.holds(w.Main, "aa")
	})
}

func TestAfterAnOutageOnlyTheLatestRevisionIsSent(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		w.Chat.Disconnect()
		synctest.Wait()
		w.say(w.Main, draft("a"))
		w.say(w.Main, reply("b"))
		time.Sleep(7 * 24 * time.Hour)
		w.Chat.Reconnect()
		w.holds(w.Main, "b")
		equal(t, "edits", len(w.Chat.Requests(assistanttest.Edit)), 0)
	})
}

func TestADraftThatChangesWhileInDoubtLeavesNothingBehind(t *testing.T) {
	for _, final := range []string{"", "x", "ax", "abc"} {
		t.Run(final, func(t *testing.T) {
			scenario(t, func(_ *testing.T, w world) {
				w.Chat.FailNext(assistanttest.Send, fine, assistanttest.Unanswered())
				w.say(w.Main, draft(pages("ab")))
				w.say(w.Main, reply(pages(final)))
				w.Kill()
				w.Start()
				w.holds(w.Main, final)
			})
		})
	}
}

func TestADraftThatGrowsAgainAfterADoubtfulDeletionLosesNothing(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		w.say(w.Main, draft(pages("ab")))
		w.Chat.FailNext(assistanttest.Delete, assistanttest.Unanswered())
		w.say(w.Main, draft(pages("x")))
		w.say(w.Main, reply(pages("xy")))
		w.holds(w.Main, "xy")
	})
}

func TestAGrowingDraftDoesNotHideASendThatIsInDoubt(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		w.say(w.Main, draft(pages("a")))
		w.Chat.FailNext(assistanttest.Send, assistanttest.Unanswered())
		w.say(w.Main, journal.Output{Text: "reminder"})
		w.say(w.Main, reply(pages("ab")))
		w.holds(w.Main, "arb")
	})
}

func TestOneStuckChannelHoldsUpNoOther(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		stuck, dm := w.Main.Place().Address, w.Chat.DM(assistanttest.Owner)
		w.Chat.Fail(func(r assistanttest.Request) assistanttest.Fault {
			if r.To == stuck {
				return assistanttest.Dropped()
			}
			return fine
		})
		w.Main.Say("Hi")
		time.Sleep(time.Hour)
		asked := dm.Say("Hi")
		equal(t, "the DM's delay", dm.Hear("Hello.").At.Sub(asked.At), 0)
		w.Chat.Fail(nil)
		equal(t, "it arrived within ten seconds", w.Main.Hear("Hello.").At.Sub(asked.At) <= 10*time.Second, true)
	})
}

func TestWhatCannotBeDeliveredGoesToTheOwnerAndFreesTheQueue(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("grant Send Messages"))
		w.say(w.Main, reply("The answer."))
		w.say(w.Main, journal.Output{Text: "next"})
		w.holds(w.Main, "n")
		w.Chat.DM(assistanttest.Owner).Hear("grant Send Messages\n\nThe answer.")
	})
}

func TestADeadLetterGoesToTheMainChannelIfTheOwnersDMsAreClosed(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		post := w.Chat.Forum("dev").Post("Title", "Hi")
		w.WaitIdle()
		post.Delete()
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("DMs are closed"))
		w.say(post, reply("Last words."))
		w.Main.Hear("Last words.")
	})
}

func TestAPrivateTextStaysOutOfItsDeadLetter(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		bea := w.Chat.Allow("Bea")
		w.Reconfigure()
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("DMs are closed"))
		w.Chat.DM(bea).Say("Hi")
		w.Chat.DM(assistanttest.Owner).Hear("direct message to Bea")
		equal(t, "copies of the text", w.Chat.Times("Hello."), 0)
	})
}

func TestARefusedTagIsReported(t *testing.T) {
	scenario(t, func(_ *testing.T, w world) {
		w.Chat.FailNext(assistanttest.Show, assistanttest.Forbidden("grant Manage Threads"))
		w.Chat.Forum("dev").Post("Title", "Hi")
		w.Chat.DM(assistanttest.Owner).Hear("as `review`: grant Manage Threads")
	})
}

func TestAQuickTicketIsTaggedOnceAndAfterItsReply(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		post := w.Chat.Forum("dev").Post("Title", "Hi")
		post.Tagged(chat.Done)
		w.holds(post, "H")
		equal(t, "tag edits", len(w.Chat.Requests(assistanttest.Show)), 1)
		equal(t, "archived", post.Archived(), true)
	}, modeltest.Use("ticket_update", modeltest.Args{"status": "done"}))
}

func TestAReplyOvertakesATagThatIsHeldUp(t *testing.T) {
	for name, slow := range map[string]assistanttest.Fault{"refused": assistanttest.RateLimited(10 * time.Minute), "queued": {Delay: 10 * time.Minute}} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w world) {
				w.Chat.FailNext(assistanttest.Show, slow)
				post := w.Chat.Forum("dev").Post("Title", "Hi")
				time.Sleep(5 * time.Second)
				w.say(post, reply("Urgent."))
				equal(t, "delivered", post.Times("Urgent."), 1)
				post.Tagged(chat.Review)
			})
		})
	}
}

func TestMovingATicketRepeatsNothingInFlightAndTakesBackItsDraft(t *testing.T) {
	scenario(t, func(t *testing.T, w world) {
		post := w.Chat.Forum("dev").Post("Title", "Hi")
		w.WaitIdle()
		w.say(post, draft("draft"))
		w.Chat.FailNext(assistanttest.Send, assistanttest.Fault{Lag: time.Second})
		w.say(post, journal.Output{Text: "slow"})
		w.Do(func(tx *journal.Tx) { w.Tracker.Move(tx, forum.Get(tx, 1), "sysadmin") })
		w.holds(post, "HsM")
		equal(t, "the new post is in review", slices.Equal(w.Ticket(1).Tags(), []chat.Status{chat.Review}), true)
	})
}
