package main

import (
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/signal/signaltest"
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
	if strings.Contains(report, "ok    discord/default #justin") {
		t.Errorf("the hidden channel is called ok:\n%s", report)
	}
}

func TestAnOwnerWhoHidesTheirSignalNumberIsToldWhatToList(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t, "", func(modeltest.Request) modeltest.Reply { return modeltest.Say("Heard") })
	e.start()
	hidden := signaltest.Person{UUID: onSignal.UUID} // allowFrom has their number
	e.signal.Say("", hidden, "hello")
	e.signal.Say("", hidden, "hello?")
	e.signal.Say("", signaltest.Person{UUID: "the-last"}, "hello")
	e.eventually("every message to be read", func() bool { return strings.Contains(e.log(), "the-last") })
	if n := strings.Count(e.log(), hidden.UUID); n != 1 {
		t.Errorf("the log names them %d times:\n%s", n, e.log())
	}
	report, _ := e.try("doctor")
	wantIn(t, report, `FAIL  signal/default did not hear the sender "`+hidden.UUID, "add that ID to allowFrom under channels.signal")

	e.kill()
	e.write("justin.yaml", strings.Replace(e.read("justin.yaml"), onSignal.Number, hidden.UUID, 1))
	e.start()
	e.signal.Say("", hidden, "and now?")
	arrivesAt(t, &e.signal.Ledger, "Heard", chat.Address{Chat: chat.ChatID(hidden.UUID)})
}
