package discord

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

const helpLimit = 100

// menuItem is a command, a subcommand or an argument.
type menuItem struct {
	Type     discordgo.ApplicationCommandOptionType `json:"type,omitempty"`
	Name     string                                 `json:"name"`
	Help     string                                 `json:"description"`
	Required bool                                   `json:"required,omitempty"`
	Options  []menuItem                             `json:"options,omitempty"`
}

func newMenuItem(kind discordgo.ApplicationCommandOptionType, name, help string) menuItem {
	return menuItem{Type: kind, Name: strings.ToLower(name), Help: cut(cmp.Or(help, name), helpLimit)}
}

// menu arranges commands as Discord wants them. One that has subcommands cannot
// be run by itself there, and required arguments have to come first.
func menu(specs []chat.CommandSpec) []menuItem {
	items := []menuItem{}
	for _, spec := range specs {
		var required, optional []menuItem
		for _, arg := range spec.Args {
			item := newMenuItem(discordgo.ApplicationCommandOptionString, arg.Name, arg.Help)
			item.Required = arg.Required
			if arg.Required {
				required = append(required, item)
			} else {
				optional = append(optional, item)
			}
		}
		name, sub, nested := strings.Cut(spec.Name, " ")
		i := slices.IndexFunc(items, func(item menuItem) bool { return item.Name == name })
		if i < 0 {
			i, items = len(items), append(items, newMenuItem(0, name, spec.Help))
		}
		if nested {
			item := newMenuItem(discordgo.ApplicationCommandOptionSubCommand, sub, spec.Help)
			item.Options = slices.Concat(required, optional)
			items[i].Options = append(items[i].Options, item)
		} else if !slices.ContainsFunc(specs, func(other chat.CommandSpec) bool { return strings.HasPrefix(other.Name, name+" ") }) {
			items[i].Options = slices.Concat(required, optional)
		}
	}
	return items
}

// keepCommands registers the commands after each pass of set-up.
func (s *session) keepCommands(ctx context.Context) {
	for {
		select {
		case <-s.register:
		case <-ctx.Done():
			return
		}
		for range slowly.Attempts(ctx) {
			err := s.registerCommands(ctx)
			if err != nil && ctx.Err() == nil {
				s.log.Warn("cannot register the slash commands", "error", err)
			}
			if !chat.Transient(err) {
				break
			}
		}
	}
}

// registerCommands makes no request unless they have changed. They are global,
// so that they work in DMs too.
func (s *session) registerCommands(ctx context.Context) error {
	var registered string
	if err := s.load(ctx, markCommands, &registered); err != nil {
		return err
	}
	path, items := "/applications/"+s.application.ID.String()+"/commands", menu(s.scope.Load().commands)
	wanted := digest(path + mark("", items).Value)
	if wanted == registered || registered == "" && len(items) == 0 {
		return nil
	}
	if err := s.rest.Do(ctx, api.Request{Method: http.MethodPut, Path: path, Body: items, Pace: api.Background}, nil); err != nil {
		return err
	}
	s.store(ctx, mark(markCommands, wanted))
	return nil
}
