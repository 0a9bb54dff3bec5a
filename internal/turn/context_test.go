package turn_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"context"
	"justin/internal/assistant"
	"justin/internal/feature/search"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// searchable is a scenario in a started world that also has search, and a camera.
func searchable(t *testing.T, play func(t *testing.T, w *world)) {
	t.Helper()
	scenario(t, func(t *testing.T, w *world) {
		photo := func(context.Context, turn.Call, struct{}) (turn.Result, error) {
			return turn.Result{Text: "taken", Media: []model.Media{{Name: "photo.jpg", Type: "image/jpeg", Data: []byte("pixels")}}}, nil
		}
		others := w.Features
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			return append(others(a), assistant.Feature{Tools: (&search.Index{Journal: a.Journal}).Tools},
				assistant.Feature{Tools: func(context.Context, *tools.Scope) []turn.Tool {
					return []turn.Tool{tools.External(catalog.Tool{Name: "photo", Capability: "tickets"}, "", photo)}
				}})
		}
		w.Script(chatty)
		w.Start()
		play(t, w)
	})
}

var entryNumber = regexp.MustCompile(`[Ee]ntry[ =](\d+)`)

// readEntry asks for the first entry that a text names.
func readEntry(text string) modeltest.Reply {
	found := entryNumber.FindStringSubmatch(text)
	if found == nil {
		return modeltest.Say("No entry is named in: " + text)
	}
	n, _ := strconv.Atoi(found[1])
	return modeltest.Use("search", modeltest.Args{"entry": n})
}

// say writes to Main, and returns the first request that has the message.
func (w *world) say(text string) modeltest.Request {
	w.Main.Say(text)
	w.WaitIdle()
	pass(time.Second)
	return w.Asked(text)
}

func kept(r modeltest.Request) int { return strings.Count(r.Prompt(), "]\nMessage ") }

func TestAWarmChatIsWholeAndAColdOneHasEightExchangesAndNotes(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.talk(25, time.Minute)
		pass(40 * time.Minute)
		warm := w.say("Still there?")
		equal(t, "exchanges kept while warm", kept(warm), 25)
		equal(t, "notes sent while warm", warm.Has("The story so far."), false)
		equal(t, "a long sitting's cache", warm.Cache, model.CacheHour)

		w.Restart()
		pass(2 * time.Hour)
		asked := len(w.Model.Requests())
		cold := w.say("Back again")
		equal(t, "the first call after the pause is the reply's", w.Model.Requests()[asked].Has("Back again"), true)
		equal(t, "exchanges kept besides the last", kept(cold), 7)
		equal(t, "notes sent", cold.Has("The story so far."), true)
		equal(t, "old results sent", cold.Has("worked"), false)
		equal(t, "a short chat's cache", cold.Cache, model.CacheMinutes)
		equal(t, "the cache key is steady", cold.CacheKey == warm.CacheKey && cold.CacheKey != "", true)
	})
}

func TestALongChatIsSentAsTheJournalHasIt(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.talk(50, time.Second)
		equal(t, "exchanges sent", kept(w.say("All there?")), 50)

		w.Script(after(modeltest.Use("work", modeltest.Args{"seconds": 60})))
		w.Main.Say("Take your time")
		pass(10 * time.Second)
		w.Main.Say("/stop")
		w.WaitIdle()
		w.Script(chatty)
		next := w.say("And now?")
		equal(t, "exchanges sent after a stop", kept(next), 50)
		equal(t, "the stopped turn was sent", next.Has("This turn was cut short"), true)

		w.Do(func(tx *journal.Tx) { tx.Forget(tx.ConversationAt(w.Main.Place().Address).ID) })
		equal(t, "exchanges sent after a fresh start", kept(w.say("Anything left?")), 0)
	})
}

func TestOnlyAProviderThatCachesCanReportAMiss(t *testing.T) {
	for read, want := range map[int]int{0: 12, 1000: 7} {
		searchable(t, func(t *testing.T, w *world) {
			w.Script(func(r modeltest.Request) modeltest.Reply {
				reply := chatty(r)
				if !r.Asked("A miss") {
					reply.Usage.CacheRead = read
				}
				return reply
			})
			w.talk(12, time.Minute)
			w.say("A miss")
			equal(t, "exchanges kept", kept(w.say("And then")), want)
		})
	}
}

func TestNothingIsLeftOutUntilItIsInTheNotes(t *testing.T) {
	for name, failure := range map[string]modeltest.Reply{"refused": modeltest.Fail(400, "no"), "empty": {}, "never finished": modeltest.Stall("The sto")} {
		t.Run(name, func(t *testing.T) {
			searchable(t, func(t *testing.T, w *world) {
				w.Script(func(r modeltest.Request) modeltest.Reply {
					if r.Small {
						return failure
					}
					return chatty(r)
				})
				w.talk(14, time.Minute)
				w.Restart()
				w.Script(chatty)
				pass(3 * time.Hour)
				equal(t, "exchanges kept without notes", kept(w.say("Good evening")), 14)
				pass(3 * time.Hour)
				equal(t, "exchanges kept with them", kept(w.say("Good night")), 7)
			})
		})
	}
}

func TestNotesDoNotOutliveAFreshStart(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.talk(12, time.Minute)
		w.Do(func(tx *journal.Tx) { tx.Forget(tx.ConversationAt(w.Main.Place().Address).ID) })
		asked := len(w.Model.Requests())
		w.talk(10, time.Hour)
		later := w.Model.Requests()[asked:]
		equal(t, "new notes were taken", later[len(later)-1].Small, true)
		for _, r := range later {
			equal(t, "the old notes were sent", r.Has("The story so far."), false)
		}
	})
}

func TestLastingFactsReachTheDailyNoteUnlessOthersCouldFindThemThere(t *testing.T) {
	for private, want := range map[bool]string{false: "- Olive has a cat.\n- She rises early.\n", true: ""} {
		searchable(t, func(t *testing.T, w *world) {
			w.Script(func(r modeltest.Request) modeltest.Reply {
				if r.Small {
					return modeltest.Say("The story so far.\nFACT: Olive has a cat.\n- **FACT:** She rises early.")
				}
				return chatty(r)
			})
			if private {
				w.Main = w.Chat.DM(w.Chat.Allow("Sam"))
				w.Restart()
			}
			w.talk(10, time.Minute)
			w.Asked("Notes so far")
			equal(t, "the daily note", w.ReadFile("workspaces/main/memory/"+time.Now().UTC().Format(time.DateOnly)+".md"), want)
			equal(t, "a prompt has the fact", w.say("Next").Instructed("has a cat"), false)
		})
	}
}

func TestOldResultsLeaveInBatchesAndCanBeReadAgain(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		step := 0
		w.Script(func(r modeltest.Request) modeltest.Reply {
			switch step++; {
			case step <= 40:
				return modeltest.Use("work", modeltest.Args{"bytes": 9000 + 2*step})
			case step == 41:
				return readEntry(r.Results()[0])
			}
			return modeltest.Say(fmt.Sprint("Got ", len(r.Results()[40])))
		})
		w.Chat.Forum("dev").Post("Title", "Do it.").Hear("Got 9008")
		rewrites, last := 0, ""
		for i, r := range w.Model.Requests()[:41] {
			if !strings.HasPrefix(r.Prompt(), last) {
				rewrites++
			}
			last = r.Prompt()
			if whole := strings.Count(last, "worked"); whole < min(i, 6) || whole > 14 {
				t.Errorf("request %d has %d whole results", i, whole)
			}
		}
		equal(t, "requests that spoil the cache", rewrites, 4)
	})
}

func TestEveryResultIsReadBeforeItIsLeftOut(t *testing.T) {
	for _, window := range []int{50_000, 200_000} {
		for name, world := range map[string]func(*testing.T, func(*testing.T, *world)){"search": searchable, "no search": scenario} {
			t.Run(fmt.Sprint(window, name), func(t *testing.T) { world(t, readsLargeFiles(window)) })
		}
	}
}

func readsLargeFiles(window int) func(t *testing.T, w *world) {
	return func(t *testing.T, w *world) {
		step, seen := 0, map[int]bool{}
		w.Model.Tokens = window
		w.Script(summarising(func(r modeltest.Request) (reply modeltest.Reply) {
			for _, m := range r.Messages {
				if m.Role == model.Result && len(m.Text) > 30_000 {
					seen[len(m.Text)] = true
				}
			}
			if step++; step > 8 {
				return modeltest.Say("Finished.")
			}
			for i := range 4 {
				reply = reply.And("work", modeltest.Args{"bytes": 30_000 + 8*step + 2*i})
			}
			return reply
		}))
		if !w.Running() {
			w.Start()
		}
		w.Chat.Forum("dev").Post("Title", "Read them.").Hear("Finished.")
		equal(t, "results read whole", len(seen), 32)
	}
}

func TestTheProvidersCountDecidesWhatFits(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.Model.Tokens = 30_000
		w.Script(func(r modeltest.Request) modeltest.Reply {
			reply := chatty(r)
			if reply.Usage.Input = len(r.Prompt()); reply.Usage.Input > 32_000 { // each byte is a token
				t.Errorf("a request has %d tokens", reply.Usage.Input)
			}
			return reply
		})
		for n := range 40 {
			w.say(fmt.Sprintf("Dense %d.", n))
		}
		w.Asked("Dense 39.", "[Notes on the earlier part")
	})
}

func TestOldImagesLeaveTheRequestAndAreNotLoadedAgain(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.Script(after(modeltest.Use("photo", nil)))
		for n := range 30 {
			w.say(fmt.Sprintf("Photo %d.", n))
		}
		r, sent, stored := w.say("Thanks"), 0, 0
		for _, m := range r.Messages {
			sent += len(m.Media)
		}
		equal(t, fmt.Sprint(sent, " images is from 6 to 12"), sent >= 6 && sent <= 12, true)
		equal(t, "images said to be gone", strings.Count(r.Prompt(), "photo.jpg is no longer shown"), 30-sent)
		equal(t, "the newest is sent", len(r.Messages[len(r.Messages)-3].Media), 1)
		w.Do(func(tx *journal.Tx) {
			stored = journal.Get[int](tx, "SELECT count(*) FROM entries WHERE nullif(extra, '') ->> '$.media[0].data' IS NOT NULL")
		})
		equal(t, "images in the journal", stored, sent+1)
	})
}

func TestARepeatingReminderIsSentItsLastRunAndCanSearchTheRest(t *testing.T) {
	searchable(t, func(t *testing.T, w *world) {
		w.say("The site is example.org")
		w.talk(3, time.Minute)
		w.remindHourly(func(r modeltest.Request) modeltest.Reply {
			return r.Step(modeltest.Use("search", modeltest.Args{"query": "site example"}), modeltest.Say("It is up."))
		})
		pass(2*time.Hour + time.Minute)
		requests := w.Model.Requests("It is up.", "is left out")
		equal(t, "requests of the second run", len(requests), 2)
		equal(t, "the thread was sent", requests[0].Has("Message 2") || requests[0].Has("Watch the site"), false)
		equal(t, "search finds the thread", strings.Contains(requests[1].Results()[0], "example.org"), true)
		equal(t, "a person's turn has the thread", kept(w.say("Well?")), 3)
	})
}
