package discord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

type permissions uint64

const (
	viewChannel    permissions = discordgo.PermissionViewChannel
	sendMessages   permissions = discordgo.PermissionSendMessages
	sendInThreads  permissions = discordgo.PermissionSendMessagesInThreads
	createThreads  permissions = discordgo.PermissionCreatePublicThreads
	attachFiles    permissions = discordgo.PermissionAttachFiles
	readHistory    permissions = discordgo.PermissionReadMessageHistory
	manageThreads  permissions = discordgo.PermissionManageThreads
	manageChannels permissions = discordgo.PermissionManageChannels
	manageRoles    permissions = discordgo.PermissionManageRoles
	administrator  permissions = discordgo.PermissionAdministrator

	toRead = viewChannel | readHistory
	toTalk = toRead | sendMessages | sendInThreads | attachFiles
)

// String gives the names that Discord's settings use.
func (p permissions) String() string {
	var names []string
	for _, known := range []struct {
		bit  permissions
		name string
	}{
		{viewChannel, "View Channels"}, {sendMessages, "Send Messages"}, {sendInThreads, "Send Messages in Threads"},
		{createThreads, "Create Public Threads"}, {attachFiles, "Attach Files"}, {readHistory, "Read Message History"},
		{manageThreads, "Manage Threads"}, {manageChannels, "Manage Channels"}, {manageRoles, "Manage Roles"},
	} {
		if p&known.bit != 0 {
			names = append(names, known.name)
		}
	}
	return strings.Join(names, ", ")
}

// needs returns what the bot has to be allowed in a channel.
func needs(c channel, bound bool) permissions {
	switch {
	case bound && c.isForum():
		return toTalk | manageThreads
	case bound && c.holdsThreads():
		return toTalk | createThreads
	}
	return toTalk
}

// invite returns the link that adds the bot to a server, with only the
// permissions that the layout can call for.
func invite(application id, layout chat.Layout) string {
	wanted := toTalk | createThreads
	for _, want := range layout.Channels {
		if want.Bound {
			wanted |= manageChannels | manageThreads // it may be a forum, whatever its name
			if refID(want.Ref) == 0 {
				wanted |= manageRoles // it may have to be made, and later opened to more people
			}
		}
	}
	const link = "https://discord.com/oauth2/authorize?client_id=%d&scope=bot+applications.commands&permissions=%d"
	return fmt.Sprintf(link, application, uint64(wanted))
}

// lacks returns which of the wanted permissions the bot is known not to have in
// a channel. A channel with only a server stands for the server itself.
func (d *directory) lacks(c channel, wanted permissions) permissions {
	defer d.lock()()
	g, known := d.guilds[c.Guild]
	if !known || g.Unavailable {
		return 0
	}
	if c.isThread() {
		c = d.channels[c.Parent]
	}
	var has permissions
	for _, r := range g.Roles {
		if r.ID == g.ID || slices.Contains(g.held, r.ID) {
			has |= r.Permissions
		}
	}
	if has&administrator != 0 {
		return 0
	}
	// Overwrites apply in this order: everyone's, all roles' together, the member's.
	for _, level := range [][]id{{g.ID}, g.held, {d.self}} {
		var allow, deny permissions
		for _, o := range c.Overwrites {
			if slices.Contains(level, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		has = has&^deny | allow
	}
	return wanted &^ has
}

// grant says how to give the bot permissions in a channel.
func grant(missing permissions, c channel) string {
	return fmt.Sprintf("in #%s, open Edit Channel, Permissions, add the bot and allow it %s", c.Name, missing)
}

// explain adds the fix to a refusal for want of a permission.
func (a *Adapter) explain(err error, at chat.Address) error {
	switch {
	case hasCode(err, discordgo.ErrCodeCannotSendMessagesToThisUser):
		return fmt.Errorf("%w: the person has to share a server with the bot, and allow direct messages from it", err)
	case hasCode(err, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions, discordgo.ErrCodeThreadIsLocked):
		if c, known := a.directory.channel(parseID(at.Chat)); known {
			wanted := needs(c, true)
			if hasCode(err, discordgo.ErrCodeThreadIsLocked) {
				wanted = manageThreads
			}
			if missing := a.directory.lacks(c, wanted); missing != 0 {
				return fmt.Errorf("%w: %s", err, grant(missing, c))
			}
		}
	}
	return err
}
