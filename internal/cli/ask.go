package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/internal/daemon/control"
	"justin/internal/feature/terminal"
	"justin/internal/journal"
)

const (
	askLimit = 1 << 20

	exitBlocked = 2
	exitWaiting = 3
)

func (c *cli) askCommand() *cobra.Command {
	var mindset, thread string
	cmd := &cobra.Command{
		Use:   "ask [TEXT...]",
		Short: "Make a request, and wait for the answer",
		Long: `Make a request of the running assistant, and wait for the reply and, if it opens
tickets, for their report. What is piped in is added to the text.

The answer goes to stdout and progress to stderr. Ctrl-C leaves the work running.

Exit status: 0 answered, 1 failed, 2 a ticket is blocked, 3 something waits for
your review or approval.`,
		Example: `  justin ask "Set up a blog at blog.example.com"
  git diff | justin ask --mindset design-engineer "Review this"
  justin ask --thread trip "And a hotel near the station"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := abandoning(cmd.Context(), func() (string, error) { return requestText(args, os.Stdin) })
			if err != nil {
				return err
			}
			return c.ask(cmd, terminal.Request{Mindset: journal.MindsetID(mindset), Thread: cmp.Or(thread, terminal.NewThread()), Text: text})
		},
	}
	cmd.Flags().StringVarP(&mindset, "mindset", "m", "", "the `ID` of the mindset to ask, in place of the default one")
	cmd.Flags().StringVarP(&thread, "thread", "t", "", "the `name` of a conversation to begin or continue")
	return withJSON(cmd)
}

func requestText(args []string, stdin *os.File) (string, error) {
	text := strings.Join(args, " ")
	if info, err := stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 {
		piped, err := readPiped(stdin, askLimit)
		if err != nil {
			return "", err
		}
		text += "\n\n" + strings.ReplaceAll(string(piped), "\r\n", "\n")
		if len(piped) > askLimit {
			return "", errors.New("more than 1 MiB was piped in: put the file in a mindset's workspace, and name it in the request")
		}
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return "", errors.New(`there is nothing to ask: write it as in justin ask "What is on the board?", or pipe it in`)
	case strings.ContainsRune(text, 0):
		return "", errors.New("what was piped in is not text: put the file in a mindset's workspace, and name it in the request")
	}
	return text, nil
}

// exchange is a request as the terminal has seen it so far.
type exchange struct {
	Thread  string            `json:"thread"`
	Result  terminal.Result   `json:"result"`
	Answer  string            `json:"answer"`
	Tickets []terminal.Ticket `json:"tickets"`

	again    string // the command line that continues it
	held     []string
	progress io.Writer
}

func (c *cli) ask(cmd *cobra.Command, r terminal.Request) error {
	e := &exchange{Thread: r.Thread, Tickets: []terminal.Ticket{}, again: "justin ask --thread " + r.Thread, progress: cmd.ErrOrStderr()}
	if r.Mindset != "" {
		e.again += " --mindset " + string(r.Mindset)
	}
	err := daemon.AskMethod.Follow(cmd.Context(), c.StateDir(), r, e.take)
	switch {
	case errors.Is(err, control.ErrNoDaemon):
		if err := c.MustExist(); err != nil {
			return err
		}
		return fmt.Errorf("no justin is running on %s: start one with `justin run`, or for good with `justin service install`", c.Dir)
	case cmd.Context().Err() != nil:
		e.release(0)
		return exitError{exitInterrupted, "the work goes on, and its answer will come in chat; see `justin tickets`"}
	case errors.Is(err, control.ErrCutOff):
		e.release(0)
		return errors.New("the running justin has stopped; it will go on with what it had taken in when it starts again, and answer in chat")
	case err != nil:
		return err
	}
	e.Answer = strings.Join(e.held, "\n\n")
	if err := present(cmd, e, nil, func(e *exchange) string { return e.Answer }); err != nil {
		return err
	}
	goOn := ". To go on: " + e.again + " TEXT"
	switch e.Result {
	case terminal.Failed:
		return errors.New("the request was not finished" + goOn)
	case terminal.Blocked:
		return exitError{exitBlocked, "a ticket is blocked" + goOn}
	case terminal.Waiting:
		return exitError{exitWaiting, "the work waits for you" + goOn}
	}
	return nil
}

func (e *exchange) take(u terminal.Update) {
	for _, m := range u.Said {
		if m.File != "" {
			m.Text += "\n(" + m.File + " is attached, which a terminal cannot show)"
		}
		for _, button := range m.Buttons {
			m.Text += fmt.Sprintf("\n%s: %s /%s", button.Label, e.again, button.Command)
		}
		e.held = append(e.held, strings.TrimSpace(m.Text))
	}
	e.release(u.Answer)
	for _, t := range u.Tickets {
		_ = printText(e.progress, fmt.Sprintf("ticket %d (%s) %s: %s", t.Number, t.Mindset, t.Title, t.Status)) // progress may be lost
		e.Tickets = append(slices.DeleteFunc(e.Tickets, func(old terminal.Ticket) bool { return old.Number == t.Number }), t)
	}
	slices.SortFunc(e.Tickets, func(a, b terminal.Ticket) int { return cmp.Compare(a.Number, b.Number) })
	e.Result = u.Result
}

// release shows as progress all but the last few messages.
func (e *exchange) release(keep int) {
	for ; len(e.held) > keep; e.held = e.held[1:] {
		_ = printText(e.progress, e.held[0]) // progress may be lost
	}
}
