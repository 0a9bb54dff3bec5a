package setup

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// madeTopic marks the channels that justin made.
const madeTopic = "Made by justin. Only the people it hears can see this channel."

type newChannel struct {
	Name       string                `json:"name"`
	Type       discordgo.ChannelType `json:"type"`
	Topic      string                `json:"topic"`
	Overwrites []api.Overwrite       `json:"permission_overwrites"`
	Tags       []api.Tag             `json:"available_tags,omitempty"`
}

func viewerOverwrite(who api.ID) api.Overwrite {
	return api.Overwrite{ID: who, Type: discordgo.PermissionOverwriteTypeMember, Allow: api.ViewChannel}
}

// createMissing makes the bound channels that are missing, beside those that exist.
func (a *arrangement) createMissing(ctx context.Context, missing []chat.Want) error {
	if a.directory.AwaitsGuild() || len(missing) == 0 && len(a.directory.Available()) > 0 {
		return nil // they may be in the server that has yet to arrive
	}
	homes, err := a.homes()
	if err != nil {
		return err
	}
	if len(homes) == 0 {
		if a.invited != a.link {
			a.invited = a.link
			a.log.Warn("the bot is in no server that its owner is in; open this link to invite it", "link", a.link)
		}
		return nil
	}
	count := map[api.ID]int{}
	for _, c := range a.Found {
		count[c.Guild]++
	}
	home := slices.MaxFunc(homes, func(a, b api.Guild) int { return count[a.ID] - count[b.ID] })
	for _, want := range missing {
		if c, made := a.named(want, homes); made { // for another reference
			a.bind(want.Ref, c)
		} else if plan := plannedChannel(want.Ref); want.Bound && a.maybeHidden(want, homes) {
			a.Hidden = append(a.Hidden, chat.Finding{Subject: "#" + plan.Name, Problem: "it was not made, as it may be a channel that the bot cannot view",
				Fix: api.Grant(api.ViewChannel, plan) + "; if there is no such channel, make it yourself"})
		} else if !want.Bound {
			a.Problems = append(a.Problems, a.misspelt(want, homes))
		} else if problem := a.cannotCreate(want.Ref, home, a.link); problem.Problem != "" {
			a.Problems = append(a.Problems, problem)
		} else {
			a.create(ctx, want.Ref, home)
		}
	}
	return nil
}

// maybeHidden reports whether a name may belong to a channel that the bot cannot
// view, and does not know by another. Discord withholds such a channel's name.
func (a *arrangement) maybeHidden(want chat.Want, homes []api.Guild) bool {
	return slices.ContainsFunc(a.candidates(want, homes), func(c api.Channel) bool {
		return c.Hidden() && c.HoldsThreads() && c.IsForum() == plannedChannel(want.Ref).IsForum() &&
			!slices.ContainsFunc(slices.Collect(maps.Values(a.Bindings)), func(b Binding) bool { return b.ID == c.ID })
	})
}

func (a *arrangement) create(ctx context.Context, ref string, home api.Guild) {
	plan := plannedChannel(ref)
	body := newChannel{Name: plan.Name, Type: plan.Type, Topic: madeTopic, Overwrites: []api.Overwrite{
		{ID: home.ID, Type: discordgo.PermissionOverwriteTypeRole, Deny: api.ViewChannel}, viewerOverwrite(a.directory.Bot()),
	}}
	for _, who := range a.People {
		body.Overwrites = append(body.Overwrites, viewerOverwrite(who))
	}
	if plan.IsForum() {
		body.Tags = plan.MissingTags()
	}
	var made api.Channel
	if err := a.rest.Do(ctx, api.Request{Method: http.MethodPost, Path: api.GuildPath(home.ID) + "/channels", Body: body, Pace: api.Urgent}, &made); err != nil {
		a.failed(err, chat.Finding{Subject: "#" + plan.Name, Problem: "it could not be made: " + err.Error(), Fix: "make it yourself"})
		return
	}
	a.log.Info("made a channel", "channel", made.Name)
	a.directory.Learn(made)
	a.Found[ref] = made
	a.Bindings[ref] = Binding{ID: made.ID, Guild: made.Guild, Type: made.Type, Made: true, People: slices.Clone(a.People)}
}

// prepareChannel gives a bound forum its status tags, and notes what stands in the way
// of using any channel.
func (a *arrangement) prepareChannel(ctx context.Context, c api.Channel, bound bool) {
	a.Problems = append(a.Problems, a.inspect(c, bound))
	wantsTags := bound && c.IsForum() && len(c.MissingTags()) > 0 && len(c.Tags) < api.TagsPerForum
	if !wantsTags || a.directory.Lacks(c, api.ViewChannel|api.ManageChannels) != 0 {
		return
	}
	homes, err := a.homes()
	if err == nil && !slices.ContainsFunc(homes, func(g api.Guild) bool { return g.ID == c.Guild }) {
		err = api.Permanent("justin sets up only a server that its owner is in")
	}
	if err == nil {
		err = a.addTags(ctx, c.ID)
	}
	if err != nil {
		problem := "the status tags could not be added: " + err.Error()
		a.failed(err, chat.Finding{Subject: "#" + c.Name, Problem: problem, Fix: "add them under Edit Channel, Tags"})
	}
}

// addTags reads the forum first, as a tag that is not sent back is deleted.
func (a *arrangement) addTags(ctx context.Context, which api.ID) error {
	var forum api.Channel
	if err := a.rest.Get(ctx, api.Brief, api.ChannelPath(which), &forum); err != nil {
		return err
	}
	if missing := forum.MissingTags(); len(missing) > 0 && len(forum.Tags) < api.TagsPerForum {
		tags := slices.Concat(forum.Tags, missing)
		body := map[string][]api.Tag{"available_tags": tags[:min(len(tags), api.TagsPerForum)]}
		forum = api.Channel{}
		if err := a.rest.Do(ctx, api.Request{Method: http.MethodPatch, Path: api.ChannelPath(which), Body: body, Pace: api.Brief}, &forum); err != nil {
			return err
		}
	}
	a.directory.Put(forum)
	return nil
}

// admitPeople opens the channels that justin made to the people it now hears,
// and closes them to those whom it let in and no longer hears.
func (a *arrangement) admitPeople(ctx context.Context) {
	for ref, b := range a.Bindings {
		c, exists := a.directory.Channel(b.ID)
		if !b.Made || !exists {
			continue
		}
		var inside []api.ID
		for _, who := range b.People {
			if slices.Contains(a.People, who) || !a.setAccess(ctx, c, who, false) {
				inside = append(inside, who)
			}
		}
		for _, who := range a.People {
			if !slices.Contains(inside, who) && a.setAccess(ctx, c, who, true) {
				inside = append(inside, who)
			}
		}
		b.People = inside
		a.Bindings[ref] = b
	}
}

func (a *arrangement) setAccess(ctx context.Context, c api.Channel, who api.ID, allowed bool) (done bool) {
	req := api.Request{Method: http.MethodDelete, Path: api.ChannelPath(c.ID) + "/permissions/" + who.String(), Pace: api.Brief}
	if allowed {
		req.Method, req.Body = http.MethodPut, viewerOverwrite(who)
	}
	problem := chat.Finding{
		Subject: "#" + c.Name, Problem: "the bot cannot change who sees it",
		Fix: "open Server Settings, Roles, and allow the bot's role " + api.ManageRoles.String(),
	}
	if a.directory.Lacks(c, api.ManageRoles) != 0 {
		a.Problems = append(a.Problems, problem)
		return false
	}
	err := a.rest.Do(ctx, req, nil)
	if api.HasCode(err, discordgo.ErrCodeUnknownOverwrite, discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser) {
		return !allowed // they are not in the server, or not yet
	}
	if err != nil {
		a.failed(err, problem)
	}
	return err == nil
}
