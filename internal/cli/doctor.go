package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/journal"
)

func (c *cli) doctorCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend it",
		Long: `Check the configuration, each model's key, each account's login and permissions,
the bindings, the skills, the journal, the sandbox, the browser, git and the MCP servers.

It posts nothing, and makes one tiny request to each model. It exits with 1 if a check fails.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := c.diagnose(cmd.Context())
			if err := present(cmd, d, cmd.Context().Err(), diagnosis.String); err != nil || d.Failures == 0 {
				return err
			}
			return exitError{code: 1}
		},
	})
}

type diagnosis struct {
	Checks   []chat.Finding `json:"checks"`
	Warnings []string       `json:"warnings"`
	Failures int            `json:"failures"`
}

func (c *cli) diagnose(ctx context.Context) diagnosis {
	d := diagnosis{Warnings: []string{}}
	if err := c.MustExist(); err != nil {
		d.Checks = []chat.Finding{{Subject: "home", Problem: "there is none at " + c.Dir,
			Fix: "check --home and $JUSTIN_HOME, or make one with `justin init` or `justin run`"}}
	} else if !c.examine(ctx, &d) {
		d.Warnings = append(d.Warnings, "Models, accounts and tools are checked once this is mended.")
	}
	d.Checks = c.Masked(d.Checks)
	for _, f := range d.Checks {
		if f.Problem != "" {
			d.Failures++
		}
	}
	return d
}

// examine reports whether it could make all the checks.
func (c *cli) examine(ctx context.Context, d *diagnosis) bool {
	var warnings []config.Problem
	cfg, err := c.Load()
	if broken, ok := errors.AsType[*config.Error](err); ok {
		for _, p := range broken.Problems {
			var fix string
			p.Text, fix, _ = strings.Cut(p.Text, "; ")
			d.Checks = append(d.Checks, chat.Finding{Subject: "configuration", Problem: p.String(), Fix: fix})
		}
		warnings = broken.Warnings
	} else if d.Checks = append(d.Checks, chat.NewFinding("configuration", err, "")); err == nil {
		warnings = cfg.Warnings
	}
	for _, p := range warnings {
		d.Warnings = append(d.Warnings, p.String())
	}
	damage := c.checkJournal()
	if d.Checks = append(d.Checks, chat.NewFinding("journal", damage, "")); err != nil || damage != nil {
		return false
	}
	a, err := c.Open(cfg)
	if err != nil {
		d.Checks = append(d.Checks, chat.NewFinding("workspaces", err, ""))
		return false
	}
	defer a.Journal.Close()
	d.Checks = append(d.Checks, a.Examine(ctx)...)
	return true
}

func (c *cli) checkJournal() error {
	if _, err := os.Stat(c.StateDir()); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	j, err := journal.Open(c.StateDir())
	if err != nil {
		return err
	}
	defer j.Close()
	verdict, err := journal.View(j, func(tx *journal.Tx) string { return journal.Get[string](tx, "PRAGMA quick_check(1)") })
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("%w (%s)", journal.ErrDamaged, verdict)
	}
	return err
}

func (d diagnosis) String() string {
	lines := make([]string, 0, len(d.Checks))
	for _, f := range d.Checks {
		lines = append(lines, describeFinding(f))
	}
	for _, warning := range d.Warnings {
		lines = append(lines, "note  "+warning)
	}
	verdict := "All is well."
	if d.Failures > 0 {
		verdict = fmt.Sprintf("%d of %d checks failed.", d.Failures, len(d.Checks))
	}
	return strings.Join(lines, "\n") + "\n\n" + verdict
}

func describeFinding(f chat.Finding) string {
	switch {
	case f.Problem == "" && f.Fix != "":
		return "note  " + f.Subject + ": " + f.Fix
	case f.Problem == "":
		return "ok    " + f.Subject
	case f.Fix == "":
		return "FAIL  " + f.Subject + ": " + f.Problem
	}
	return "FAIL  " + f.Subject + ": " + f.Problem + "\n      Fix: " + f.Fix
}
