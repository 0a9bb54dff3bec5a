package chat

import (
	"slices"
	"strings"
)

// Layout is what an account should have in place.
type Layout struct {
	// Channels are references, each a chat's or thread's ID or a name. "X-forum"
	// means the chat of that name, else the forum X.
	Channels []Want
	// People are heard, besides the account's owner.
	People []UserID
	// Webhooks are those whose posts are wanted.
	Webhooks []UserID
	Commands []CommandSpec
}

// PrivateLine returns the [Command.Line] of a text that names a private command.
// It is for a service that has no menu, but can answer one person alone.
func (l Layout) PrivateLine(text string) (line string, ok bool) {
	line, slashed := strings.CutPrefix(strings.TrimSpace(text), "/")
	if !slashed {
		return "", false
	}
	words := strings.Fields(line)
	return line, slices.ContainsFunc(l.Commands, func(c CommandSpec) bool {
		name := strings.Fields(c.Name)
		return c.Private && slices.EqualFunc(name, words[:min(len(name), len(words))], strings.EqualFold)
	})
}

// Want is a reference to a chat.
type Want struct {
	Ref string
	// Bound chats are made if they are named and missing, and get the status
	// tags if they are forums. Others are only looked up.
	Bound bool
	// RuledIn are the spaces in which it has a [Rule] of its own; an empty one is any.
	RuledIn []SpaceID
}

// Surroundings are what an adapter found on connecting.
type Surroundings struct {
	Owner    User             // who owns the account, where the service says
	Channels map[string]Place // by [Want.Ref]
	// Unknown are the wanted names that no chat is known to have.
	Unknown []string
	// Problems are those that a [Checker] cannot see, since they show only while connected.
	Problems []Finding
}

// Reach says how closely a reference names a place.
type Reach int

// The reaches, loosest first.
const (
	Elsewhere Reach = iota
	ItsChat
	ItsThread
)

// Names says whether a reference, an ID or a name, stands for a place. A name
// that has been resolved stands for that chat alone, whatever it is called now.
func (s Surroundings) Names(ref string, place Place) Reach {
	found, resolved := s.Channels[ref]
	sameChat := resolved && found.Chat == place.Chat
	switch {
	case place.Thread != "" && (ref == string(place.Thread) || sameChat && found.Thread == place.Thread):
		return ItsThread
	case ref == string(place.Chat) || sameChat && found.Thread == "":
		return ItsChat
	}
	return Elsewhere
}
