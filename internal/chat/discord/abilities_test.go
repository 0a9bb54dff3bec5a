package discord

import "justin/internal/chat"

// The adapter has every optional ability.
var _ interface {
	chat.Adapter
	chat.Arranger
	chat.Poster
	chat.Checker
	chat.Downloader
	chat.Editor
	chat.Finder
	chat.Historian
	chat.Linker
	chat.Messenger
	chat.Typist
} = (*Adapter)(nil)
