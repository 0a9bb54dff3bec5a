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

func TestDoctorSaysWhyTelegramHearsNobodyAndThenWhyNotAGroup(t *testing.T) {
	t.Parallel()
	e := newEverywhere(t, "", func(modeltest.Request) modeltest.Reply { return modeltest.Say("Heard") })
	settings, listed := e.read("justin.yaml"), `allowFrom: ["1001"]`
	e.write("justin.yaml", strings.Replace(settings, listed, "allowFrom: []", 1))
	report, _ := e.try("doctor")
	wantIn(t, report, "FAIL  telegram/default who is heard", "add your ID to allowFrom under channels.telegram")
	e.start()
	if n := strings.Count(e.log(), "hears nobody"); n != 1 || strings.Count(report, "who is heard") != 1 {
		t.Errorf("the log says so %d times, and doctor:\n%s", n, report)
	}

	e.kill()
	e.write("justin.yaml", strings.Replace(settings, listed, listed+`, groups: {"-1001": {}}`, 1))
	e.start()
	dm := chat.Address{Chat: chat.ChatID(onTelegram)}
	e.telegram.Say(chat.Address{Chat: "-1002"}, onTelegram, "@justin_bot hello")
	e.telegram.Push("message", e.telegram.Message(chat.Address{Chat: "-1001"}, onTelegram,
		map[string]any{"text": "hello", "sender_chat": map[string]any{"id": -1001}}))
	e.telegram.Say(dm, onTelegram, "/start")
	arrivesAt(t, &e.telegram.Ledger, "Hello! Tell me", dm)
	report, _ = e.try("doctor")
	wantIn(t, report, `list the chat "-1002" in groups`, `an anonymous sender in the chat "-1001"`)
	wantIn(t, e.log(), "does not listen in the chat", "Remain Anonymous")
}
