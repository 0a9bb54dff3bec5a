package main

import (
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/msteams/msteamstest"
	"justin/internal/chat/signal/signaltest"
	"justin/internal/chat/slack/slacktest"
)

func TestPeopleJoinFromAChannelOnEveryService(t *testing.T) {
	t.Parallel()
	const onTeams = "00000000-0000-4000-8000-00000000abcd"
	e := newEverywhere(t, threeMindsets, teamwork)
	e.do("team", "init", "--team-name", "Acme", "--admin-name", "Olive")
	e.start()
	post := chat.Address{Chat: msteamstest.Channel, Thread: "1600000000000"}
	e.teams.Push(e.teams.Activity(post, "00000000-0000-4000-8000-000000002004", msteamstest.Object{
		"text":     "<at>justin</at>&nbsp;/team join " + e.invite() + "\n",
		"entities": []msteamstest.Object{{"type": "mention", "text": "<at>justin</at>", "mentioned": msteamstest.Object{"id": "28:" + msteamstest.AppID}}},
	}))
	arrivesAt(t, &e.teams.Ledger, "Welcome to Acme", post)
	e.slack.Slash(slacktest.Channel, "U0000002002", "team join "+e.invite())
	e.slack.Answers.AwaitSent(t, "Welcome to Acme")
	e.telegram.Say(chat.Address{Chat: "-1001"}, "2001", "/team@justin_bot join "+e.invite())
	e.telegram.AwaitSent(t, "Welcome to Acme")
	stranger := signaltest.Person{Number: "+15550123", UUID: "00000000-0000-4000-8000-000000002003"}
	e.signal.Say("aB+cD/eFgH+IjKl/MnOpQrStUvWxYz0123456789ab8=", stranger, "/team join "+e.invite())
	e.signal.AwaitSent(t, "Welcome to Acme")

	e.signal.Say("", stranger, "Hello")
	arrivesAt(t, &e.signal.Ledger, "Noted", chat.Address{Chat: chat.ChatID(stranger.UUID)})
	e.do("team", "identity", "add", "olive", "msteams", strings.ToUpper(onTeams))
	e.teams.Say(chat.Address{Chat: msteamstest.DM(onTeams)}, onTeams, "Hello")
	e.teams.AwaitSent(t, "Noted")
}
