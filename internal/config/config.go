// Package config reads and edits a home's justin.yaml and .env.
//
// [Load] returns the types that the rest of the program takes: defaults and
// inheritance are applied, variables expanded, paths absolute and references
// checked. It changes neither the files nor the process's environment. An edit
// changes only the text that it must, and replaces the file only with one that
// loads. No error or warning holds a secret.
package config

import (
	"log/slog"
	"maps"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/msteams"
	"justin/internal/config/env"
	"justin/internal/feature/calendar"
	"justin/internal/feature/github"
	"justin/internal/feature/grants"
	"justin/internal/feature/mail"
	"justin/internal/feature/mcp"
	"justin/internal/feature/runtimes"
	"justin/internal/feature/schedules"
	"justin/internal/feature/shell"
	"justin/internal/feature/team"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/internal/text/document"
	"justin/mindsets"
)

// The files in a home.
const (
	File    = "justin.yaml"
	EnvFile = env.File
)

// Problem is a fault or a warning.
type Problem = document.Problem

// Error lists all that is wrong with a configuration.
type Error = document.Error

// Config is everything that an owner has set.
type Config struct {
	Home string

	Mindsets []Mindset // never empty, and exactly one is the default
	Accounts []Account // those that are enabled and have credentials
	// ShortBindings are the mindsets' own, and Bindings the top-level ones, in the file's order.
	ShortBindings, Bindings []mindsets.Binding

	// Assistant is what the file decides. The daemon adds the rest, such as the mindsets' workspaces and the models.
	Assistant assistant.Settings
	Zone      *time.Location

	Providers   map[string]providers.Provider
	Aliases     map[string]model.Ref
	MCP         map[string]mcp.Server // the enabled ones
	Jobs        []schedules.Job       // the enabled ones, with the heartbeats and the digest
	Team        team.Settings         // its ID is empty when there is no team
	GitHub      github.Options        // its Token and APIURL
	Triggers    triggers.Settings
	Mail        map[string]mail.Account // by their address in lower case
	TriggerURL  string                  // to which a trigger's name is added; empty if the port is not fixed
	Calendars   []calendar.Calendar
	Web         Web
	Skills      Skills
	Transcribes bool // voice notes go to a provider

	Board   BoardAddress
	Logging Logging

	// Warnings name what was understood but has no effect, or is unwise.
	Warnings []Problem
	// Secrets are the values that must not reach a log, a model, chat or git.
	Secrets []string

	source    string
	variables map[string]string
}

// Same reports whether two configurations were read from the same text and variables.
func (c *Config) Same(other *Config) bool {
	return c.source == other.source && maps.Equal(c.variables, other.variables)
}

// Getenv returns a variable from the environment or else .env, or "".
func (c *Config) Getenv(name string) string { return c.variables[name] }

// Mindset returns a mindset's entry. A team member's agent has none, and gets
// only the default mindset's model and budget.
func (c *Config) Mindset(id journal.MindsetID) (found Mindset) {
	for _, m := range c.Mindsets {
		switch {
		case m.ID == id:
			return m
		case m.Default:
			found.ID, found.Model, found.Fallbacks, found.Budget, found.WordsOnly = id, m.Model, m.Fallbacks, m.Budget, m.WordsOnly
		}
	}
	return found
}

// Mindset is one entry of agents.list, merged over agents.defaults.
type Mindset struct {
	mindsets.Mindset        // without its Workspace, which is yet to be opened
	Dir              string // of the workspace
	Default          bool   // it answers what no binding matches

	Model      model.Ref // empty: chosen by the keys that are set
	Fallbacks  []model.Ref
	Embeddings model.Ref        // empty: its own provider's
	WordsOnly  bool             // it uses no embeddings
	Runtime    runtimes.Runtime // if it has a name, it takes the model's place
	Budget     budget.Limit

	Exec     shell.Settings // its Mode, Via, Timeout and Quota
	Programs []string       // that need no approval in ask mode
	Grants   grants.Set
	MCP      []string // names of enabled servers
	Repos    []string // "owner/name" or "owner/*"
}

// Account is one login to one service.
type Account struct {
	chat.Account
	Default bool   // the service's default account
	APIURL  string // a proxy or self-hosted endpoint; for Signal, the daemon

	Token    string // Discord, Telegram, and Slack's bot token
	AppToken string // Slack
	Number   string // Signal
	Teams    msteams.Config

	// Owners are commands.ownerAllowFrom on this service.
	Owners []chat.UserID
	// Rules say who is heard where. The first whose place matches decides, and
	// where none does, nobody is heard.
	Rules []chat.Rule
}

// Web configures web_search and web_fetch.
type Web struct {
	Search       string // "brave", "searxng", "model" for the model's provider, or empty when it is off
	APIKey       string
	BaseURL      string
	AllowPrivate []string // hosts, addresses and CIDR ranges
}

// Skills adjusts which skills load.
type Skills struct {
	ExtraDirs []string
	Disabled  []string
}

// BoardAddress is where the board listens.
type BoardAddress struct {
	Host string
	Port int // zero: any that is free
}

// Logging configures the log.
type Logging struct {
	Level slog.Level
	JSON  bool
}
