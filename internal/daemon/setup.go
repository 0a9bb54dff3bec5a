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

// Configured implements [board.Setup].
func (a *App) Configured(ctx context.Context, id journal.MindsetID) (model.Ref, grants.Set) {
	ref := a.ModelOf(id)
	if ref == "" {
		ref, _ = a.catalog.Load().Default(ctx) // every page says when there is none
	}
	return ref, a.Config().Mindset(id).Grants
}

// TryVariable stores a variable in .env, if try accepts the configuration that results.
func (h *Home) TryVariable(variable, value string, try func(*config.Config) error) error {
	if os.Getenv(variable) != "" {
		return fmt.Errorf("%s is set in justin's environment, which wins over %s: change or unset it there, and restart", variable, config.EnvFile)
	}
	trial, err := config.Load(h.Dir, append(os.Environ(), variable+"="+value))
	if err != nil {
		return err
	}
	if err := try(trial); err != nil {
		return err
	}
	return h.Editor().SetEnv(variable, value)
}

// use also puts it into effect.
func (a *App) use(variable, value string, try func(*config.Config) error) error {
	if err := a.TryVariable(variable, value, try); err != nil {
		return err
	}
	return a.Reload()
}

// UseKey tries a key on a configured model that needs it or, if there is none, on its provider's default.
func (a *App) UseKey(ctx context.Context, variable, key string) error {
	return a.use(variable, key, func(trial *config.Config) error {
		lookup := func(name string) string { return map[string]string{variable: key}[name] }
		ref, err := providers.New(providers.Settings{Lookup: lookup, Client: a.Net.Client}).Default(ctx)
		if err != nil {
			return err
		}
		provider, _, _ := strings.Cut(string(ref), "/")
		if i := slices.IndexFunc(trial.Mindsets, func(m config.Mindset) bool { return strings.HasPrefix(string(m.Model), provider+"/") }); i >= 0 {
			ref = trial.Mindsets[i].Model
		}
		return a.Net.Catalog(trial).Check(ctx, ref)
	})
}

// UseDiscord takes a token only if Discord would accept its login, as a refused one can end the run.
func (a *App) UseDiscord(ctx context.Context, token string) ([]chat.Finding, error) {
	err := a.use(DiscordVariable, token, func(trial *config.Config) error {
		i := slices.IndexFunc(trial.Accounts, func(bot config.Account) bool { return bot.Service == config.Discord && bot.Token == token })
		if i < 0 {
			return errors.New("channels.discord in " + config.File + " is turned off, or has a token of its own")
		}
		for _, f := range a.Net.adapter(trial.Accounts[i]).(chat.Checker).Check(ctx, chat.Layout{}) {
			if f.Problem != "" && f.Subject != "server" { // the invitation is the next step
				return fmt.Errorf("%s: %s. To mend it, %s", f.Subject, f.Problem, f.Fix)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a.CheckDiscord(ctx), nil
}
