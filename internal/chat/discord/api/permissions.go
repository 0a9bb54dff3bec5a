package api

import (
	"fmt"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// Permissions is a set of Discord's permission bits.
type Permissions uint64

// The permissions that justin uses.
const (
	ViewChannel    Permissions = discordgo.PermissionViewChannel
	sendMessages   Permissions = discordgo.PermissionSendMessages
	sendInThreads  Permissions = discordgo.PermissionSendMessagesInThreads
	CreateThreads  Permissions = discordgo.PermissionCreatePublicThreads
	attachFiles    Permissions = discordgo.PermissionAttachFiles
	ReadHistory    Permissions = discordgo.PermissionReadMessageHistory
	ManageThreads  Permissions = discordgo.PermissionManageThreads
	ManageChannels Permissions = discordgo.PermissionManageChannels
	ManageRoles    Permissions = discordgo.PermissionManageRoles
	Administrator  Permissions = discordgo.PermissionAdministrator

	ToRead = ViewChannel | ReadHistory
	ToTalk = ToRead | sendMessages | sendInThreads | attachFiles
)

// String gives the names that Discord's settings use.
func (p Permissions) String() string {
	var names []string
	for _, known := range []struct {
		bit  Permissions
		name string
	}{
		{ViewChannel, "View Channels"}, {sendMessages, "Send Messages"}, {sendInThreads, "Send Messages in Threads"},
		{CreateThreads, "Create Public Threads"}, {attachFiles, "Attach Files"}, {ReadHistory, "Read Message History"},
		{ManageThreads, "Manage Threads"}, {ManageChannels, "Manage Channels"}, {ManageRoles, "Manage Roles"},
	} {
		if p&known.bit != 0 {
			names = append(names, known.name)
		}
	}
	return strings.Join(names, ", ")
}

// Needs returns what the bot has to be allowed in a channel.
func Needs(c Channel, bound bool) Permissions {
	switch {
	case bound && c.IsForum():
		return ToTalk | ManageThreads
	case bound && c.HoldsThreads():
		return ToTalk | CreateThreads
	}
	return ToTalk
}

// Grant says how to give the bot permissions in a channel.
func Grant(missing Permissions, c Channel) string {
	return fmt.Sprintf("in #%s, open Edit Channel, Permissions, add the bot and allow it %s", strings.Replace(c.Name, "___hidden___", c.ID.String(), 1), missing)
}
