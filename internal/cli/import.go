package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/config/openclaw"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/sandbox"
)

func (c *cli) importCommand() *cobra.Command {
	var dryRun bool
	fromOpenClaw := &cobra.Command{
		Use:   "openclaw [DIR]",
		Short: "Bring over an OpenClaw home",
		Long: `Bring over OpenClaw's agents, accounts, models, workspaces, skills, MCP servers,
jobs and team. DIR is $OPENCLAW_STATE_DIR or ~/.openclaw unless it is given.

The source is only read, and nothing is overwritten. The report ends with what
was left behind, and why.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.importOpenClaw(cmd.OutOrStdout(), cmd.Flags().Arg(0), dryRun)
		},
	}
	fromOpenClaw.Flags().BoolVar(&dryRun, "dry-run", false, "show the plan and write nothing")
	return group("import", "Bring over another assistant's set-up", fromOpenClaw)
}

// importOpenClaw does not open the home, whose starter files would take the imported ones' place.
func (c *cli) importOpenClaw(out io.Writer, source string, dryRun bool) error {
	plan, err := openclaw.NewPlan(source, c.Dir, os.Environ())
	if err != nil {
		return err
	}
	next := "Nothing has been written. To import, run this again without --dry-run."
	if !dryRun {
		if err := c.applyImport(plan, source); err != nil {
			return err
		}
		next = "Imported. Stop OpenClaw, so that they do not both answer, and then: justin run"
		if plan.SettingsFile != config.File {
			next = fmt.Sprintf("Imported, but this home has a %s already. To use the imported settings, move %s in its place or copy from it.",
				config.File, plan.SettingsFile)
		}
	}
	_, err = fmt.Fprintf(out, "%s\n\n%s", next, plan)
	return err
}

// applyImport keeps justin from starting until the files are all there.
func (c *cli) applyImport(plan *openclaw.Plan, source string) error {
	command := "justin import openclaw"
	if source != "" {
		absolute, err := filepath.Abs(source)
		if err != nil {
			return err
		}
		command += " " + sandbox.Quote(absolute)
	}
	if err := c.BeginFill(command); err != nil {
		return err
	}
	if err := plan.Apply(); err != nil {
		return fmt.Errorf("the import is unfinished, and running it again takes up the rest: %w", err)
	}
	if err := c.importMembers(plan); err != nil {
		return errors.Join(fmt.Errorf("all but the team's members is imported: %w", err), c.FinishFill())
	}
	return c.FinishFill()
}

func (c *cli) importMembers(plan *openclaw.Plan) error {
	if len(plan.Members) == 0 {
		return nil
	}
	j, err := journal.Open(c.StateDir())
	if err != nil {
		return err
	}
	return errors.Join(j.Write(func(tx *journal.Tx) error { return team.Import(tx, plan.Members, plan.Owners()...) }), j.Close())
}
