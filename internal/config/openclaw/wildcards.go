package openclaw

import (
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/text/document"
)

// closeWildcards switches off each "*" entry that could take over a place which
// is listed by name. justin matches no guild or team by name, and a channel less
// loosely than OpenClaw does, so the place could lose its own limits.
func (im *importer) closeWildcards(a account) {
	if a.service == config.Slack {
		im.closeOtherChannels(a.service, a.places())
	}
	kind, hasSpaces := map[chat.Service]string{config.Discord: "guild", config.MSTeams: "team"}[a.service]
	if !hasSpaces {
		return
	}
	for key, space := range a.places().Entries() {
		if isName(a.service, key) {
			im.closeWildcard(a.places(), kind, key)
		}
		im.closeOtherChannels(a.service, space.Get("channels"))
	}
}

// closeOtherChannels leaves "*" on where it hears the same people as the named channels.
func (im *importer) closeOtherChannels(service chat.Service, channels *document.Node) {
	// On Slack a listed channel takes on the people of "*" anyway.
	othersDiffer := service != config.Slack && listsPeople(channels.Get("*"))
	for key, channel := range channels.Entries() {
		if isName(service, key) && (othersDiffer || listsPeople(channel) || closed(channel)) {
			im.closeWildcard(channels, "channel", key)
		}
	}
}

func (im *importer) closeWildcard(places *document.Node, kind, name string) {
	if places.Get("*") != nil {
		disable(places.Section("*"))
		im.skip("the "+kind+` "*"`, "it could also cover %q; write that %s's ID for its name, then remove enabled: false", name, kind)
	}
}

// isName reports whether a place is listed by something other than its ID.
func isName(service chat.Service, key string) bool {
	key = strings.TrimPrefix(key, "channel:")
	return key != "*" && !config.IsPlaceID(service, key)
}

func listsPeople(place *document.Node) bool {
	return place.Get("users") != nil || place.Get("allowFrom") != nil || place.Get("roles") != nil
}

func closed(place *document.Node) bool {
	return slices.Contains([]string{place.Text(), place.Text("enabled"), place.Text("allow")}, "false")
}
