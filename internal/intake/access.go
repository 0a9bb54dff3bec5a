package intake

import (
	"slices"

	"justin/internal/chat"
)

// Access says whom an account hears.
type Access struct {
	// Owners are the owner's own IDs, besides any that the service names.
	Owners []chat.UserID
	// Rules are tried in order. Where none matches, nobody is heard.
	Rules []chat.Rule
}

// Team is what team mode changes about who is heard. It is off if Hint is empty.
type Team struct {
	// Hint is told, once, to someone who writes a DM without having joined.
	Hint string
	// MembersOnly leaves even those on an allowlist unheard until they join.
	MembersOnly bool
}

func (t Team) on() bool { return t.Hint != "" }

// Rule returns the rule for a place. One that has no entry of its own is held to
// each entry that may have been meant for it, so a misspelt name lets nobody in.
func (a Access) Rule(place chat.Place, found chat.Surroundings) chat.Rule {
	i := slices.IndexFunc(a.Rules, func(r chat.Rule) bool { return r.Covers(place, found) })
	if i < 0 {
		return chat.Rule{Off: true}
	}
	rule := a.Rules[i]
	listed := rule.Chat != "" && !rule.Unlisted
	for _, passed := range a.Rules[:i] {
		if !listed && passed.MayMean(place, found) || passed.Misnamed && rule.Space == "" && !rule.Direct {
			rule = rule.Within(passed)
		}
	}
	return rule
}

// ruledIn lists the spaces in which a chat has an entry of its own.
func (a Access) ruledIn(ref string) (spaces []chat.SpaceID) {
	for _, r := range a.Rules {
		if r.Chat == ref && !r.Unlisted {
			spaces = append(spaces, r.Space)
		}
	}
	return spaces
}
