package assistant_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/search"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/workspaces/history"
)

const (
	ownMemory, sharedMemory = "workspaces/main/MEMORY.md", "workspaces/USER.md"
	allergy                 = "- Allergic to penicillin.\n"
	tidying                 = "long-term memory"
)

func fact(i int) string {
	return fmt.Sprintf("The spare key of locker%d is with the caretaker of the east wing.", i)
}

// longMemory is due for tidying, and its oldest entry is the one that matters most.
func longMemory() string {
	text := "# Facts\n" + allergy
	for i := range 370 {
		text += "- " + fact(i) + "\n"
	}
	return text
}

// mergeLockers groups the entries about lockers by twenty.
func mergeLockers(r modeltest.Request) modeltest.Reply {
	var numbers, lines []string
	for _, found := range regexp.MustCompile(`(?m)^(\d+): The spare key`).FindAllStringSubmatch(r.Input(), -1) {
		numbers = append(numbers, found[1])
	}
	for group := range slices.Chunk(numbers, 20) {
		lines = append(lines, strings.Join(group, ", ")+": Who has spare keys")
	}
	return modeltest.Say(strings.Join(lines, "\n"))
}

func tidyWorld(t *testing.T, file, text string, merge modeltest.Script) *assistanttest.World {
	w := assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
		if r.Instructed(tidying) {
			return merge(r)
		}
		return modeltest.Say("Hello.")
	})
	w.Start()
	w.WriteFile(file, text)
	return w
}

func chatOnce(w *assistanttest.World) {
	w.Main.Say("A word from the chat")
	w.WaitIdle()
	synctest.Wait()
}

func TestAMemoryIsTidiedInOneCommitThatStaysUndone(t *testing.T) {
	for file, text := range map[string]string{ownMemory: longMemory(), sharedMemory: "\ufeff" + strings.ReplaceAll(longMemory(), "\n", "\r\n")} {
		t.Run(file, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hold := make(chan struct{})
				w := tidyWorld(t, file, text, func(r modeltest.Request) modeltest.Reply {
					reply := mergeLockers(r)
					reply.Hold = hold
					return reply
				})
				read := func(name string) string { return strings.ReplaceAll(w.ReadFile(name), "\r", "") }
				chatOnce(w)
				w.Main.Hear("Hello.")
				w.Lacks(w.Asked(tidying).Prompt(), "A word from the chat", "You are main")
				w.WriteFile(file, text+"- Added meanwhile.\n")
				close(hold)
				synctest.Wait()

				note := strings.TrimSuffix(file, ".md") + time.Now().In(w.Settings().Zone).Format("-2006-01-02.md")
				short, moved := read(file), read(note)
				w.Has(short, "# Facts\n"+allergy, "- Added meanwhile.", "- Who has spare keys (more: search "+filepath.Base(note)+")")
				for i := range 370 {
					w.Has(short+moved, "- "+fact(i)+"\n")
				}
				if len(short) > 16_100 || len(short) < 14_000 {
					t.Errorf("%d bytes are left", len(short))
				}
				w.Do(func(tx *journal.Tx) {
					if calls := journal.Get[int](tx, "SELECT count(*) FROM usage"); calls != 2 {
						t.Errorf("%d calls were counted", calls)
					}
				})

				if err := w.Home.Flush(t.Context()); err != nil {
					t.Fatal(err)
				}
				commits, err := w.Home.History(t.Context(), "", 20)
				commits = slices.DeleteFunc(commits, func(c history.Commit) bool { return !strings.HasPrefix(c.Subject, "Tidy ") })
				if err != nil || len(commits) != 1 {
					t.Fatal(commits, err)
				}
				if files, err := w.Home.Undo(t.Context(), commits[0].ID); err != nil || len(files) != 2 {
					t.Fatal(files, err)
				}
				time.Sleep(48 * time.Hour)
				chatOnce(w)
				w.Has(read(file), longMemory(), "- Added meanwhile.")
				if n := len(w.Model.Requests(tidying)); n != 1 {
					t.Errorf("it was tidied %d times", n)
				}
			})
		})
	}
}

func TestABadMergeChangesNothingAndIsNotRepeatedAtOnce(t *testing.T) {
	var all []string
	for i := range 371 {
		all = append(all, fmt.Sprint(i+1))
	}
	for name, merge := range map[string]modeltest.Script{
		"refused":         modeltest.Sequence(modeltest.Fail(400, "no")),
		"empty":           modeltest.Sequence(modeltest.Say("")),
		"a new file":      modeltest.Sequence(modeltest.Say("- Keys are about.")),
		"one vague line":  modeltest.Sequence(modeltest.Say(strings.Join(all, ", ") + ": Things")),
		"unknown numbers": modeltest.Sequence(modeltest.Say("0, 1, 2: Heading\n5, 5, 999, 99999999999999999999: Keys")),
		"cut off": func(r modeltest.Request) modeltest.Reply {
			return modeltest.Reply{Text: mergeLockers(r).Text, Truncated: true}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := tidyWorld(t, ownMemory, longMemory(), merge)
				for _, want := range []int{1, 1, 2} {
					chatOnce(w)
					if n := len(w.Model.Requests(tidying)); n != want || w.ReadFile(ownMemory) != longMemory() {
						t.Fatalf("after %d requests, not %d, it is:\n%.200s", n, want, w.ReadFile(ownMemory))
					}
					time.Sleep(4 * time.Hour)
				}
			})
		})
	}
}

func TestACorrectionDuringAMergeWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w *assistanttest.World
		corrected := strings.Replace(longMemory(), fact(3), "I have the key.", 1)
		w = tidyWorld(t, ownMemory, longMemory(), func(r modeltest.Request) modeltest.Reply {
			w.WriteFile(ownMemory, corrected)
			return mergeLockers(r)
		})
		if chatOnce(w); w.ReadFile(ownMemory) != corrected {
			t.Error("the correction is lost")
		}
	})
}

func TestEachOfTwoThousandFactsIsInThePromptOrFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := tidyWorld(t, ownMemory, allergy, mergeLockers)
		main, _ := w.Settings().Roster.Get("main")
		for i := range 2000 {
			if err := main.Workspace.Remember(fact(i)); err != nil {
				t.Fatal(err)
			}
			if i%100 == 99 {
				chatOnce(w)
			}
		}
		prompt := strings.Join(w.Settings().Roster.Prompt(main).System(), "")
		w.Has(prompt, allergy)
		w.Lacks(prompt, "Too long")
		index := search.Index{Journal: w.Journal}
		asker := search.Asker{Folders: []search.Folder{{Dir: main.Workspace.Dir(), Documents: main.Workspace.Markdown()}}}
		var found string // one hit shows a fact's neighbours too
		for i := range 2000 {
			if strings.Contains(found, fact(i)) || strings.Contains(prompt, fact(i)) {
				continue
			}
			var err error
			if found, err = index.Search(t.Context(), asker, fmt.Sprint("locker", i)); !strings.Contains(found, fact(i)) {
				t.Fatalf("fact %d: %s %v", i, found, err)
			}
		}
	})
}
