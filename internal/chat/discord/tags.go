package discord

import (
	"slices"
	"strings"
	"unicode"

	"justin/internal/chat"
)

// Discord's limits on tags.
const (
	tagsPerForum = 20
	tagsPerPost  = 5
)

// statusSet has a bit for each of [chat.Statuses].
type statusSet uint8

func only(status chat.Status) statusSet {
	if i := slices.Index(chat.Statuses, status); i >= 0 {
		return 1 << i
	}
	return 0
}

func (set statusSet) list() []chat.Status {
	var list []chat.Status
	for i, status := range chat.Statuses {
		if set&(1<<i) != 0 {
			list = append(list, status)
		}
	}
	return list
}

// status returns what a tag stands for, whatever its case, emoji or separator,
// or "" for one of the owner's own.
func (t tag) status() chat.Status {
	keycap := strings.ContainsRune(t.Name, '\u20e3') // an emoji that is written with a digit
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) && r != 'ℹ' || unicode.IsDigit(r) && !keycap {
			return unicode.ToLower(r)
		}
		return -1
	}, t.Name)
	switch word {
	case "inprogress":
		return chat.InProgress
	case "canceled":
		return chat.Cancelled
	}
	if only(chat.Status(word)) != 0 {
		return chat.Status(word)
	}
	return ""
}

// statusesOf returns the statuses among the tags of a post in this forum.
func (c channel) statusesOf(applied []id) (set statusSet) {
	for _, t := range c.Tags {
		if slices.Contains(applied, t.ID) {
			set |= only(t.status())
		}
	}
	return set
}

// missingTags returns the status tags that the forum lacks.
func (c channel) missingTags() []tag {
	var missing []tag
	for _, status := range chat.Statuses {
		if !slices.ContainsFunc(c.Tags, func(t tag) bool { return t.status() == status }) {
			missing = append(missing, tag{Name: string(status)})
		}
	}
	return missing
}

// retag returns a post's tags with exactly one status. Tags that the forum no
// longer has are left out, since Discord would refuse them.
func (c channel) retag(applied []id, status chat.Status) ([]id, error) {
	var others []id
	var wanted id
	for _, t := range c.Tags {
		switch stands, on := t.status(), slices.Contains(applied, t.ID); {
		case stands == status && (wanted == 0 || on):
			wanted = t.ID
		case stands == "" && on:
			others = append(others, t.ID)
		}
	}
	switch {
	case wanted == 0:
		return nil, permanent("#%s has no tag %q; add it under Edit Channel, Tags", c.Name, status)
	case len(others) >= tagsPerPost:
		return nil, permanent("a post in #%s has the %d tags that Discord allows; remove one to make room for %q", c.Name, tagsPerPost, status)
	}
	return append(others, wanted), nil
}
