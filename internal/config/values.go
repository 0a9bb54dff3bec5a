package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/paths"
)

const notAZone = `is not a time zone; use a name such as "Europe/Berlin" or "UTC"`

func (r *reader) zone(v value, otherwise *time.Location) *time.Location {
	switch name := v.Text(); name {
	case "", "user":
		return otherwise
	case "local":
		return r.local
	default:
		zone, err := time.LoadLocation(name)
		if err != nil {
			v.Reject(notAZone)
			return otherwise
		}
		return zone
	}
}

// reachable returns a path that is opened to a mindset.
func (r *reader) reachable(v value) string {
	p := v.Path()
	for _, private := range []string{File, EnvFile, "state", ".git"} {
		private = filepath.Join(r.Home, private)
		if p != "" && (paths.Holds(p, private) || paths.Holds(private, p)) {
			v.Reject("would expose %s; name a narrower folder", private)
		}
	}
	return p
}

// checkID checks a name that becomes part of paths and tool names.
func checkID(v value, id string) string {
	if len(id) > 64 || strings.HasPrefix(id, "-") || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		v.Fail("%.60q cannot be an ID; use up to 64 letters, digits, - and _", id)
	}
	return id
}

// union joins lists, keeping the first of any repeat.
func union[T comparable](lists ...[]T) []T {
	var all []T
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item] = true
			all = append(all, item)
		}
	}
	return all
}

// choose is Choice for a type of its own, with a default.
func choose[T ~string](v value, otherwise T, choices ...T) T {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return cmp.Or(T(v.Choice(names...)), otherwise)
}
