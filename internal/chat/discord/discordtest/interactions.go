package discordtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// Interaction is a slash command or a press, with what the bot has answered.
type Interaction struct {
	server *Server
	began  time.Time
	answer Answer
}

// Answer is what the sender of an interaction sees.
type Answer struct {
	Parts    []string
	Private  bool
	Deferred bool
}

// Text returns the parts together.
func (a Answer) Text() string { return strings.Join(a.Parts, "\n") }

// Await returns the answer once there is one, and it contains text.
func (i *Interaction) Await(text string) (answer Answer) {
	i.server.t.Helper()
	i.server.Await("an answer with "+text, func() bool {
		defer i.server.look()()
		answer = i.answer
		return len(answer.Parts) > 0 && strings.Contains(answer.Text(), text)
	})
	return answer
}

// Commands returns the slash commands that a bot has registered.
func (s *Server) Commands(bot User) []*discordgo.ApplicationCommand {
	defer s.look()()
	return s.commands[bot.ID]
}

// Slash runs a command of the first bot's, such as "mindset add", once it is registered.
func (s *Server) Slash(channel string, from User, command string, args map[string]string) *Interaction {
	s.t.Helper()
	name, sub, nested := strings.Cut(command, " ")
	s.Await("the command /"+name, func() bool {
		return slices.ContainsFunc(s.Commands(s.Bot), func(c *discordgo.ApplicationCommand) bool { return c.Name == name })
	})
	options := objects(slices.Sorted(maps.Keys(args)), func(arg string) object {
		return object{"type": discordgo.ApplicationCommandOptionString, "name": arg, "value": args[arg]}
	})
	if nested {
		options = []object{{"type": discordgo.ApplicationCommandOptionSubCommand, "name": sub, "options": options}}
	}
	return s.interact(s.Bot, channel, from, discordgo.InteractionApplicationCommand, object{"name": name, "options": options})
}

// Press presses the button with a label on a message.
func (s *Server) Press(m Message, from User, label string) *Interaction {
	s.t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		s.t.Fatalf("there is no button %q among %+v", label, m.Buttons)
	}
	data := object{"component_type": discordgo.ButtonComponent, "custom_id": m.Buttons[i].Command}
	return s.interact(m.Author, m.Channel, from, discordgo.InteractionMessageComponent, data)
}

func (s *Server) interact(bot User, channel string, from User, kind discordgo.InteractionType, data object) *Interaction {
	defer s.change()()
	c, id := s.channels[channel], s.newID()
	token := "interaction-token-" + id
	event := s.inGuild(c, object{"id": id, "application_id": bot.ID, "type": kind, "token": token, "channel_id": channel, "data": data})
	if c.isDM() {
		event["user"] = userJSON(from)
	} else {
		event["member"] = s.memberJSON(from)
	}
	s.interactions[token] = &Interaction{server: s, began: time.Now()}
	s.tell(bot.ID, "INTERACTION_CREATE", event)
	return s.interactions[token]
}

func (s *Server) putCommands(c *call, commands []*discordgo.ApplicationCommand) any {
	for i, command := range commands {
		if strings.ContainsAny(command.Name, " /") || command.Description == "" ||
			slices.ContainsFunc(commands[:i], func(other *discordgo.ApplicationCommand) bool { return other.Name == command.Name }) {
			return invalid("the command " + command.Name)
		}
	}
	s.commands[c.bot.ID] = commands
	return commands
}

type callbackBody struct {
	Type discordgo.InteractionResponseType
	Data messageBody
}

func (s *Server) acknowledge(c *call, b callbackBody) any {
	i := s.interactions[c.PathValue("token")]
	switch {
	case i != nil && i.acknowledged():
		return refuse(40060, "Interaction has already been acknowledged")
	case i == nil || time.Since(i.began) > 3*time.Second:
		return notFound(discordgo.ErrCodeUnknownInteraction)
	}
	i.answer.Private = b.Data.Flags&discordgo.MessageFlagsEphemeral != 0
	if i.answer.Deferred = b.Type == discordgo.InteractionResponseDeferredChannelMessageWithSource; i.answer.Deferred {
		if b.Data.Flags&^discordgo.MessageFlagsEphemeral != 0 {
			return invalid("the flags of a deferred answer")
		}
		return nil
	}
	return i.add(b.Data)
}

func (s *Server) followUp(c *call, b messageBody) any {
	i := s.interactions[c.PathValue("token")]
	switch {
	case i == nil || !i.acknowledged():
		return notFound(discordgo.ErrCodeUnknownWebhook)
	case c.Method == http.MethodPatch:
		i.answer.Parts = nil
		return cmp.Or(i.add(b), any(object{"content": b.Content}))
	case b.Flags&discordgo.MessageFlagsEphemeral == 0:
		i.answer.Private = false
	}
	return i.add(b)
}

func (i *Interaction) acknowledged() bool { return i.answer.Deferred || len(i.answer.Parts) > 0 }

func (i *Interaction) add(b messageBody) any {
	var m Message
	fault := b.apply(&m)
	if len(m.Pings) > 0 {
		i.server.t.Errorf("the answer to a command notified %q", m.Pings)
	}
	if m.Fetched {
		i.server.t.Errorf("Discord fetched an address in the answer %q", m.Text)
	}
	if fault == nil {
		i.answer.Parts = append(i.answer.Parts, m.Text)
	}
	return fault
}
