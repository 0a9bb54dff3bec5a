package discord

import (
	"context"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

// madeTopic marks the channels that justin made.
const madeTopic = "Made by justin. Only the people it hears can see this channel."

type newChannel struct {
	Name       string                `json:"name"`
	Type       discordgo.ChannelType `json:"type"`
	Topic      string                `json:"topic"`
	Overwrites []overwrite           `json:"permission_overwrites"`
	Tags       []tag                 `json:"available_tags,omitempty"`
}

func letIn(who id) overwrite {
	return overwrite{ID: who, Type: discordgo.PermissionOverwriteTypeMember, Allow: viewChannel}
}

// supply makes the bound channels that are missing, beside those that exist.
func (a *arrangement) supply(ctx context.Context, missing []chat.Want) error {
	if a.directory.awaitsGuild() || len(missing) == 0 && len(a.directory.available()) > 0 {
		return nil // they may be in the server that has yet to arrive
	}
	homes, err := a.homes()
	if err != nil {
		return err
	}
	link := invite(a.application.ID, a.layout)
	if len(homes) == 0 {
		if !a.warned[link] {
			a.warned[link] = true
			a.log.Warn("the bot is in no server that its owner is in; open this link to invite it", "link", link)
		}
		return nil
	}
	count := map[id]int{}
	for _, c := range a.found {
		count[c.Guild]++
	}
	home := slices.MaxFunc(homes, func(a, b guild) int { return count[a.ID] - count[b.ID] })
	for _, want := range missing {
		if c, made := a.named(want, homes); made { // for another reference
			a.bind(want.Ref, c)
		} else if !want.Bound {
			a.problems = append(a.problems, a.misspelt(want, homes))
		} else if problem := a.unmakeable(want.Ref, home, link); problem.Problem != "" {
			a.problems = append(a.problems, problem)
		} else {
			a.create(ctx, want.Ref, home)
		}
	}
	return nil
}

func (a *arrangement) create(ctx context.Context, ref string, home guild) {
	plan := blueprint(ref)
	body := newChannel{Name: plan.Name, Type: plan.Type, Topic: madeTopic, Overwrites: []overwrite{
		{ID: home.ID, Type: discordgo.PermissionOverwriteTypeRole, Deny: viewChannel}, letIn(a.directory.bot()),
	}}
	for _, who := range a.people {
		body.Overwrites = append(body.Overwrites, letIn(who))
	}
	if plan.isForum() {
		body.Tags = plan.missingTags()
	}
	var made channel
	if err := a.rest.do(ctx, request{method: http.MethodPost, path: guildPath(home.ID) + "/channels", body: body, pace: urgent}, &made); err != nil {
		fix := "make it yourself"
		if hasCode(err, discordgo.ErrCodeCannotExecuteActionOnThisChannelType) {
			fix = "open Server Settings and choose Enable Community, which forums need there"
		}
		a.failed(err, chat.Finding{Subject: "#" + plan.Name, Problem: "it could not be made: " + err.Error(), Fix: fix})
		return
	}
	a.log.Info("made a channel", "channel", made.Name)
	a.directory.learn(made)
	a.found[ref] = made
	a.bindings[ref] = binding{ID: made.ID, Guild: made.Guild, Type: made.Type, Made: true, People: slices.Clone(a.people)}
}

// furnish gives a bound forum its status tags, and notes what stands in the way
// of using any channel.
func (a *arrangement) furnish(ctx context.Context, c channel, bound bool) {
	a.problems = append(a.problems, a.inspect(c, bound))
	wantsTags := bound && c.isForum() && len(c.missingTags()) > 0 && len(c.Tags) < tagsPerForum
	if !wantsTags || a.directory.lacks(c, viewChannel|manageChannels) != 0 {
		return
	}
	homes, err := a.homes()
	if err == nil && !slices.ContainsFunc(homes, func(g guild) bool { return g.ID == c.Guild }) {
		err = permanent("justin sets up only a server that its owner is in")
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
func (a *arrangement) addTags(ctx context.Context, which id) error {
	var forum channel
	if err := a.rest.get(ctx, brief, channelPath(which), &forum); err != nil {
		return err
	}
	if missing := forum.missingTags(); len(missing) > 0 && len(forum.Tags) < tagsPerForum {
		tags := slices.Concat(forum.Tags, missing)
		body := map[string][]tag{"available_tags": tags[:min(len(tags), tagsPerForum)]}
		forum = channel{}
		if err := a.rest.do(ctx, request{method: http.MethodPatch, path: channelPath(which), body: body, pace: brief}, &forum); err != nil {
			return err
		}
	}
	a.directory.put(forum)
	return nil
}

// admitPeople opens the channels that justin made to the people it now hears,
// and closes them to those whom it let in and no longer hears.
func (a *arrangement) admitPeople(ctx context.Context) {
	for ref, b := range a.bindings {
		c, exists := a.directory.channel(b.ID)
		if !b.Made || !exists {
			continue
		}
		var inside []id
		for _, who := range b.People {
			if slices.Contains(a.people, who) || !a.setAccess(ctx, c, who, false) {
				inside = append(inside, who)
			}
		}
		for _, who := range a.people {
			if !slices.Contains(inside, who) && a.setAccess(ctx, c, who, true) {
				inside = append(inside, who)
			}
		}
		b.People = inside
		a.bindings[ref] = b
	}
}

func (a *arrangement) setAccess(ctx context.Context, c channel, who id, allowed bool) (done bool) {
	req := request{method: http.MethodDelete, path: channelPath(c.ID) + "/permissions/" + who.String(), pace: brief}
	if allowed {
		req.method, req.body = http.MethodPut, letIn(who)
	}
	problem := chat.Finding{
		Subject: "#" + c.Name, Problem: "the bot cannot change who sees it",
		Fix: "open Server Settings, Roles, and allow the bot's role " + manageRoles.String(),
	}
	if a.directory.lacks(c, manageRoles) != 0 {
		a.problems = append(a.problems, problem)
		return false
	}
	err := a.rest.do(ctx, req, nil)
	if hasCode(err, discordgo.ErrCodeUnknownOverwrite, discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser) {
		return !allowed // they are not in the server, or not yet
	}
	if err != nil {
		a.failed(err, problem)
	}
	return err == nil
}
