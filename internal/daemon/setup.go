package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/grants"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/providers"
)

// DiscordVariable holds the token of the default Discord account.
const DiscordVariable = "DISCORD_BOT_TOKEN"

// boardSetup lets the board's pages read the configuration, and mend it.
type boardSetup struct{ *App }

func (s boardSetup) Problem(ctx context.Context) error { return s.lacksModel(ctx) }

func (s boardSetup) Configured(ctx context.Context, id journal.MindsetID) (model.Ref, grants.Set) {
	m := s.Config().Mindset(id)
	if m.Model == "" {
		m.Model, _ = s.catalog.Load().Default(ctx) // every page says when there is none
	}
	return m.Model, m.Grants
}

func (s boardSetup) Examine(ctx context.Context) []chat.Finding { return RunChecks(ctx, s.Checks(ctx)) }

// use stores a variable and puts it into effect, if try accepts the configuration that results.
func (s boardSetup) use(variable, value string, try func(*config.Config) error) error {
	if os.Getenv(variable) != "" {
		return fmt.Errorf("%s is set in justin's environment, which wins over %s: change or unset it there, and restart", variable, config.EnvFile)
	}
	trial, err := s.LoadWith(variable, value)
	if err != nil {
		return err
	}
	if err := try(trial); err != nil {
		return err
	}
	if err := s.Editor().SetEnv(variable, value); err != nil {
		return err
	}
	return s.Reload()
}

// UseKey tries a key on a configured model that needs it or, if there is none, on its provider's default.
func (s boardSetup) UseKey(ctx context.Context, variable, key string) error {
	return s.use(variable, key, func(trial *config.Config) error {
		lookup := func(name string) string { return map[string]string{variable: key}[name] }
		ref, err := providers.New(providers.Settings{Lookup: lookup, Client: s.Net.Client}).Default(ctx)
		if err != nil {
			return err
		}
		provider, _, _ := strings.Cut(string(ref), "/")
		if i := slices.IndexFunc(trial.Mindsets, func(m config.Mindset) bool { return strings.HasPrefix(string(m.Model), provider+"/") }); i >= 0 {
			ref = trial.Mindsets[i].Model
		}
		return s.Net.Catalog(trial).Check(ctx, ref)
	})
}

// UseDiscord takes a token only if Discord would accept its login, as a refused one can end the run.
func (s boardSetup) UseDiscord(ctx context.Context, token string) ([]chat.Finding, error) {
	err := s.use(DiscordVariable, token, func(trial *config.Config) error {
		i := slices.IndexFunc(trial.Accounts, func(a config.Account) bool { return a.Service == config.Discord && a.Token == token })
		if i < 0 {
			return errors.New("channels.discord in " + config.File + " is turned off, or has a token of its own")
		}
		for _, f := range s.Net.adapter(trial.Accounts[i]).(chat.Checker).Check(ctx, chat.Layout{}) {
			if f.Problem != "" && f.Subject != "server" { // the invitation is the next step
				return fmt.Errorf("%s: %s. To mend it, %s", f.Subject, f.Problem, f.Fix)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return RunChecks(ctx, s.AccountChecks(config.Discord)), nil
}
