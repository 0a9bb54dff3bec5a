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
	"justin/internal/daemon"
	"justin/internal/journal"
)

func (c *cli) doctorCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend it",
		Long: `Check the configuration, each model's key, each account's login and permissions,
the bindings, the skills, the journal, the sandbox, git and the MCP servers.

It posts nothing, and makes one tiny request to each model. It exits with 1 if a check fails.`,
		Args: cobra.NoArgs,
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
	} else {
		c.examine(ctx, &d)
	}
	for i, f := range d.Checks {
		if f.Problem != "" {
			d.Checks[i].Problem, d.Checks[i].Fix = c.Redactor.Redact(f.Problem), c.Redactor.Redact(f.Fix)
			d.Failures++
		}
	}
	return d
}

func (c *cli) examine(ctx context.Context, d *diagnosis) {
	const skipped = "Models, accounts and tools are checked once this is mended."
	warn := func(problems []config.Problem) {
		for _, p := range problems {
			d.Warnings = append(d.Warnings, p.String())
		}
	}
	cfg, err := c.Load()
	if broken, ok := errors.AsType[*config.Error](err); ok {
		for _, p := range broken.Problems {
			var fix string
			p.Text, fix, _ = strings.Cut(p.Text, "; ")
			d.Checks = append(d.Checks, chat.Finding{Subject: "configuration", Problem: p.String(), Fix: fix})
		}
		warn(broken.Warnings)
	} else {
		d.Checks = append(d.Checks, chat.Finding{Subject: "configuration"})
		warn(cfg.Warnings)
	}
	stored := c.checkJournal()
	d.Checks = append(d.Checks, stored)
	if err != nil || stored.Problem != "" {
		d.Warnings = append(d.Warnings, skipped)
		return
	}
	a, err := c.Open(cfg)
	if err != nil {
		d.Checks = append(d.Checks, chat.NewFinding("workspaces", err, ""))
		d.Warnings = append(d.Warnings, skipped)
		return
	}
	defer a.Journal.Close()
	d.Checks = append(d.Checks, daemon.RunChecks(ctx, a.Checks(ctx))...)
}

func (c *cli) checkJournal() chat.Finding {
	const subject = "journal"
	if _, err := os.Stat(c.StateDir()); errors.Is(err, os.ErrNotExist) {
		return chat.Finding{Subject: subject}
	}
	j, err := journal.Open(c.StateDir())
	if err != nil {
		return chat.NewFinding(subject, err, "")
	}
	defer j.Close()
	verdict, err := journal.View(j, func(tx *journal.Tx) string { return journal.Get[string](tx, "PRAGMA quick_check(1)") })
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("%w (%s)", journal.ErrDamaged, verdict)
	}
	return chat.NewFinding(subject, err, "")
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
