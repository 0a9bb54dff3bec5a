package config

import (
	"cmp"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config/schema"
)

// SenderID strips what people put around an ID: "tg:1", "user:1", "<@1>".
func SenderID(service chat.Service, text string) chat.UserID {
	text = strings.TrimSpace(text)
	if prefix, rest, _ := strings.Cut(text, ":"); serviceOf(prefix) == service {
		text = rest
	}
	for _, prefix := range []string{"user:", "uuid:", "<@!", "<@"} {
		text = strings.TrimPrefix(text, prefix)
	}
	if service == MSTeams && !strings.Contains(text, ":") {
		text = strings.ToLower(text) // a GUID, which Teams sends in lower case
	}
	return chat.UserID(strings.TrimSuffix(text, ">"))
}

// serviceOf returns the service that an ID's prefix names, or "".
func serviceOf(prefix string) chat.Service {
	switch service := chat.Service(strings.ToLower(prefix)); {
	case service == "tg":
		return Telegram
	case service == "teams":
		return MSTeams
	case slices.Contains(Services, service):
		return service
	}
	return ""
}

func numeric(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// isSenderID reports whether text can be a person's ID, as a name cannot.
func isSenderID(service chat.Service, id chat.UserID) bool {
	if service == Discord || service == Telegram {
		return numeric(string(id))
	}
	return id != "" && id != "*" && !strings.ContainsAny(string(id), "@ ")
}

// IsPlaceID reports whether text can be a space's or a channel's ID, as a name cannot.
func IsPlaceID(service chat.Service, text string) bool {
	switch service {
	case Slack:
		return strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
	case MSTeams:
		return strings.HasPrefix(text, "19:")
	}
	return numeric(text)
}

// SendersOn picks one service's people from a list that may span services.
func SendersOn(service chat.Service, texts []string) []chat.UserID {
	var senders []chat.UserID
	for _, text := range texts {
		prefix, _, _ := strings.Cut(text, ":")
		foreign := serviceOf(prefix) != service && (serviceOf(prefix) != "" || openClawHas("channels", prefix))
		if id := SenderID(service, text); !foreign && isSenderID(service, id) {
			senders = append(senders, id)
		}
	}
	return senders
}

// withPeople replaces the rule's people, if either list is given.
func withPeople(rule chat.Rule, service chat.Service, users, roles value) chat.Rule {
	if !users.IsSet() && !roles.IsSet() {
		return rule
	}
	rule.Anyone, rule.Users, rule.Roles = false, nil, schema.Each(roles, role)
	for _, item := range users.Items() {
		switch id := SenderID(service, item.Text()); {
		case id == "*":
			rule.Anyone = true
			item.Warn("anyone can give justin work here, at your cost; list people's IDs instead")
		case isSenderID(service, id):
			rule.Users = append(rule.Users, id)
		default:
			item.Warn("%q is not an ID and admits nobody, as names can be changed; use the person's ID", id)
		}
	}
	return rule
}

func role(v value) chat.RoleID { return chat.RoleID(strings.TrimPrefix(v.Text(), "role:")) }

// PlacesKey is the key under which an account lists where it listens.
func PlacesKey(service chat.Service) string {
	return cmp.Or(map[chat.Service]string{Discord: "guilds", Slack: "channels", MSTeams: "teams"}[service], "groups")
}

// readRules reads who an account hears, most specific place first.
func readRules(v value, service chat.Service) []chat.Rule {
	dm := v.Get("dm")
	direct := withPeople(chat.Rule{Direct: true}, service, v.Get("allowFrom").Or(dm.Get("allowFrom")), value{})
	policy := v.Get("dmPolicy").Or(dm.Get("policy")).Choice("allowlist", "pairing", "open", "disabled")
	direct.Off = !dm.Get("enabled").Flag(true) || policy == "disabled"

	// Opening DMs to anyone does not open the groups.
	group := withMention(withPeople(chat.Rule{Users: direct.Users}, service, v.Get("groupAllowFrom"), value{}), v)
	readPlaces := chatRules
	if service == Discord || service == MSTeams {
		readPlaces = spaceRules
	}
	listed := readPlaces(group, service, v.Get(PlacesKey(service)))
	switch policy := v.Get("groupPolicy").Choice("allowlist", "open", "disabled"); {
	case policy == "disabled":
		return []chat.Rule{direct}
	case policy == "open" || len(listed) == 0:
		listed = append(listed, group)
	}
	return append([]chat.Rule{direct}, listed...)
}

func withMention(rule chat.Rule, v value) chat.Rule {
	if required := v.Get("requireMention"); required.Flag(false) {
		rule.Mention = chat.MentionAlways
	} else if required.IsSet() {
		rule.Mention = chat.MentionNever
	}
	return rule
}

// narrowed applies the settings of a space, chat or topic to what it inherits.
func narrowed(rule chat.Rule, service chat.Service, v value) chat.Rule {
	v = v.As("room")
	if v.IsFlag() {
		rule.Off = rule.Off || !v.Flag(true)
		return rule
	}
	closed := v.Get("groupPolicy").Choice("allowlist", "open", "disabled") == "disabled"
	enabled, allowed := v.Get("enabled").Flag(true), v.Get("allow").Flag(true)
	rule.Off = rule.Off || closed || !enabled || !allowed
	return withMention(withPeople(rule, service, v.Get("users").Or(v.Get("allowFrom")), v.Get("roles")), v)
}

func spaceRules(rule chat.Rule, service chat.Service, section value) []chat.Rule {
	var named, others []chat.Rule
	for id, v := range section.Entries() {
		space := narrowed(rule, service, v)
		if id != "*" {
			space.Space, space.Misnamed = chat.SpaceID(id), !IsPlaceID(service, id)
		}
		if space.Misnamed && service == Discord {
			v.Warn("this matches no server, so its limits hold in every server that is not listed; use the server's ID")
		} else if space.Misnamed {
			v.Warn("this matches no team, so its limits hold in every team that is not listed; use the team's ID, which begins with 19:")
		}
		rules := chatRules(space, service, within(v, "channels"))
		// A space that lists its chats is closed elsewhere.
		space.Unlisted = !space.Off && len(rules) > 0
		space.Off = space.Off || space.Unlisted
		rules = append(rules, space)
		if id == "*" {
			others = rules
		} else {
			named = append(named, rules...)
		}
	}
	return append(named, others...)
}

func chatRules(rule chat.Rule, service chat.Service, section value) []chat.Rule {
	var others []chat.Rule
	for id, v := range section.Entries() {
		if id == "*" {
			// As in OpenClaw, named chats take on its mentions, and on Slack its people.
			rest := narrowed(rule, service, v)
			others, rule.Mention = []chat.Rule{rest}, rest.Mention
			if service == Slack {
				rule.Anyone, rule.Users = rest.Anyone, rest.Users
			}
		}
	}
	var rules []chat.Rule
	for id, v := range section.Entries() {
		if id == "*" {
			continue
		}
		room := rule
		room.Chat = strings.TrimPrefix(strings.TrimPrefix(id, "channel:"), "#")
		if room.Mention == chat.MentionIfUnbound {
			room.Mention = chat.MentionNever
		}
		room = narrowed(room, service, v)
		topics := within(v, "topics")
		rest := narrowed(room, service, topics.Peek("*"))
		for thread, v := range topics.Entries() {
			if topic := rest; thread != "*" {
				topic.Thread, topic.Off = chat.ThreadID(thread), room.Off || rest.Off && !within(v, "enabled").Flag(false)
				rules = append(rules, narrowed(topic, service, v))
			}
		}
		rules = append(rules, rest)
	}
	return append(rules, others...)
}

// within is Get for a place that may be written as just true or false.
func within(v value, key string) value {
	if v.IsFlag() {
		v = v.With(nil)
	}
	return v.Get(key)
}
