package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	boardpage "justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/daemon"
)

func (c *cli) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Set up a home, step by step",
		Long: `Ask for a model's key and a Discord bot's token, check each as it is entered, and
store those that work in the home's .env. What is set already is only checked.

You can do without it: with those two in the environment, justin run does the rest.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return (&guide{c, cmd.OutOrStdout()}).run(cmd.Context())
		},
	}
}

// guide leads the owner through the set-up.
type guide struct {
	*cli
	out io.Writer
}

func (g *guide) run(ctx context.Context) error {
	cfg, err := g.Load()
	if err != nil {
		return err
	}
	g.say("Setting up justin in %s\n", g.Dir)
	if err := os.MkdirAll(g.Dir, 0o700); err != nil {
		return err
	}
	if err := g.WriteStarter(); err != nil {
		return err
	}
	if err := g.setUpModel(ctx, cfg); err != nil {
		return err
	}
	if err := g.setUpDiscord(ctx, cfg); err != nil {
		return err
	}
	g.say("\nStart it with `justin run`, or for good with `justin service install`. `justin doctor` checks everything.")
	return nil
}

func (g *guide) say(format string, args ...any) {
	fmt.Fprintln(g.out, g.Redactor.Redact(fmt.Sprintf(format, args...)))
}

// ask returns a line that the owner types, without any quotes that were pasted with it.
func (g *guide) ask(ctx context.Context, question string, secret bool) (string, error) {
	answer, err := g.question(ctx, g.out, question, secret)
	if errors.Is(err, io.EOF) {
		err = errors.New("the input ended before the set-up did; run `justin init` again to go on")
	}
	return strings.Trim(answer, ` "'`), err
}

// errAmiss is a check that has failed, and has said why.
var errAmiss = errors.New("a check has failed")

// obtain asks for a variable until check accepts it or the owner gives up, and then stores it.
func (g *guide) obtain(ctx context.Context, variable string, check func(context.Context, *config.Config) error) error {
	for {
		value, err := g.ask(ctx, variable+" (hidden; Enter skips): ", true)
		value = strings.Trim(strings.TrimPrefix(value, variable+"="), `"'`)
		if err != nil || value == "" {
			return err
		}
		g.Redactor.Add(value)
		switch err := g.TryVariable(variable, value, func(trial *config.Config) error { return check(ctx, trial) }); {
		case err == nil:
			g.say("Saved in %s.", config.EnvFile)
			return nil
		case !errors.Is(err, errAmiss):
			return err
		}
		g.say("That one was not saved. Try another.")
	}
}

func (g *guide) setUpModel(ctx context.Context, cfg *config.Config) error {
	choices := boardpage.Providers
	if m := cfg.Mindsets[slices.IndexFunc(cfg.Mindsets, func(m config.Mindset) bool { return m.Default })]; m.Runtime.Name != "" {
		g.say("%s is run by %s. For each such mindset, run `justin runtime install %[1]s` and `justin runtime login %[1]s`.", m.ID, m.Runtime.Name)
		return nil
	}
	if _, err := daemon.Chooser(cfg, g.Net.Catalog(cfg))(ctx, "", ""); err == nil {
		_ = g.checkModel(ctx, cfg) // it is set already, and only reported on
		return nil
	}
	g.say("Which model provider? For a local model, skip this and start Ollama. With only a subscription, type claude or codex.")
	for i, choice := range choices {
		g.say("  %d  %s", i+1, choice.Name)
	}
	for {
		answer, err := g.ask(ctx, "Its number (Enter skips): ", false)
		if err != nil || answer == "" {
			return err
		}
		switch n, _ := strconv.Atoi(answer); {
		case answer == "claude" || answer == "codex":
			g.say("For each mindset, such as main, run `justin runtime install main` and `justin runtime login main`.")
			return g.Editor().Set("agents.defaults.runtime", answer)
		case n < 1 || n > len(choices):
			g.say("Type a number from 1 to %d.", len(choices))
		case cfg.Getenv(choices[n-1].Variable) != "":
			g.say("%s is set already, and stays as it is.", choices[n-1].Variable)
		default:
			return g.obtain(ctx, choices[n-1].Variable, g.checkModel)
		}
	}
}

func (g *guide) checkModel(ctx context.Context, cfg *config.Config) error {
	return g.show(g.CheckModel(ctx, cfg))
}

func (g *guide) setUpDiscord(ctx context.Context, cfg *config.Config) error {
	if cfg.Connects(config.Discord) || cfg.Getenv(daemon.DiscordVariable) != "" {
		_ = g.checkDiscord(ctx, cfg) // it is set already, and only reported on
		return nil
	}
	g.say(`
For Discord, justin needs a bot of your own. Without one, it has a board in your browser.
  1  Open https://discord.com/developers/applications and choose New Application.
  2  Under Bot, turn on Message Content Intent, and save.
  3  Press Reset Token, and paste the token here.`)
	return g.obtain(ctx, daemon.DiscordVariable, g.checkDiscord)
}

func (g *guide) checkDiscord(ctx context.Context, cfg *config.Config) error {
	a, err := g.Open(cfg)
	if err != nil {
		g.say("%v", err)
		return errAmiss
	}
	defer a.Journal.Close()
	findings := a.CheckDiscord(ctx)
	if len(findings) == 0 {
		g.say("Discord is turned off in %s.", config.File)
	}
	return g.show(findings)
}

// show prints findings. The first is the login's, which must work; what else is amiss can be mended later.
func (g *guide) show(findings []chat.Finding) error {
	for _, f := range findings {
		g.say("%s", describeFinding(f))
	}
	if len(findings) == 0 || findings[0].Problem != "" {
		return errAmiss
	}
	return nil
}
