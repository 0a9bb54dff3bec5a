package config_test

import (
	"fmt"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/msteams"
	"justin/internal/config"
	"justin/mindsets"
)

type users = []chat.UserID

func TestAccountsInheritAllButTheLogin(t *testing.T) {
	c := parse(t, `
commands: {ownerAllowFrom: ["discord:7", "tg:8", "whatsapp:9"]}
channels:
  discord:
    allowFrom: [1234567890123456789, "<@!2>", "discord:3", somebody]
    defaultAccount: red
    accounts:
      default: {}
      blue: {token: "${DISCORD_BOT_TOKEN}"}
      red: {token: $RED, allowFrom: [4], dmPolicy: disabled}
      old: {enabled: false, token: "${UNSET}"}
`, "DISCORD_BOT_TOKEN=b", "RED=r")
	inherited := users{"1234567890123456789", "2", "3"}
	equal(t, c.Accounts, []config.Account{{
		Account: chat.Account{Service: "discord", ID: "blue"}, Token: "b", Owners: users{"7"},
		Rules: []chat.Rule{{Direct: true, Users: inherited}, {Users: inherited}},
	}, {
		Account: chat.Account{Service: "discord", ID: "red"}, Token: "r", Owners: users{"7"}, Default: true,
		Rules: []chat.Rule{{Direct: true, Off: true, Users: users{"4"}}, {Users: users{"4"}}},
	}})
	equal(t, len(c.Warnings), 1)
}

func TestEachServiceFindsItsCredentials(t *testing.T) {
	c := parse(t, `
channels:
  signal: {account: +15550100, httpPort: 9000}
  msteams: {appId: app, appPassword: pw, tenantId: t, webhook: {port: 4000}, replyStyle: top-level}
  discord: {allowFrom: [1]}
`, "TELEGRAM_BOT_TOKEN=tg", "SLACK_BOT_TOKEN=xb", "SLACK_APP_TOKEN=xa")
	var got []string
	for _, a := range c.Accounts {
		got = append(got, fmt.Sprint(a.Service, " ", a.Token, a.AppToken, a.Number, a.APIURL))
	}
	equal(t, got, []string{"telegram tg", "slack xbxa", "signal +15550100http://127.0.0.1:9000", "msteams "})
	equal(t, c.Accounts[3].Teams, msteams.Config{AppID: "app", AppPassword: "pw", TenantID: "t", Addr: "127.0.0.1:4000", Path: "/api/messages", TopLevel: true})
	equal(t, c.Warnings[0].Text, "this account stays off until it has token (or DISCORD_BOT_TOKEN in .env)")
}

func TestWhoIsHeardWhere(t *testing.T) {
	const never, always = chat.MentionNever, chat.MentionAlways
	for settings, want := range map[string][]chat.Rule{
		"discord: {token: x, allowFrom: ['*'], dmPolicy: open}":    {{Direct: true, Anyone: true}, {}},
		"discord: {token: x, allowFrom: 1, groupPolicy: disabled}": {{Direct: true, Users: users{"1"}}},
		"discord: {token: x, allowFrom: 1, guilds: {'*': {requireMention: true}, 5: {}}}": {
			{Direct: true, Users: users{"1"}},
			{Space: "5", Users: users{"1"}},
			{Users: users{"1"}, Mention: always},
		},
		"discord: {token: x, guilds: {5: {roles: [9], channels: {6: {allow: true}, '#ops': {users: [2], requireMention: true}, 7: false}}}}": {
			{Direct: true},
			{Space: "5", Chat: "6", Roles: []chat.RoleID{"9"}, Mention: never},
			{Space: "5", Chat: "ops", Users: users{"2"}, Mention: always},
			{Space: "5", Chat: "7", Roles: []chat.RoleID{"9"}, Mention: never, Off: true},
			{Space: "5", Roles: []chat.RoleID{"9"}, Off: true, Unlisted: true},
		},
		"telegram: {botToken: x, groupAllowFrom: ['tg:1'], groups: {'*': {requireMention: true}, -100: {topics: {3: {enabled: false}}}}}": {
			{Direct: true},
			{Chat: "-100", Thread: "3", Users: users{"1"}, Mention: always, Off: true},
			{Chat: "-100", Users: users{"1"}, Mention: always},
			{Users: users{"1"}, Mention: always},
		},
		"telegram: {botToken: x, groupAllowFrom: [1], groups: {-100: {topics: {'*': {enabled: false, allowFrom: [2]}, 3: {enabled: true}, 4: {}}}}}": {
			{Direct: true},
			{Chat: "-100", Thread: "3", Users: users{"2"}, Mention: never},
			{Chat: "-100", Thread: "4", Users: users{"2"}, Mention: never, Off: true},
			{Chat: "-100", Users: users{"2"}, Mention: never, Off: true},
		},
	} {
		equal(t, parse(t, "agents: {list: [{id: main}]}\nchannels:\n  "+settings).Accounts[0].Rules, want)
	}
}

func TestAnAgentWithItsOwnAccountIsSeparate(t *testing.T) {
	c := parse(t, `
agents: {list: [{id: main}, {id: red}, {id: home}, {id: dev}, {id: twin, separate: false}]}
channels: {discord: {accounts: {blue: {token: b}, red: {token: r}}}}
bindings:
  - {agentId: main, match: {channel: discord, accountId: default}}
  - {agentId: red, match: {channel: discord, accountId: red, peer: {kind: dm, id: "user:1"}}}
  - {agentId: home, match: {channel: signal}}
  - {agentId: dev, match: {channel: discord, accountId: "*", guildId: 5, peer: {kind: channel, id: 1234567890123456789}}}
  - {agentId: twin, match: {channel: slack}}
`)
	equal(t, c.Bindings, []mindsets.Binding{
		{Mindset: "main", Service: "discord", Account: "blue"},
		{Mindset: "red", Service: "discord", Account: "red", User: "1"},
		{Mindset: "home", Service: "signal"},
		{Mindset: "dev", Service: "discord", Space: "5", Chat: "1234567890123456789", Makes: true},
		{Mindset: "twin", Service: "slack"},
	})
	var separate []bool
	for _, m := range c.Mindsets {
		separate = append(separate, m.Separate)
	}
	equal(t, separate, []bool{false, true, true, false, false})
}

func TestAShortBindingListsItsChannelForItsOwnBot(t *testing.T) {
	c := parse(t, `
agents: {list: [{id: main, bindings: ["channel:dev", "channel:old"]}]}
channels:
  discord:
    guilds: {5: {users: [1], channels: {old: false}}, 6: false}
    accounts: {blue: {token: b}, red: {token: r}}
`)
	open := func(a config.Account) (chats []string) {
		for _, rule := range a.Rules[1:] {
			chats = append(chats, fmt.Sprintf("%s/%s %v %v", rule.Space, rule.Chat, !rule.Off, rule.Users))
		}
		return chats
	}
	equal(t, open(c.Accounts[0]), []string{"5/old false [1]", "5/dev true [1]", "5/old true [1]", "5/ false [1]", "6/ false []"})
	equal(t, open(c.Accounts[1]), []string{"5/old false [1]", "5/ false [1]", "6/ false []"})
}
