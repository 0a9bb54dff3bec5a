package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
)

func connects(service string) bool { return slices.Contains(config.Services, chat.Service(service)) }

// account is one of the source's accounts, over its service's section.
type account struct {
	service      chat.Service
	id           string
	own, section *node
}

// setting returns the account's value or else the section's, each under a
// current key or an older one inside dm. An account's dm replaces the section's whole.
func (a account) setting(key, older string) *node {
	return cmp.Or(a.own.get(key), a.own.get("dm", older), a.section.get(key), cmp.Or(a.own.get("dm"), a.section.get("dm")).get(older))
}

// places returns the guilds, channels, groups or teams that the account lists.
func (a account) places() *node {
	key := map[chat.Service]string{config.Discord: "guilds", config.Slack: "channels", config.MSTeams: "teams"}[a.service]
	return a.setting(cmp.Or(key, "groups"), "")
}

// access is who is heard, spelled out so that no default of justin's applies.
type access struct {
	dmPolicy, groupPolicy string
	direct, groups        []chat.UserID
}

func (im *importer) carryChannels() {
	channels := im.root.get("channels")
	defaultPolicy := channels.take("defaults").text("groupPolicy")
	for name, section := range channels.entries() {
		if !connects(name) {
			im.skip("channels."+name, "justin does not connect to it")
			channels.take(name)
			continue
		}
		accounts := im.accounts(chat.Service(name), section)
		worked := make([]access, len(accounts))
		for i, a := range accounts {
			worked[i] = im.access(a, defaultPolicy)
			im.closeWildcards(a)
		}
		for _, n := range append(accounts, account{own: section}) {
			n.own.set("allowFrom", nil).set("dmPolicy", nil).set("groupAllowFrom", nil).set("groupPolicy", nil)
			n.own.get("dm").set("allowFrom", nil).set("policy", nil)
		}
		for i, a := range accounts {
			a.own.set("dmPolicy", text(worked[i].dmPolicy)).set("allowFrom", list(worked[i].direct...))
			a.own.set("groupPolicy", text(worked[i].groupPolicy)).set("groupAllowFrom", list(worked[i].groups...))
		}
		im.narrowPlaces(chat.Service(name), section)
	}
	if channels.get("discord") != nil {
		im.differs("discord", "the owner of a bot's Discord application is always heard, and bots and webhooks never are")
		im.differs("mentions", "a bound or listed channel needs none, unless it has requireMention: true")
	}
	im.root.take("accessGroups")
}

func (im *importer) accounts(service chat.Service, section *node) []account {
	var accounts []account
	for id, own := range section.get("accounts").entries() {
		accounts = append(accounts, account{service, id, own, section})
	}
	for _, a := range append(accounts, account{own: section}) {
		if path := a.own.take("tokenFile").text(); path != "" {
			a.own.set("botToken", cmp.Or(text(config.Escape(im.secretFile(path))), a.own.get("botToken")))
		}
	}
	if section.get("accounts", config.DefaultAccount) == nil && (len(accounts) == 0 || section.get(config.LoginKey(service)) != nil) {
		accounts = append(accounts, account{service, config.DefaultAccount, section, section})
	}
	// A login that OpenClaw took from its environment has to be in .env.
	prefix := strings.ToUpper(string(service))
	for _, name := range []string{"_BOT_TOKEN", "_APP_TOKEN", "_APP_ID", "_APP_PASSWORD", "_TENANT_ID"} {
		if len(accounts) == 1 && accounts[0].setting(config.LoginKey(service), "") == nil {
			im.keep(prefix+name, im.variable(prefix+name))
		}
	}
	return accounts
}

func (im *importer) access(a account, defaultPolicy string) access {
	listed := im.people(a.service, a.setting("allowFrom", "allowFrom"))
	named := slices.DeleteFunc(slices.Clone(listed), func(id chat.UserID) bool { return id == "*" })
	out := access{dmPolicy: "allowlist", groupPolicy: "allowlist", direct: named}
	switch a.setting("dmPolicy", "policy").text() {
	case "allowlist":
	case "open":
		// A team opened its DMs so that people could join, which needs no such thing here.
		if im.TeamID == "" || im.root.text("team", "requireJoinBeforeChat") == "false" {
			out.dmPolicy, out.direct = "open", listed
		}
	case "", "pairing":
		out.direct = distinct(slices.Concat(named, im.paired(a)))
	default:
		out.dmPolicy = "disabled"
	}

	policy := cmp.Or(a.setting("groupPolicy", "").text(), defaultPolicy, "allowlist")
	// On Discord and Slack a place with no list of its own was open to all in it.
	byPlace := a.service == config.Discord || a.service == config.Slack
	noPlaces := policy != "open" && a.places().empty()
	switch {
	case policy != "open" && policy != "allowlist", noPlaces && (a.service == config.Slack || a.service == config.Telegram):
		out.groupPolicy = "disabled"
	case noPlaces && byPlace:
	case policy == "open" || byPlace:
		owners := config.SendersOn(a.service, im.root.get("commands", "ownerAllowFrom").texts())
		out.groups = distinct(slices.Concat(named, im.paired(a), owners, im.people(a.service, a.setting("groupAllowFrom", ""))))
		im.differs(string(a.service), "a channel or group that lists nobody was open to all in it, and now hears only groupAllowFrom")
	case !a.setting("groupAllowFrom", "").empty():
		out.groups = im.people(a.service, a.setting("groupAllowFrom", ""))
	default:
		out.groups = named
	}
	return out
}

// people resolves a list of senders to IDs and "*".
func (im *importer) people(service chat.Service, senders *node) []chat.UserID {
	var ids []chat.UserID
	for _, entry := range senders.texts() {
		entry = config.Expand(entry, func(name string) string { return cmp.Or(im.variable(name), "${"+name+"}") })
		entries := []string{entry}
		if group, ok := strings.CutPrefix(entry, "accessGroup:"); ok {
			members := im.root.get("accessGroups", group, "members")
			entries = append(members.get(string(service)).texts(), members.get("*").texts()...)
		}
		found := config.SendersOn(service, entries)
		if entry == "*" {
			found = []chat.UserID{"*"}
		}
		if len(found) == 0 || strings.Contains(entry, "${") {
			im.skip(string(service)+" sender "+entry, "justin admits people only by their IDs")
			continue
		}
		ids = append(ids, found...)
	}
	return distinct(ids)
}

// paired returns the people whom the owner approved for an account's DMs.
func (im *importer) paired(a account) []chat.UserID {
	file := func(name string) []string {
		return im.optional(im.Source, "credentials", filepath.Base(name)+"-allowFrom.json").get("allowFrom").texts()
	}
	entries := file(string(a.service) + "-" + a.id)
	if a.id == config.DefaultAccount {
		entries = append(entries, file(string(a.service))...)
	}
	for _, row := range im.state(`SELECT channel_key, account_id, entry FROM channel_pairing_allow_entries`) {
		if row[0] == string(a.service) && strings.EqualFold(row[1], a.id) {
			entries = append(entries, row[2])
		}
	}
	return config.SendersOn(a.service, entries)
}

// narrowPlaces resolves the people that guilds, channels and groups list. An
// emptied list stays, so that the place does not fall back on a wider one.
func (im *importer) narrowPlaces(service chat.Service, section *node) {
	webhooks := im.webhooks()
	section.walk(func(s *spot) {
		isAccount := s.parent.node == section || s.parent.parent.key == "accounts"
		if s.key == "users" || s.key == "allowFrom" && !isAccount {
			*s.node = *list(slices.DeleteFunc(im.people(service, s.node), func(id chat.UserID) bool { return slices.Contains(webhooks, id) })...)
		}
	})
}

// spellOut takes the agents' short bindings and returns them as full ones,
// which route alike and open no channel that the source had not listed.
func (im *importer) spellOut() (bindings []*node) {
	for _, a := range im.agents {
		for _, ref := range a.take("bindings").texts() {
			channel, ok := strings.CutPrefix(ref, "channel:")
			if !ok {
				im.skip("a binding of "+a.id, "%q names no channel", ref)
				continue
			}
			peer := object().set("kind", text("channel")).set("id", text(channel))
			match := object().set("channel", text(string(config.Discord))).set("peer", peer)
			bindings = append(bindings, object().set("agentId", text(a.id)).set("match", match))
		}
	}
	return bindings
}

func (im *importer) carryBindings() {
	kept := list[string]()
	for _, binding := range append(im.spellOut(), im.root.get("bindings").list()...) {
		id, match := slug(binding.text("agentId")), binding.get("match")
		service := im.root.get("channels", match.text("channel"))
		if _, known := im.mindset(id); !known && im.TeamID != "" && strings.HasPrefix(id, "tm-") {
			continue
		}
		if !connects(match.text("channel")) {
			im.skip("a binding of "+id, "justin does not connect to %q", match.text("channel"))
			continue
		}
		// Without an account it meant the default one, and would now mean any.
		if match.get("accountId") == nil && !service.get("accounts").empty() {
			match.set("accountId", text(cmp.Or(service.text("defaultAccount"), config.DefaultAccount)))
		}
		kept.items = append(kept.items, binding.set("agentId", text(id)))
	}
	if im.root.take("bindings"); !kept.empty() {
		im.root.set("bindings", kept)
	}
}
