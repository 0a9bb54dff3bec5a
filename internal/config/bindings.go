package config

import (
	"cmp"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config/schema"
	"justin/internal/feature/schedules"
	"justin/internal/journal"
	"justin/mindsets"
)

// botOf returns the Discord account that a mindset's short bindings are for:
// its own if it has one, or else the default.
func (c *Config) botOf(mindset journal.MindsetID) chat.AccountID {
	for _, b := range c.Bindings {
		if b.Mindset == mindset && b.Service == Discord && b.Account != "" && b.Chat == "" && b.User == "" {
			return b.Account
		}
	}
	return c.defaultAccount(Discord)
}

// listBoundChannels counts the channel of each short binding among those that
// its bot lists. It comes after them, so an entry of its own still decides.
func (r *reader) listBoundChannels() {
	for i, account := range r.Accounts {
		var rules []chat.Rule
		for _, rule := range account.Rules {
			for _, b := range r.ShortBindings {
				if rule.Unlisted && b.Covers(account.Account) {
					bound := rule
					bound.Chat, bound.Off = b.Chat, false
					rules = append(rules, bound)
				}
			}
			rules = append(rules, rule)
		}
		r.Accounts[i].Rules = rules
	}
}

func (r *reader) readBindings(list value) {
	for _, v := range list.Items() {
		v.Get("comment")
		if kind := v.Get("type"); kind.Choice("route", "acp") == "acp" {
			v.Ignore("justin has no ACP bindings, so this one is ignored")
			v.Skip()
			continue
		}
		agent, match := v.Get("agentId"), v.Get("match")
		agent.Need("name the mindset that answers")
		match.Get("channel").Need("name the chat service, such as channel: discord")
		b := mindsets.Binding{
			Mindset: r.mindset(agent),
			Service: readService(match.Get("channel")),
			Space:   chat.SpaceID(match.Get("guildId").Or(match.Get("teamId")).Text()),
			Roles:   schema.Each(match.Get("roles"), role),
		}
		account := match.Get("accountId")
		if peer := match.Get("peer"); peer.IsSet() {
			id := peer.Get("id").Need(`give the channel's or person's ID, or "*"`)
			if peer.Get("kind").Choice("channel", "group", "direct") == "direct" {
				b.User = SenderID(b.Service, id)
			} else {
				b.Chat, b.Thread = chatRef(id)
			}
		}
		if b.Service != "" {
			b.Account, b.Makes = r.accountID(account, b.Service), b.Service == Discord && b.Chat != ""
			r.Bindings = append(r.Bindings, b)
		}
	}
}

// chatRef splits a reference such as "group:-100:topic:7".
func chatRef(text string) (string, chat.ThreadID) {
	for _, prefix := range []string{"channel:", "group:", "chat:", "conversation:", "#"} {
		text = strings.TrimPrefix(text, prefix)
	}
	ref, thread, _ := strings.Cut(text, ":topic:")
	return ref, chat.ThreadID(thread)
}

// hasOwnAccount reports whether a mindset answers for a whole account or
// service, or is alone on an account other than the default.
func (r *reader) hasOwnAccount(mindset journal.MindsetID) bool {
	return slices.ContainsFunc(r.Bindings, func(b mindsets.Binding) bool {
		whole := b.Space == "" && b.Chat == "" && b.User == ""
		shares := func(other mindsets.Binding) bool {
			return other.Mindset != mindset && other.Service == b.Service && other.Account == b.Account
		}
		return b.Mindset == mindset && (whole || b.Account != "" && b.Account != r.defaultAccount(b.Service) && !slices.ContainsFunc(r.Bindings, shares))
	})
}

// accountFor returns the account under which a mindset speaks first: one that
// it is bound to, or else the default. An empty service is any.
func (r *reader) accountFor(mindset journal.MindsetID, service chat.Service) chat.Account {
	for _, b := range r.Bindings {
		if b.Mindset == mindset && b.Service == cmp.Or(service, b.Service) {
			return chat.Account{Service: b.Service, ID: cmp.Or(b.Account, r.defaultAccount(b.Service))}
		}
	}
	if service == "" && len(r.Accounts) > 0 {
		service = r.Accounts[0].Service
	}
	service = cmp.Or(service, Discord)
	return chat.Account{Service: service, ID: r.defaultAccount(service)}
}

// destination reads the keys accountId, to and threadId of v.
func (r *reader) destination(v value, mindset journal.MindsetID, service chat.Service) (d schedules.Destination) {
	account, to := v.Get("accountId"), v.Get("to").Text()
	if d.Owner = to == "owner"; d.Owner {
		to = ""
	}
	prefix, rest, _ := strings.Cut(to, ":")
	if named := serviceOf(prefix); named != "" {
		service, to = cmp.Or(service, named), rest
	}
	if service != "" || to != "" || account.IsSet() || r.hasOwnAccount(mindset) {
		d.Account = r.accountFor(mindset, service)
		service = d.Account.Service
		d.Account.ID = cmp.Or(r.accountID(account, service), d.Account.ID)
	}
	if id := SenderID(service, to); string(id) != to || service == Signal && strings.HasPrefix(to, "+") {
		d.User = id
	} else {
		d.Chat, d.Thread = chatRef(to)
	}
	d.Thread = cmp.Or(chat.ThreadID(v.Get("threadId").Text()), d.Thread)
	return d
}
