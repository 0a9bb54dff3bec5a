package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/text/spelling"
)

// What is here only reads, and serves both set-up and [Adapter.Check].

func (a *Adapter) fetchApplication(ctx context.Context) (app application, err error) {
	if err = a.rest.get(ctx, urgent, "/applications/@me", &app); err != nil {
		return application{}, err
	}
	return app, nil
}

func (a *Adapter) fetchMember(ctx context.Context, p pace, guild, who id) (m member, err error) {
	err = a.rest.get(ctx, p, guildPath(guild)+"/members/"+who.String(), &m)
	return m, err
}

// homes returns the servers that the owner is in, their own first. Anyone can
// invite a public bot, so a name means nothing in any other.
func (a *Adapter) homes(ctx context.Context, owner id) ([]guild, error) {
	var owned, joined []guild
	for _, g := range a.directory.available() {
		if g.Owner == owner {
			owned = append(owned, g)
		} else if _, err := a.fetchMember(ctx, urgent, g.ID, owner); err == nil {
			joined = append(joined, g)
		} else if chat.Transient(err) {
			return nil, err
		}
	}
	return append(owned, joined...), nil
}

// refID returns the ID in a reference, or 0 if it is a name, even "2026".
func refID(ref string) id {
	const shortestSnowflake = 15
	if len(ref) < shortestSnowflake {
		return 0
	}
	return parseID(ref)
}

// slug writes a name as Discord does.
func slug(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(name, "#"))), "-")
}

// blueprint returns the channel that would be made for a name.
func blueprint(ref string) channel {
	if name, forum := strings.CutSuffix(slug(ref), "-forum"); forum {
		return channel{Name: name, Type: discordgo.ChannelTypeGuildForum}
	}
	return channel{Name: slug(ref), Type: discordgo.ChannelTypeGuildText}
}

// candidates returns the channels that a name can mean: those of the servers
// that have a rule for it, then of the given homes and of any that are listed.
func (a *Adapter) candidates(want chat.Want, homes []guild) (all []channel) {
	for _, space := range want.RuledIn {
		all = append(all, a.directory.within(parseID(space))...)
	}
	for _, g := range homes {
		all = append(all, a.directory.within(g.ID)...)
	}
	for _, listed := range a.config.Guilds {
		all = append(all, a.directory.within(parseID(listed))...)
	}
	return all
}

// named finds the channel that a name means.
func (a *Adapter) named(want chat.Want, homes []guild) (channel, bool) {
	ref, all := want.Ref, a.candidates(want, homes)
	plan := blueprint(ref)
	for _, match := range []func(channel) bool{
		func(c channel) bool { return c.holdsThreads() && slug(c.Name) == slug(ref) },
		func(c channel) bool { return c.isForum() && slug(c.Name) == plan.Name },
	} {
		if i := slices.IndexFunc(all, match); i >= 0 {
			return all[i], true
		}
	}
	return channel{}, false
}

// inspect says what stands in the way of using a channel.
func (a *Adapter) inspect(c channel, bound bool) chat.Finding {
	found := chat.Finding{Subject: "#" + c.Name}
	wanted, missingTags := needs(c, bound), 0
	if bound && c.isForum() {
		missingTags = len(c.missingTags())
	}
	if missingTags > 0 {
		wanted |= manageChannels
	}
	if missing := a.directory.lacks(c, wanted); missing != 0 {
		found.Problem, found.Fix = "the bot lacks "+missing.String(), grant(missing, c)
	} else if excess := len(c.Tags) + missingTags - tagsPerForum; excess > 0 {
		found.Problem = fmt.Sprintf("Discord allows a forum %d tags, which leaves no room for the statuses", tagsPerForum)
		found.Fix = fmt.Sprintf("remove %d under Edit Channel, Tags", excess)
	}
	return found
}

// notFound describes a reference that Discord does not know, or will not show.
func notFound(ref string, err error) chat.Finding {
	found := chat.Finding{Subject: "channel " + ref, Problem: "it does not exist", Fix: "correct it in justin.yaml"}
	if err != nil && !chat.Gone.Is(err) {
		found.Problem, found.Fix = err.Error(), "invite the bot to its server, and allow it View Channels there"
	}
	return found
}

// narrowing is what follows from a rule whose channel is not found.
const narrowing = ", so until that is mended its limits on who is heard hold in every channel that has no entry of its own"

// misspelt describes a name that no channel has, with the one that was probably meant.
func (a *Adapter) misspelt(want chat.Want, homes []guild) chat.Finding {
	var names []string
	for _, c := range a.candidates(want, homes) {
		if c.holdsThreads() {
			names = append(names, slug(c.Name))
		}
	}
	found := notFound(want.Ref, nil)
	if len(want.RuledIn) > 0 {
		found.Problem += narrowing
	}
	if near := spelling.Nearest(slug(want.Ref), names); near != "" {
		found.Fix += fmt.Sprintf(": did you mean %q?", near)
	}
	return found
}

// misplaced describes a channel that has a rule under another server than its own.
func misplaced(want chat.Want, c channel) (found []chat.Finding) {
	for _, space := range want.RuledIn {
		if space != "" && parseID(space) != c.Guild {
			found = append(found, chat.Finding{Subject: "channel " + want.Ref,
				Problem: fmt.Sprintf("it is listed under server %s but stands for a channel of server %s%s", space, c.Guild, narrowing),
				Fix:     "list it in justin.yaml by its ID, under its own server"})
		}
	}
	return found
}

// unmakeable says what keeps the bot from making a channel in a server.
func (a *Adapter) unmakeable(ref string, g guild, link string) chat.Finding {
	plan := blueprint(ref)
	found := chat.Finding{Subject: "#" + plan.Name}
	if missing := a.directory.lacks(channel{Guild: g.ID}, viewChannel|manageChannels); missing != 0 {
		found.Problem = fmt.Sprintf("it does not exist in %s, and the bot lacks %s to make it", cmp.Or(g.Name, "the server"), missing)
		found.Fix = "make it yourself, or invite the bot again with " + link
	}
	return found
}
