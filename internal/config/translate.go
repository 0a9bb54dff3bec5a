package config

import (
	"cmp"
	_ "embed"
	"net"
	"slices"
	"strconv"
	"strings"

	"justin/internal/chat"
	"justin/internal/feature/shell"
	"justin/internal/model/providers"
)

// This file holds what justin knows of OpenClaw's names. Where a key has two, its
// reader asks for both, so that a problem names the key as it was written.

//go:embed openclaw.txt
var openClawTable string

func synonyms() map[string]string {
	// The servers behind OpenClaw's other protocols all offer OpenAI's as well.
	const openAI = string(providers.OpenAI)
	return map[string]string{
		"api=openai": openAI, "api=" + googleAPI: openAI, "api=google-vertex": openAI,
		"queue mode=queue": "steer", "queue mode=steer-backlog": "steer", "queue mode=steer+backlog": "steer",
		"level=trace": "debug", "level=fatal": "error", "level=silent": "error",
		"effort=minimal": "low", "effort=adaptive": "medium", "effort=xhigh": "high", "effort=ultra": "max",
		"kind=dm": "direct",
	}
}

// googleAPI is a protocol whose servers offer OpenAI's at a path of its own.
const googleAPI = "google-generative-ai"

// openClawNames returns what openclaw.txt lists for the kinds that match a pattern.
func openClawNames(kind string) (all []string) {
	for line := range strings.Lines(openClawTable) {
		if kinds, names, _ := strings.Cut(line, ": "); len(matching([]string{strings.ToLower(kind)}, strings.Split(kinds, ", "))) > 0 {
			all = append(all, strings.Fields(names)...)
		}
	}
	return all
}

// openClawHas reports whether OpenClaw knows a name in a kind of section.
func openClawHas(kind, name string) bool {
	return name != "" && slices.Contains(openClawNames(kind), name)
}

// serviceURL reads an account's apiUrl. Unlike other keys, an empty one gives way to OpenClaw's.
func serviceURL(v value, service chat.Service) string {
	switch url := v.Get("apiUrl").URL(); service {
	case Telegram:
		return cmp.Or(url, v.Get("apiRoot").URL())
	case Signal:
		daemon := v.Get("transport").Or(v)
		address := net.JoinHostPort(cmp.Or(daemon.Get("httpHost").Text(), "127.0.0.1"), strconv.Itoa(daemon.Get("httpPort").Port(8080)))
		return cmp.Or(url, v.Get("httpUrl").URL(), v.Get("transport").Get("url").URL(), "http://"+address)
	default:
		return url
	}
}

// teamSection returns the team's settings, over those of the team-mode plugin.
func teamSection(root value) value {
	team := root.Get("team")
	for name, plugin := range root.Get("plugins").Get("entries").Entries() {
		if plugin = plugin.As("plugin"); name != "team-mode" {
			plugin.Ignore("justin has no plugins; it is ignored")
		} else if !plugin.Off() {
			team = team.Or(plugin.Get("config").As("team"))
		}
	}
	return team
}

// impliedMode returns what sandbox.mode and tools.exec say, for want of an exec.mode.
func impliedMode(own shell.Mode, mode, policy value) shell.Mode {
	confined := mode.Choice("off", "non-main", "all")
	ask := policy.Get("ask").Choice("off", "on-miss", "always")
	switch security := execSecurity(policy); {
	case own != "":
	case ask == "always" || security == "allowlist" || security == "ask" || security == "auto":
		return shell.Ask
	case confined == "off":
		mode.Warn("commands run unconfined and can read every secret; remove this to sandbox them, or confirm it with exec.mode: host")
		return shell.Host
	case confined != "":
		return shell.Sandbox
	}
	return own
}

func execSecurity(policy value) string {
	return either(policy, "mode", "security").Choice("deny", "allowlist", "ask", "auto", "full")
}

// either reads a key that has two names, where the nearest layer wins whichever name it uses.
func either(policy value, key, older string) (found value) {
	for _, layer := range policy.Layers() {
		found = layer.Get(key).Or(layer.Get(older)).Or(found)
	}
	return found
}
