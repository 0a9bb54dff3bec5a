package chat

import (
	"slices"
	"strings"
)

// Rule says who is heard in some places.
type Rule struct {
	Direct bool    // it is about DMs; otherwise about channels, forums and groups
	Space  SpaceID // empty for any
	Chat   string  // an ID or a name, of a chat or a thread; empty for any
	Thread ThreadID
	// Unlisted says that it stands in for an entry of their own, in a space that lists its chats.
	Unlisted bool
	// Misnamed says that its space is no ID, so it matches nowhere and may have been meant for any.
	Misnamed bool

	Off bool // nobody is heard here, not even the owner
	// NoTeam leaves the team's members unheard.
	NoTeam bool
	// Besides the owner and the team, these are heard.
	Anyone bool
	Users  []UserID
	Roles  []RoleID

	Mention Mention
}

// Mention says whether a message in a channel must mention the account.
type Mention int

// The choices.
const (
	MentionIfUnbound Mention = iota
	MentionAlways
	MentionNever
)

// Covers reports whether the rule is about a place.
func (r Rule) Covers(place Place, found Surroundings) bool {
	return r.Direct == (place.Kind == Direct) &&
		(r.Space == "" || r.Space == place.Space) &&
		(r.Chat == "" || found.Names(r.Chat, place) != Elsewhere) &&
		(r.Thread == "" || r.Thread == place.Thread)
}

// Lists reports whether a user is among the rule's people.
func (r Rule) Lists(user User) bool {
	return r.Anyone || slices.Contains(r.Users, user.ID) ||
		slices.ContainsFunc(r.Roles, func(role RoleID) bool { return slices.Contains(user.Roles, role) })
}

// MayMean reports whether a rule that does not cover a place could have been
// written for it: its chat has the same name, or is not to be found in its space.
func (r Rule) MayMean(place Place, found Surroundings) bool {
	if r.Chat == "" || r.Unlisted || place.Kind == Direct || r.Space != "" && r.Space != place.Space {
		return false
	}
	at := found.Channels[r.Chat].Space
	elsewhere := r.Space != "" && at != "" && at != r.Space
	return elsewhere || slices.Contains(found.Unknown, r.Chat) || r.Thread == "" && strings.EqualFold(r.Chat, place.Name)
}

// Within returns the rule for those whom another one hears too. The owner stays
// heard where the other is off, so that a slip does not shut them out everywhere.
func (r Rule) Within(other Rule) Rule {
	switch {
	case other.Off:
		r.NoTeam, r.Anyone, r.Users, r.Roles = true, false, nil, nil
	case other.Anyone:
	case r.Anyone:
		r.Anyone, r.Users, r.Roles = false, other.Users, other.Roles
	default:
		r.Users, r.Roles = common(r.Users, other.Users), common(r.Roles, other.Roles)
	}
	return r
}

func common[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}
