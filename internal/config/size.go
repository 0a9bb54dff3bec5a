package config

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// size reads "512MB" or "1.5G" as bytes, or returns zero. The units are powers
// of 1024, as in Docker and systemd. A comma is refused: "1,5G" would be 15.
func (v value) size() int64 {
	text := v.text()
	if text == "" {
		return 0
	}
	n, err := humanize.ParseBytes(strings.TrimRight(strings.ToLower(text), "ib") + "ib")
	if err != nil || n < 1<<20 || n > 1<<60 || strings.Contains(text, ",") {
		v.reject(`is not a size of at least 1MB, such as "512MB" or "4GB"`)
		return 0
	}
	return int64(n)
}
