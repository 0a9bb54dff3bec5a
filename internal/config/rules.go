package config

import (
	"slices"
	"strings"

	"justin/internal/chat"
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

// hearing replaces the rule's people, if either list is given.
func hearing(rule chat.Rule, service chat.Service, users, roles value) chat.Rule {
	if !users.set() && !roles.set() {
		return rule
	}
	rule.Anyone, rule.Users, rule.Roles = false, nil, each(roles, value.role)
	for _, item := range users.items() {
		switch id := SenderID(service, item.text()); {
		case id == "*":
			rule.Anyone = true
			item.warn("anyone can give justin work here, at your cost; list people's IDs instead")
		case isSenderID(service, id):
			rule.Users = append(rule.Users, id)
		default:
			item.warn("%q is not an ID and admits nobody, as names can be changed; use the person's ID", id)
		}
	}
	return rule
}

func (v value) role() chat.RoleID { return chat.RoleID(strings.TrimPrefix(v.text(), "role:")) }

// rules reads who an account hears, most specific place first.
func (v value) rules(service chat.Service) []chat.Rule {
	nobody := value{r: v.r}
	dm := v.get("dm")
	allowFrom := v.get("allowFrom").or(dm.get("allowFrom"))
	direct := hearing(chat.Rule{Direct: true}, service, allowFrom, nobody)
	policy := v.get("dmPolicy").or(dm.get("policy")).choice("allowlist", "pairing", "open", "disabled")
	direct.Off = !dm.get("enabled").flag(true) || policy == "disabled"

	// Opening DMs to anyone does not open the groups.
	group := mentioning(hearing(chat.Rule{Users: direct.Users}, service, v.get("groupAllowFrom"), nobody), v)
	var listed []chat.Rule
	switch service {
	case Discord:
		listed = spaceRules(group, service, v.get("guilds"))
	case MSTeams:
		listed = spaceRules(group, service, v.get("teams"))
	case Slack:
		listed = chatRules(group, service, v.get("channels"))
	default:
		listed = chatRules(group, service, v.get("groups"))
	}
	switch policy := v.get("groupPolicy").choice("allowlist", "open", "disabled"); {
	case policy == "disabled":
		return []chat.Rule{direct}
	case policy == "open" || len(listed) == 0:
		listed = append(listed, group)
	}
	return append([]chat.Rule{direct}, listed...)
}

func mentioning(rule chat.Rule, v value) chat.Rule {
	if required := v.get("requireMention"); required.flag(false) {
		rule.Mention = chat.MentionAlways
	} else if required.set() {
		rule.Mention = chat.MentionNever
	}
	return rule
}

// narrowed applies the settings of a space, chat or topic to what it inherits.
func narrowed(rule chat.Rule, service chat.Service, v value) chat.Rule {
	v.kind = "room"
	if v.node != nil && v.node.Tag == "!!bool" {
		rule.Off = rule.Off || !v.flag(true)
		return rule
	}
	enabled, allowed := v.get("enabled").flag(true), v.get("allow").flag(true)
	closed := v.get("groupPolicy").choice("allowlist", "open", "disabled") == "disabled"
	rule.Off = rule.Off || !enabled || !allowed || closed
	return mentioning(hearing(rule, service, v.get("users", "allowFrom"), v.get("roles")), v)
}

func spaceRules(rule chat.Rule, service chat.Service, section value) []chat.Rule {
	var named, others []chat.Rule
	for id, v := range section.entries() {
		space := narrowed(rule, service, v)
		if id != "*" {
			space.Space = chat.SpaceID(id)
		}
		switch {
		case id == "*":
		case service == Discord && !numeric(id):
			space.Misnamed = true
			v.warn("this matches no server, so its limits hold in every server that is not listed; use the server's ID")
		case service == MSTeams && !strings.HasPrefix(id, "19:"):
			space.Misnamed = true
			v.warn("this matches no team, so its limits hold in every team that is not listed; use the team's ID, which begins with 19:")
		}
		rules := chatRules(space, service, v.within("channels"))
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
	for id, v := range section.entries() {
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
	for id, v := range section.entries() {
		if id == "*" {
			continue
		}
		room := rule
		room.Chat = strings.TrimPrefix(strings.TrimPrefix(id, "channel:"), "#")
		if room.Mention == chat.MentionIfUnbound {
			room.Mention = chat.MentionNever
		}
		room = narrowed(room, service, v)
		for thread, v := range v.within("topics").entries() {
			topic := narrowed(room, service, v)
			topic.Thread = chat.ThreadID(thread)
			rules = append(rules, topic)
		}
		rules = append(rules, room)
	}
	return append(rules, others...)
}

// within is get for a place that may be written as just true or false.
func (v value) within(key string) value {
	if v.node != nil && v.node.Tag == "!!bool" {
		v.node = nil
	}
	return v.get(key)
}
