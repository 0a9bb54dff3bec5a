package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/text/document"
)

func connects(service string) bool { return slices.Contains(config.Services, chat.Service(service)) }

// account is one of the source's accounts, over its service's section.
type account struct {
	service      chat.Service
	id           string
	own, section *document.Node
}

// setting returns the account's value or else the section's, each under a
// current key or an older one inside dm. An account's dm replaces the section's whole.
func (a account) setting(key, older string) *document.Node {
	return cmp.Or(a.own.Get(key), a.own.Get("dm", older), a.section.Get(key), cmp.Or(a.own.Get("dm"), a.section.Get("dm")).Get(older))
}

// senders returns the account's allowFrom. On Telegram, its own "*" does not open what its section keeps to some people.
func (a account) senders() *document.Node {
	anyone := func(entry string) bool { return strings.TrimSpace(entry) == "*" }
	own, shared := a.own.Get("allowFrom").Texts(), a.section.Get("allowFrom")
	if a.service != config.Telegram || a.own == a.section || !slices.ContainsFunc(own, anyone) || len(slices.DeleteFunc(shared.Texts(), anyone)) == 0 {
		return a.setting("allowFrom", "allowFrom")
	}
	if own = slices.DeleteFunc(own, anyone); len(own) > 0 {
		return document.List(own...)
	}
	return shared
}

// places returns the guilds, channels, groups or teams that the account lists.
func (a account) places() *document.Node { return a.setting(config.PlacesKey(a.service), "") }

func (im *importer) dropServices() {
	channels := im.root.Get("channels")
	for name := range channels.Entries() {
		if !connects(name) && name != "defaults" && name != "modelByChannel" {
			im.skip("channels."+name, "justin does not connect to it")
			channels.Take(name)
		}
	}
}

func (im *importer) carryChannels() {
	channels := im.root.Get("channels").Set("modelByChannel", nil)
	defaultPolicy := channels.Take("defaults").Text("groupPolicy")
	for name, section := range channels.Entries() {
		accounts := im.accounts(chat.Service(name), section)
		access := make([]*document.Node, len(accounts))
		for i, a := range accounts {
			access[i] = im.access(a, defaultPolicy)
			im.closeWildcards(a)
			im.bindTopics(a)
			if why := im.reasonToClose(a); why != "" {
				im.switchOff(a.own, name+"/"+a.id, why)
			}
		}
		// Telegram's is the one plugin that OpenClaw bundles, so its own enabled: true outranks plugins.allow.
		if im.pluginOff(name) || im.pluginLeftOut(name) && (name != string(config.Telegram) || section.Text("enabled") != "true") {
			im.switchOff(section, "channels."+name, "its plugin was off, or not in plugins.allow")
		}
		for _, n := range append(accounts, account{own: section}) {
			n.own.Set("allowFrom", nil).Set("dmPolicy", nil).Set("groupAllowFrom", nil).Set("groupPolicy", nil)
			n.own.Get("dm").Set("allowFrom", nil).Set("policy", nil)
		}
		for i, a := range accounts {
			document.Merge(a.own, access[i])
		}
		im.narrowPlaces(chat.Service(name), section)
	}
	if channels.Get("discord") != nil {
		im.differs("discord", "the owner of a bot's Discord application is always heard, and bots and webhooks never are")
	}
	im.root.Take("accessGroups")
}

func (im *importer) reasonToClose(a account) string {
	policy := im.root.Get("session", "sendPolicy")
	denies := func(rule *document.Node) bool {
		return rule.Text("action") == "deny" && slices.Contains([]string{"", string(a.service)}, rule.Text("match", "channel"))
	}
	switch {
	case a.setting("proxy", "") != nil:
		return "it would connect without its proxy; put HTTPS_PROXY in justin's environment"
	case cmp.Or(a.setting("cloud", "").Text(), "Public") != "Public":
		return "it would log in to Microsoft's public cloud"
	case policy.Text("default") == "deny" || slices.ContainsFunc(policy.Get("rules").Items(), denies):
		return "it would answer where session.sendPolicy kept it silent; first close those chats with enabled: false"
	}
	return ""
}

// bindTopics writes a binding for each Telegram topic that names its agent. These come first, as they did.
func (im *importer) bindTopics(a account) {
	for group, settings := range a.places().Entries() {
		for topic, settings := range settings.Get("topics").Entries() {
			if id := settings.Text("agentId"); id != "" {
				b := binding(id, a.service, strings.TrimSuffix(group+":topic:"+topic, ":topic:*"))
				b.Get("match").Set("accountId", document.Text(a.id))
				im.root.Set("bindings", document.List[string]().Append(b).Append(im.root.Get("bindings").Items()...))
			}
		}
	}
}

func binding(mindset string, service chat.Service, channel string) *document.Node {
	b := document.Mapping().Set("agentId", document.Text(mindset))
	b.Section("match").Set("channel", document.Text(string(service))).Section("peer").Set("kind", document.Text("channel")).Set("id", document.Text(channel))
	return b
}

// barredDM reports whether Telegram's entry for a DM kept a person out, or for "*" anyone.
func (im *importer) barredDM(a account, id chat.UserID) bool {
	entries := a.setting("direct", "")
	for key, entry := range entries.Entries() {
		if id != "*" && entry != cmp.Or(entries.Get(string(id)), entries.Get("*")) {
			continue
		}
		listed := entry.Get("allowFrom")
		if off(entry) || entry.Text("dmPolicy") == "disabled" || id == "*" && cmp.Or(entry.Text("dmPolicy"), "open") != "open" ||
			listed != nil && !slices.Contains(listed.Texts(), "*") && !slices.Contains(im.people(a.service, listed), id) {
			im.differs("the DMs of "+string(id), "closed, for the entry direct.%s", key)
			return true
		}
	}
	return false
}

func (im *importer) accounts(service chat.Service, section *document.Node) []account {
	var accounts []account
	for id, own := range section.Get("accounts").Entries() {
		accounts = append(accounts, account{service, id, own, section})
	}
	for _, a := range append(accounts, account{own: section}) {
		if path := a.own.Take("tokenFile").Text(); path != "" {
			a.own.Set("botToken", cmp.Or(document.Text(env.Escape(im.secretFile(path))), a.own.Get("botToken")))
		}
	}
	if section.Get("accounts", config.DefaultAccount) == nil && (len(accounts) == 0 || section.Get(config.LoginKey(service)) != nil) {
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

// access returns the keys that say who is heard, spelled out so that no default of justin's applies.
func (im *importer) access(a account, defaultPolicy string) *document.Node {
	listed := im.people(a.service, a.senders())
	named := slices.DeleteFunc(slices.Clone(listed), func(id chat.UserID) bool { return id == "*" })
	dmPolicy, direct := "allowlist", named
	switch a.setting("dmPolicy", "policy").Text() {
	case "allowlist":
	case "open":
		// A team opened its DMs so that people could join, which needs no such thing here.
		if im.TeamID == "" || im.root.Text("team", "requireJoinBeforeChat") == "false" {
			dmPolicy, direct = "open", listed
		}
	case "", "pairing":
		direct = distinct(slices.Concat(named, im.paired(a)))
	default:
		dmPolicy = "disabled"
	}
	direct = slices.DeleteFunc(slices.Clone(direct), func(id chat.UserID) bool { return im.barredDM(a, id) })

	groupPolicy, groups := "allowlist", []chat.UserID{}
	policy := cmp.Or(a.setting("groupPolicy", "").Text(), defaultPolicy, "allowlist")
	// On Discord and Slack a place with no list of its own was open to all in it.
	byPlace := a.service == config.Discord || a.service == config.Slack
	noPlaces := policy != "open" && a.places().Empty()
	switch {
	case policy != "open" && policy != "allowlist", noPlaces && (a.service == config.Slack || a.service == config.Telegram):
		groupPolicy = "disabled"
	case noPlaces && byPlace:
	case policy == "open" || byPlace:
		owners := config.SendersOn(a.service, im.root.Get("commands", "ownerAllowFrom").Texts())
		groups = distinct(slices.Concat(named, im.paired(a), owners, im.people(a.service, a.setting("groupAllowFrom", ""))))
		im.differs(string(a.service), "a channel or group that lists nobody was open to all in it, and now hears only groupAllowFrom")
	case !a.setting("groupAllowFrom", "").Empty():
		groups = im.people(a.service, a.setting("groupAllowFrom", ""))
	default:
		groups = named
	}
	return document.Mapping().Set("dmPolicy", document.Text(dmPolicy)).Set("allowFrom", document.List(direct...)).
		Set("groupPolicy", document.Text(groupPolicy)).Set("groupAllowFrom", document.List(groups...)).
		Set("requireMention", cmp.Or(a.setting("requireMention", ""), document.Literal("true")))
}

// people resolves a list of senders to IDs and "*".
func (im *importer) people(service chat.Service, senders *document.Node) []chat.UserID {
	var ids []chat.UserID
	for _, entry := range senders.Texts() {
		entry = env.Expand(entry, func(name string) string { return cmp.Or(im.variable(name), "${"+name+"}") })
		entries := []string{entry}
		if group, ok := strings.CutPrefix(entry, "accessGroup:"); ok {
			members := im.root.Get("accessGroups", group, "members")
			entries = append(members.Get(string(service)).Texts(), members.Get("*").Texts()...)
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
		return im.optional(im.Source, "credentials", filepath.Base(name)+"-allowFrom.json").Get("allowFrom").Texts()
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
func (im *importer) narrowPlaces(service chat.Service, section *document.Node) {
	webhooks := im.webhooks()
	section.Walk(func(s *document.Place) {
		isAccount := s.Parent.Node == section || s.Parent.Parent.Key == "accounts"
		if s.Key == "users" || s.Key == "allowFrom" && !isAccount {
			*s.Node = *document.List(slices.DeleteFunc(im.people(service, s.Node), func(id chat.UserID) bool { return slices.Contains(webhooks, id) })...)
		}
	})
}

func (im *importer) carryBindings() {
	// Short bindings become full ones, which route alike and open no channel that the source had not listed.
	var all []*document.Node
	for _, a := range im.agents {
		for _, ref := range a.Take("bindings").Texts() {
			if channel, ok := strings.CutPrefix(ref, "channel:"); ok {
				all = append(all, binding(a.id, config.Discord, channel))
			} else {
				im.skip("a binding of "+a.id, "%q names no channel", ref)
			}
		}
	}
	kept := document.List[string]()
	for _, binding := range append(all, im.root.Get("bindings").Items()...) {
		id, match := slug(binding.Text("agentId")), binding.Get("match")
		service := im.root.Get("channels", match.Text("channel"))
		if _, known := im.mindset(id); !known && im.TeamID != "" && strings.HasPrefix(id, "tm-") {
			continue
		}
		if !connects(match.Text("channel")) {
			im.skip("a binding of "+id, "justin does not connect to %q", match.Text("channel"))
			continue
		}
		// Without an account it meant the default one, and would now mean any.
		if match.Get("accountId") == nil && !service.Get("accounts").Empty() {
			match.Set("accountId", document.Text(cmp.Or(service.Text("defaultAccount"), config.DefaultAccount)))
		}
		kept.Append(binding.Set("agentId", document.Text(id)))
	}
	if im.root.Take("bindings"); !kept.Empty() {
		im.root.Set("bindings", kept)
	}
}
