package api

import (
	"slices"
	"strings"
	"unicode"

	"justin/internal/chat"
)

// Discord's limits on tags.
const (
	TagsPerForum = 20
	tagsPerPost  = 5
)

// StatusSet has a bit for each of [chat.Statuses].
type StatusSet uint8

// SetOf returns the set of one status, or the empty set for an unknown one.
func SetOf(status chat.Status) StatusSet {
	if i := slices.Index(chat.Statuses, status); i >= 0 {
		return 1 << i
	}
	return 0
}

// List returns the statuses in their usual order.
func (set StatusSet) List() []chat.Status {
	var list []chat.Status
	for i, status := range chat.Statuses {
		if set&(1<<i) != 0 {
			list = append(list, status)
		}
	}
	return list
}

// Status returns what a tag stands for, whatever its case, emoji or separator,
// or "" for one of the owner's own.
func (t Tag) Status() chat.Status {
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
	if SetOf(chat.Status(word)) != 0 {
		return chat.Status(word)
	}
	return ""
}

// StatusesOf returns the statuses among the tags of a post in this forum.
func (c Channel) StatusesOf(applied []ID) (set StatusSet) {
	for _, t := range c.Tags {
		if slices.Contains(applied, t.ID) {
			set |= SetOf(t.Status())
		}
	}
	return set
}

// MissingTags returns the status tags that the forum lacks.
func (c Channel) MissingTags() []Tag {
	var missing []Tag
	for _, status := range chat.Statuses {
		if !slices.ContainsFunc(c.Tags, func(t Tag) bool { return t.Status() == status }) {
			missing = append(missing, Tag{Name: string(status)})
		}
	}
	return missing
}

// Retag returns a post's tags with exactly one status. Tags that the forum no
// longer has are left out, since Discord would refuse them.
func (c Channel) Retag(applied []ID, status chat.Status) ([]ID, error) {
	var others []ID
	var wanted ID
	for _, t := range c.Tags {
		switch stands, on := t.Status(), slices.Contains(applied, t.ID); {
		case stands == status && (wanted == 0 || on):
			wanted = t.ID
		case stands == "" && on:
			others = append(others, t.ID)
		}
	}
	switch {
	case wanted == 0:
		return nil, Permanent("#%s has no tag %q; add it under Edit Channel, Tags", c.Name, status)
	case len(others) >= tagsPerPost:
		return nil, Permanent("a post in #%s has the %d tags that Discord allows; remove one to make room for %q", c.Name, tagsPerPost, status)
	}
	return append(others, wanted), nil
}
