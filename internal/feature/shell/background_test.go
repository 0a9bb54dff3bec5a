package shell_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"justin/internal/chat"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
)

// pipe makes a named pipe in the workspace, by which a test and a command meet.
func (w *world) pipe() string {
	path := filepath.Join(w.Dir, "workspaces/sysadmin/pipe")
	w.must(syscall.Mkfifo(path, 0o600))
	return path
}

const lingering = "echo listening; sleep 600 >pipe & wait"

// watch waits for the lingering command to run, and returns a wait for its child's death.
func (w *world) watch(pipe string) (dies func()) {
	end, err := os.Open(pipe)
	w.must(err)
	return func() {
		defer end.Close()
		_, err := io.ReadAll(end)
		w.must(err)
	}
}

func (w *world) linger() (dies func()) {
	pipe := w.pipe()
	w.exec(args{"command": lingering, "background": true}, "background command 1")
	return w.watch(pipe)
}

func (w *world) conversation(tx *journal.Tx) journal.ConversationID {
	return tx.ConversationsAt(w.post.Place().Address)[0].ID
}

func (w *world) neverWoken() {
	w.t.Helper()
	w.Restart()
	if w.WaitIdle(); len(w.Model.Requests("Background command 1 (")) > 0 {
		w.t.Error("the mindset was woken")
	}
}

func TestABackgroundCommandKeepsItsTicketInProgressAndWakesIt(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	pipe := w.pipe()
	w.exec(args{"command": "cat pipe; echo Likes tea >>MEMORY.md; exit 3", "background": true}, "background command 1")
	w.WaitIdle()
	w.post.Tagged(chat.InProgress)
	w.must(os.WriteFile(pipe, []byte("built at last"), 0o600))
	w.post.Hear("built at last\n[exit 3]")
	w.post.Hear("Updated while background command 1 ran: `MEMORY.md`")
	w.post.Tagged(chat.Review)
	w.Do(func(tx *journal.Tx) {
		wake := tx.InputFrom(w.conversation(tx), "command/1")
		if asked := tx.Input(journal.InputID(wake.Request)); wake.Person != journal.Owner || asked.Kind != journal.Message {
			t.Errorf("the wake is for person %d, and stems from a %s", wake.Person, asked.Kind)
		}
	})
}

func TestABackgroundCommandIsCheckedAndStoppedFromItsOwnTicketOnly(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	dies, own := w.linger(), w.post
	w.open("dev")
	w.exec(args{"stop": 1}, "no background command 1")
	w.exec(args{"check": 1}, "no background command 1")
	w.post = own
	w.Until("its output to show", func() bool { return strings.Contains(w.exec(args{"check": 1}, "still running"), "listening") })
	w.exec(args{"stop": 1}, "listening", "[stopped]")
	dies()
	w.post.Tagged(chat.Review)
	w.neverWoken()
}

func TestAnEndThatTheTurnHasCheckedCostsNoFurtherTurn(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	ended, check := make(chan struct{}), modeltest.Use("exec", args{"check": 1})
	check.Hold = ended
	w.Script(modeltest.Sequence(modeltest.Use("exec", args{"command": "echo $((6*7)) apples", "background": true}), check, modeltest.Say("Counted.")))
	w.post.Say("Go")
	w.Until("the command to end", func() (over bool) {
		w.must(w.Journal.Read(func(tx *journal.Tx) { over = tx.InputFrom(w.conversation(tx), "command/1").ID != 0 }))
		return over
	})
	close(ended)
	w.Asked("42 apples")
	if w.WaitIdle(); w.post.Times("Counted.") != 1 {
		t.Error("there should be one answer")
	}
}

func TestCancellingATicketStopsItsBackgroundCommands(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	dies := w.linger()
	w.post.Retag(chat.Cancelled)
	dies()
	w.neverWoken()
}

func TestAPersonStopsABackgroundCommandBetweenTurns(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	dies := w.linger()
	w.WaitIdle()
	if answer := w.post.Command("stop"); answer != "Stopped." {
		t.Fatalf("the answer is %q", answer)
	}
	dies()
	w.post.Tagged(chat.Review)
	w.neverWoken()
}

func TestAnEndDoesNotReopenADoneTicket(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	w.linger()
	w.WaitIdle()
	w.post.Retag(chat.Done)
	w.WaitIdle()
	w.neverWoken()
	w.post.Hear("Background command 1 is no longer running")
	w.post.Tagged(chat.Done)
	w.post.Say("Is it up?")
	w.Asked("was cut off", "Is it up?")
}

func TestStoppingATurnStopsWhatItStarted(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	pipe := w.pipe()
	w.Script(modeltest.Sequence(modeltest.Use("exec", args{"command": lingering, "background": true}), modeltest.Stall("")))
	w.post.Say("Go")
	dies := w.watch(pipe)
	w.Do(func(tx *journal.Tx) { tx.Stop(w.conversation(tx)) })
	dies()
	w.post.Tagged(chat.Review)
	w.neverWoken()
}

func TestARestartEndsABackgroundCommandAndSaysSoOnce(t *testing.T) {
	for name, end := range map[string]func(*world){"stop": func(w *world) { w.Stop() }, "crash": func(w *world) { w.Kill() }} {
		t.Run(name, func(t *testing.T) {
			w := start(t, shell.Settings{Mode: shell.Host})
			dies := w.linger()
			end(w)
			dies()
			w.Start()
			w.post.Hear("was cut off")
			w.Restart()
			if w.WaitIdle(); w.post.Times("Background command 1") != 1 {
				t.Error("it should be said once")
			}
		})
	}
}

func TestBackgroundCommandsAreBounded(t *testing.T) {
	w := start(t, shell.Settings{Mode: shell.Host})
	for n := range 5 {
		w.exec(args{"command": "sleep 600", "background": true}, fmt.Sprint("background command ", n+1))
	}
	w.exec(args{"command": "sleep 600", "background": true}, "not started", "5: sleep 600")
}

func TestWhatABackgroundCommandChangedIsNamedAfterACrash(t *testing.T) {
	w := start(t, shell.Settings{CanConfine: sandbox.Available})
	pipe := w.pipe()
	w.exec(args{"command": "sleep 600", "background": true}, "background command 1")
	w.exec(args{"command": "echo Likes tea >>MEMORY.md; " + lingering, "background": true}, "background command 2")
	dies := w.watch(pipe)
	w.Kill()
	dies()
	w.Start()
	const notice = "before justin went down, or while it was down: `MEMORY.md`"
	w.post.Hear(notice)
	if w.WaitIdle(); w.post.Times(notice) != 1 {
		t.Errorf("the change is named %d times", w.post.Times(notice))
	}
}
