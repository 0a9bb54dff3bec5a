package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/text/spelling"
)

// What is here only reads, and serves both provisioning and checking.

// homes returns the servers that the owner is in, their own first. Anyone can
// invite a public bot, so a name means nothing in any other.
func (p *Provisioner) homes(ctx context.Context, owner api.ID) ([]api.Guild, error) {
	var owned, joined []api.Guild
	for _, g := range p.directory.Available() {
		if g.Owner == owner {
			owned = append(owned, g)
		} else if _, err := p.rest.FetchMember(ctx, api.Urgent, g.ID, owner); err == nil {
			joined = append(joined, g)
		} else if chat.Transient(err) {
			return nil, err
		}
	}
	return append(owned, joined...), nil
}

// RefID returns the ID in a reference, or 0 if it is a name, even "2026".
func RefID(ref string) api.ID {
	const shortestSnowflake = 15
	if len(ref) < shortestSnowflake {
		return 0
	}
	return api.ParseID(ref)
}

// slug writes a name as Discord does.
func slug(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(name, "#"))), "-")
}

// plannedChannel returns the channel that would be made for a name.
func plannedChannel(ref string) api.Channel {
	if name, forum := strings.CutSuffix(slug(ref), "-forum"); forum {
		return api.Channel{Name: name, Type: discordgo.ChannelTypeGuildForum}
	}
	return api.Channel{Name: slug(ref), Type: discordgo.ChannelTypeGuildText}
}

// candidates returns the channels that a name can mean: those of the servers
// that have a rule for it, then of the given homes and of any that are listed.
func (p *Provisioner) candidates(want chat.Want, homes []api.Guild) (all []api.Channel) {
	for _, space := range want.RuledIn {
		all = append(all, p.directory.Within(api.ParseID(space))...)
	}
	for _, g := range homes {
		all = append(all, p.directory.Within(g.ID)...)
	}
	for _, listed := range p.directory.Listed {
		all = append(all, p.directory.Within(api.ParseID(listed))...)
	}
	return all
}

// named finds the channel that a name means.
func (p *Provisioner) named(want chat.Want, homes []api.Guild) (api.Channel, bool) {
	ref, all := want.Ref, p.candidates(want, homes)
	plan := plannedChannel(ref)
	for _, match := range []func(api.Channel) bool{
		func(c api.Channel) bool { return c.HoldsThreads() && slug(c.Name) == slug(ref) },
		func(c api.Channel) bool { return c.IsForum() && slug(c.Name) == plan.Name },
	} {
		if i := slices.IndexFunc(all, match); i >= 0 {
			return all[i], true
		}
	}
	return api.Channel{}, false
}

// inspect says what stands in the way of using a channel.
func (p *Provisioner) inspect(c api.Channel, bound bool) chat.Finding {
	found := chat.Finding{Subject: "#" + c.Name}
	wanted, missingTags := api.Needs(c, bound), 0
	if bound && c.IsForum() {
		missingTags = len(c.MissingTags())
	}
	if missingTags > 0 {
		wanted |= api.ManageChannels
	}
	if missing := p.directory.Lacks(c, wanted); missing != 0 {
		found.Problem, found.Fix = "the bot lacks "+missing.String(), api.Grant(missing, c)
	} else if excess := len(c.Tags) + missingTags - api.TagsPerForum; excess > 0 {
		found.Problem = fmt.Sprintf("Discord allows a forum %d tags, which leaves no room for the statuses", api.TagsPerForum)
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
func (p *Provisioner) misspelt(want chat.Want, homes []api.Guild) chat.Finding {
	var names []string
	for _, c := range p.candidates(want, homes) {
		if c.HoldsThreads() {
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
func misplaced(want chat.Want, c api.Channel) (found []chat.Finding) {
	for _, space := range want.RuledIn {
		if space != "" && api.ParseID(space) != c.Guild {
			found = append(found, chat.Finding{Subject: "channel " + want.Ref,
				Problem: fmt.Sprintf("it is listed under server %s but stands for a channel of server %s%s", space, c.Guild, narrowing),
				Fix:     "list it in justin.yaml by its ID, under its own server"})
		}
	}
	return found
}

// cannotCreate says what keeps the bot from making a channel in a server.
func (p *Provisioner) cannotCreate(ref string, g api.Guild, link string) chat.Finding {
	plan := plannedChannel(ref)
	found := chat.Finding{Subject: "#" + plan.Name}
	if missing := p.directory.Lacks(api.Channel{Guild: g.ID}, api.ViewChannel|api.ManageChannels); missing != 0 {
		found.Problem = fmt.Sprintf("it does not exist in %s, and the bot lacks %s to make it", cmp.Or(g.Name, "the server"), missing)
		found.Fix = "make it yourself, or invite the bot again with " + link
	}
	return found
}

// invite returns the link that adds the bot to a server, with only the
// permissions that the layout can call for.
func invite(application api.ID, layout chat.Layout) string {
	wanted := api.ToTalk | api.CreateThreads
	for _, want := range layout.Channels {
		if want.Bound {
			wanted |= api.ManageChannels | api.ManageThreads // it may be a forum, whatever its name
			if RefID(want.Ref) == 0 {
				wanted |= api.ManageRoles // it may have to be made, and later opened to more people
			}
		}
	}
	const link = "https://discord.com/oauth2/authorize?client_id=%d&scope=bot+applications.commands&permissions=%d"
	return fmt.Sprintf(link, application, uint64(wanted))
}
