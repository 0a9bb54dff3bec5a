package schema

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"gopkg.in/yaml.v3"

	"justin/internal/config/env"
	"justin/internal/text/spelling"
)

// Text returns a value as it was typed, so that long IDs stay exact, with its
// variables expanded.
func (v Value) Text() string {
	if v = v.top(); v.node == nil {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode {
		v.Fail("expected a single value; put it in quotes if it holds a colon, brackets or braces")
		return ""
	}
	return v.expand(v.node.Value)
}

// Raw returns text with its variables as they were typed.
func (v Value) Raw() string { return v.top().node.Text() }

// Need returns text that must be there.
func (v Value) Need(hint string) string {
	text := v.Text()
	if text == "" {
		v.Fail("missing; %s", hint)
	}
	return text
}

// Reject reports a wrong value, quoting it without expanding its variables.
func (v Value) Reject(format string, args ...any) {
	v.Fail("%.60q %s", v.Raw(), fmt.Sprintf(format, args...))
}

// Each reads every member of a list. It returns nil only for an absent one.
func Each[T any](v Value, read func(Value) T) []T {
	if !v.IsSet() {
		return nil
	}
	all := []T{}
	for _, item := range v.Items() {
		if item.node == nil {
			item.Fail("empty; remove it, or put it in quotes if it begins with # or is ~")
			continue
		}
		all = append(all, read(item))
	}
	return all
}

// Texts reads a list of text.
func (v Value) Texts() []string { return Each(v, Value.Text) }

// Choice returns one of the choices in whatever case it was typed, or "".
func (v Value) Choice(choices ...string) string {
	text := v.Text()
	if text == "" {
		return ""
	}
	text = cmp.Or(v.r.Synonyms[v.kind+"="+strings.ToLower(text)], text)
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
		return choices[i]
	}
	v.Reject("is not known; %s", Suggest(text, choices))
	return ""
}

// Flag reads true or false.
func (v Value) Flag(otherwise bool) bool {
	switch strings.ToLower(v.Text()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	case "":
	default:
		v.Reject("is neither true nor false")
	}
	return otherwise
}

// Number reads a number.
func (v Value) Number(otherwise, least float64) float64 {
	text := v.Text()
	if text == "" {
		return otherwise
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= least && n < 1e15) {
		v.Reject("is not a number of at least %v; write only digits and a decimal point", least)
		return otherwise
	}
	return n
}

// Integer reads a whole number.
func (v Value) Integer(otherwise, least int) int {
	n := v.Number(float64(otherwise), float64(least))
	if n != math.Trunc(n) {
		v.Reject("is not a whole number")
	}
	return int(n)
}

// Port reads a port, or 0.
func (v Value) Port(otherwise int) int {
	port := v.Integer(otherwise, 0)
	if port > math.MaxUint16 {
		v.Reject("is not a port; the highest is 65535")
	}
	return port
}

// Duration reads "90s", "1h30m" or "2d". A bare number counts in unit.
func (v Value) Duration(otherwise, unit time.Duration) time.Duration {
	text := strings.ReplaceAll(v.Text(), " ", "")
	if text == "" {
		return otherwise
	}
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days, 24*time.Hour
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
		return time.Duration(n * float64(unit))
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		v.Reject(`is not a length of time, such as "90s", "30m", "2h" or "1d"`)
		return otherwise
	}
	return d
}

// URL reads a web address, and hides any secret in it.
func (v Value) URL() string {
	text := v.Text()
	if text == "" {
		return ""
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		v.Fail("not a URL; it must begin with https:// or http://")
		return ""
	}
	password, _ := u.User.Password()
	v.r.Hide(password)
	for name, values := range u.Query() {
		if env.LooksSecret(name) {
			v.r.Hide(values...)
		}
	}
	return text
}

// Path returns a path, taking a relative one from the file's folder.
func (v Value) Path() string {
	p := v.Tilde()
	if p == "" {
		return ""
	}
	if !filepath.IsAbs(p) {
		return filepath.Join(filepath.Dir(v.r.File), p)
	}
	return filepath.Clean(p)
}

// Tilde returns text with a leading ~ as the user's home folder.
func (v Value) Tilde() string {
	text := v.Text()
	if text != "~" && !strings.HasPrefix(text, "~/") {
		return text
	}
	if v.r.Variables["HOME"] == "" {
		v.Reject("needs the variable HOME; set it, or write the whole path")
	}
	return v.r.Variables["HOME"] + text[1:]
}

// Pattern reads a pattern for [path.Match].
func (v Value) Pattern() string {
	text := v.Text()
	if _, err := path.Match(text, ""); err != nil {
		v.Reject("is not a pattern; use * for any text")
	}
	return text
}

// Size reads "512MB" or "1.5G" as bytes, or returns zero. The units are powers
// of 1024, as in Docker and systemd. A comma is refused: "1,5G" would be 15.
func (v Value) Size() int64 {
	text := v.Text()
	if text == "" {
		return 0
	}
	n, err := humanize.ParseBytes(strings.TrimRight(strings.ToLower(text), "ib") + "ib")
	if err != nil || n < 1<<20 || n > 1<<60 || strings.Contains(text, ",") {
		v.Reject(`is not a size of at least 1MB, such as "512MB" or "4GB"`)
		return 0
	}
	return int64(n)
}

// Words reads a command, as a list or as one line without quoting.
func (v Value) Words() []string {
	if !v.IsScalar() {
		return Each(v, Value.Tilde)
	}
	line := v.Tilde()
	if strings.ContainsAny(line, `"'\`) {
		v.Fail(`write a command that needs quoting as a list: ["ssh", "my host"]`)
	}
	return strings.Fields(line)
}

// Suggest names the choice that was probably meant, and the others.
func Suggest(got string, choices []string) string {
	if len(choices) == 0 {
		return "none is configured"
	}
	all := "the choices are " + strings.Join(choices[:min(len(choices), 40)], ", ")
	if near := spelling.Nearest(got, choices); near != "" {
		return fmt.Sprintf("did you mean %q? (%s)", near, all)
	}
	return all
}
