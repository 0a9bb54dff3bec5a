package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/retry"
)

const (
	// deferAfter leaves two of Discord's three seconds for the network.
	deferAfter       = time.Second
	codeAcknowledged = 40060
)

// interaction is a slash command or a button press.
type interaction struct {
	ID          api.ID                    `json:"id"`
	Type        discordgo.InteractionType `json:"type"`
	Application api.ID                    `json:"application_id"`
	Token       string                    `json:"token"`
	Guild       api.ID                    `json:"guild_id"`
	Channel     api.ID                    `json:"channel_id"`
	Member      api.Member                `json:"member"` // in a server
	User        api.User                  `json:"user"`   // in a DM
	Data        struct {
		option
		Button string `json:"custom_id"`
	} `json:"data"`
}

type option struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value"` // absent for a subcommand
	Options []option        `json:"options"`
}

// line returns what the sender would have typed, and whether only they should
// see the answer.
func (i *interaction) line(specs []chat.CommandSpec) (line string, private bool) {
	if i.Type == discordgo.InteractionMessageComponent {
		return i.Data.Button, true
	}
	name, given := i.Data.Name, i.Data.Options
	if len(given) == 1 && given[0].Value == nil {
		name, given = name+" "+given[0].Name, given[0].Options
	}
	known := slices.IndexFunc(specs, func(spec chat.CommandSpec) bool { return spec.Name == name })
	if known < 0 {
		return name, true
	}
	for _, arg := range specs[known].Args {
		for _, o := range given {
			var value string
			if strings.EqualFold(o.Name, arg.Name) && json.Unmarshal(o.Value, &value) == nil {
				name += " " + value
			}
		}
	}
	return name, specs[known].Private
}

// onInteraction does not wait for the catch-up, which may outlast three seconds.
func (s *session) onInteraction(i *interaction) {
	const remembered = 256
	isCommand := i.Type == discordgo.InteractionApplicationCommand || i.Type == discordgo.InteractionMessageComponent
	s.answering.Lock()
	defer s.answering.Unlock()
	if !isCommand || slices.Contains(s.answered, i.ID) || s.life.Err() != nil {
		return
	}
	s.answered = append(s.answered[max(len(s.answered)-remembered, 0):], i.ID)
	s.tasks.Go(func() {
		if err := s.answer(s.life, i); err != nil && s.life.Err() == nil {
			s.log.Warn("cannot answer a command", "error", err)
		}
	})
}

// answer replies at once if the command is quick, and otherwise says that a
// reply is coming.
func (s *session) answer(ctx context.Context, i *interaction) error {
	slow := time.After(deferAfter)
	line, private := i.line(s.sink.Layout().Commands)
	result := make(chan string, 1)
	s.tasks.Go(func() { result <- s.perform(ctx, i, line) })

	var flags discordgo.MessageFlags
	if private {
		flags = discordgo.MessageFlagsEphemeral
	}
	webhook := "/webhooks/" + i.Application.String() + "/" + url.PathEscape(i.Token)
	var parts []string
	var err error
	select {
	case text := <-result:
		parts = s.parts(text)
		err = s.acknowledge(ctx, i, callback{discordgo.InteractionResponseChannelMessageWithSource, draft{Content: parts[0], Flags: noPreviews(flags)}})
	case <-slow:
		coming := map[string]discordgo.MessageFlags{"flags": flags} // no draft, as Discord allows only this flag here
		if err := s.acknowledge(ctx, i, callback{discordgo.InteractionResponseDeferredChannelMessageWithSource, coming}); err != nil {
			return err
		}
		parts = s.parts(<-result)
		err = s.repeat(ctx, chat.Transient, api.Request{Method: http.MethodPatch, Path: webhook + "/messages/@original", Body: draft{Content: parts[0]}})
	}
	// A follow-up has no nonce, so it is repeated only if it certainly failed.
	for _, part := range parts[1:] {
		if err == nil {
			err = s.repeat(ctx, chat.Later.Is, api.Request{Method: http.MethodPost, Path: webhook, Body: draft{Content: part, Flags: noPreviews(flags)}})
		}
	}
	return err
}

func (s *session) perform(ctx context.Context, i *interaction, line string) string {
	select {
	case <-s.arranged:
	case <-s.done:
		if s.scope.Load().people == nil {
			return "I am still connecting. Try again in a moment."
		}
	}
	place, err := s.directory.Locate(ctx, i.Guild, i.Channel)
	if err != nil {
		return "I cannot see this channel: " + err.Error()
	}
	sender := i.User
	if i.Guild != 0 {
		sender = i.Member.User
	}
	return s.sink.Command(ctx, chat.Command{Place: place, Sender: sender.Person(i.Member.Roles), Line: line})
}

// parts returns at least one, since Discord shows a failure for no answer.
func (s *session) parts(text string) []string {
	if parts := s.Split(text); len(parts) > 0 {
		return parts
	}
	return []string{"Done."}
}

// callback is the first answer to an interaction.
type callback struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data any                               `json:"data"`
}

func (s *session) acknowledge(ctx context.Context, i *interaction, body callback) error {
	path := "/interactions/" + i.ID.String() + "/" + url.PathEscape(i.Token) + "/callback"
	if err := s.repeat(ctx, chat.Transient, api.Request{Method: http.MethodPost, Path: path, Body: body}); !api.HasCode(err, codeAcknowledged) {
		return err
	}
	return nil
}

// repeat makes a request for an interaction, up to four times.
func (s *session) repeat(ctx context.Context, worthwhile func(error) bool, req api.Request) error {
	req.Pace = api.Unlimited
	for failures := 0; ; failures++ {
		err := s.rest.Do(ctx, req, nil)
		_, wait := chat.Classify(err)
		if !worthwhile(err) || failures == 3 || retry.Sleep(ctx, max(wait, quickly.Delay(failures))) != nil {
			return err
		}
	}
}
