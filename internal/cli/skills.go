package cli

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/skills"
)

func (c *cli) skillsCommand() *cobra.Command {
	var yes bool
	add := &cobra.Command{
		Use:     "add SOURCE [NAME...]",
		Short:   "Add the skills of a git repository or a folder, for every mindset",
		Example: "  justin skills add https://github.com/anthropics/skills pdf\n  justin skills add ./my-skill --yes",
		RunE: c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
			return c.addSkills(a, cmd, args[0], args[1:], yes)
		}),
	}
	add.Flags().BoolVarP(&yes, "yes", "y", false, "add them without asking")
	list := command("list [MINDSET]", "Show which skills load, and why the others do not", func(cmd *cobra.Command, _ []string) error {
		return show(c, cmd, daemon.SkillsQuery, cmd.Flags().Arg(0), strings.TrimSpace)
	})
	return group("skills", "List each mindset's skills, and add some", add, list)
}

func (c *cli) addSkills(a *daemon.App, cmd *cobra.Command, source string, names []string, yes bool) error {
	dir, err := filepath.Abs(source)
	if _, missing := os.Stat(dir); missing != nil && err == nil {
		var scratch string
		if scratch, err = os.MkdirTemp(a.StateDir(), "skills-"); err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		dir = filepath.Join(scratch, strings.TrimSuffix(path.Base(source), ".git")) // it may name the skill
		err = skills.Fetch(cmd.Context(), source, dir)
	}
	if err != nil {
		return err
	}
	offers, problems, err := skills.Offers(dir, names...)
	var shown strings.Builder
	for _, problem := range problems {
		shown.WriteString(problem.String() + "\n")
	}
	for _, offer := range offers {
		shown.WriteString(offer.String() + "\n")
	}
	if err := errors.Join(printText(cmd.OutOrStdout(), shown.String()), err); err != nil {
		return err
	}
	if !yes {
		answer, _ := c.question(cmd.Context(), cmd.ErrOrStderr(), "A skill instructs every mindset. Add these? [y/N] ", false)
		if !strings.HasPrefix(strings.ToLower(answer), "y") {
			return errors.New("nothing was added; answer y, or pass --yes")
		}
	}
	for _, offer := range offers {
		err = errors.Join(err, offer.Install(filepath.Join(a.Workspaces.Dir(), "skills")))
	}
	return confirm(cmd, errors.Join(err, a.Workspaces.Flush(cmd.Context())), "Added and committed. `justin skills list` shows who can use them.")
}
