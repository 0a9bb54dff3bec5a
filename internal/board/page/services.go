package page

import (
	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/workers"
	"justin/scheduler"
)

// Services are what the pages read and change.
type Services struct {
	Journal   *journal.Journal
	Secrets   *secret.Redactor
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Accounts  *accounts.Manager
	Settings  func() *assistant.Settings
	Load      func(journal.ConversationID) workers.Load
}
