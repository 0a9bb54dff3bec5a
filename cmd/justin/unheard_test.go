package main

import (
	"testing"

	"github.com/bwmarrin/discordgo"

	"justin/internal/model/modeltest"
)

func TestDoctorNamesAHiddenChannelAndAnUnheardSender(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Heard") })
	d := p.discord
	d.Deny(d.AddChannel("justin"), d.Bot, discordgo.PermissionViewChannel)
	p.start()
	stranger, dm := d.AddUser("stranger"), d.DM(p.owner, d.Bot)
	d.AwaitMessage(dm, "it was not made")
	d.Say(d.DM(stranger, d.Bot), stranger, "hello")
	d.Say(dm, p.owner, "/help")
	d.AwaitMessage(dm, "List the commands")
	report, _ := p.try("doctor")
	wantIn(t, report, "FAIL  discord/default #justin: it was not made", `note  discord/default did not hear the sender "`+stranger.ID, "allowFrom")
}
