// Package config reads and edits a home's justin.yaml and .env.
//
// [Load] returns settings that need no further interpretation: defaults and
// inheritance are applied, variables expanded, paths absolute and references
// checked. It changes neither the files nor the process's environment. An edit
// changes only the text that it must, and replaces the file only with one that
// loads. No error or warning holds a secret.
package config

import (
	"log/slog"
	"maps"
	"time"

	"justin/internal/chat"
	"justin/internal/feature/grants"
	"justin/internal/model"
	"justin/mindsets"
)

// The files in a home.
const (
	File    = "justin.yaml"
	EnvFile = ".env"
)

// Config is everything that an owner has set.
type Config struct {
	Home string

	Mindsets []Mindset // never empty, and exactly one is the default
	Bindings []Binding // the top-level ones, in the file's order
	Accounts []Account // those that are enabled and have credentials

	Providers []Provider
	Aliases   map[string]model.Ref

	MaxConcurrent int
	TurnTimeout   time.Duration
	Zone          *time.Location
	Budget        Budget // for everything together
	MemberBudget  Budget // for each member of a team
	Limits        Limits
	LockDone      bool

	Pace          Pace
	PaceByService map[chat.Service]Pace // only the services that have their own

	MCP    []Server // the enabled ones
	GitHub GitHub
	Web    Web
	Skills Skills

	Jobs   []Job   // the enabled ones
	Digest *Digest // nil when off
	Team   Team

	Gateway Gateway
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

// Mindset is one entry of agents.list, merged over agents.defaults.
type Mindset struct {
	ID        string
	Name      string // empty unless the owner gave one
	Default   bool   // it answers what no binding matches
	Separate  bool   // it shares no personality or memory with the others
	Workspace string
	// Channels are its short bindings without "channel:": names or IDs.
	Channels []string

	Model     model.Ref // empty: chosen by the keys that are set
	Fallbacks []model.Ref

	Tools     mindsets.Policy
	Skills    []string   // nil: all of them
	Heartbeat *Heartbeat // nil when off
	Budget    Budget

	Exec   Exec
	Grants grants.Set
	MCP    []string // names of enabled servers
	Repos  []string // "owner/name" or "owner/*"
}

// ExecMode says where commands run. It is empty when the owner has not chosen.
type ExecMode string

// The modes.
const (
	Sandbox ExecMode = "sandbox"
	Ask     ExecMode = "ask"
	Host    ExecMode = "host"
)

// Exec is how a mindset runs commands.
type Exec struct {
	Mode    ExecMode
	Via     []string      // a command prefix
	Timeout time.Duration // zero when not set
	Allow   []string      // programs that need no approval in ask mode
	// The most that one command may take, or zero when not set.
	Memory, Disk, Processes int64
}

// Budget is a day's allowance. Tokens count for models without a known price.
type Budget struct {
	DailyUSD    float64
	DailyTokens int
}

// Limits bound what one message can lead to.
type Limits struct{ Tickets, Depth, Turns, Reminders, Steps int }

// Binding routes what matches every field that is set.
type Binding struct {
	Mindset string
	Service chat.Service
	Account chat.AccountID // empty: any
	Space   chat.SpaceID
	Roles   []chat.RoleID // one of them suffices
	// Chat is a channel's, group's or thread's ID or name; "*" is any of them.
	Chat   string
	Thread chat.ThreadID // a topic within Chat
	// User is the person whose DM it is; "*" is any DM.
	User chat.UserID
}

// Account is one login to one service.
type Account struct {
	chat.Account
	Default bool   // the service's default account
	APIURL  string // a proxy or self-hosted endpoint; for Signal, the daemon

	Token    string // Discord, Telegram, and Slack's bot token
	AppToken string // Slack
	Number   string // Signal
	Teams    Teams

	// Owners are commands.ownerAllowFrom on this service.
	Owners []chat.UserID
	// Rules say who is heard where. The first whose place matches decides, and
	// where none does, nobody is heard.
	Rules []chat.Rule
}

// Teams holds what only Microsoft Teams needs.
type Teams struct {
	AppID, AppPassword, TenantID string
	Port                         int
	Path                         string
	TopLevel                     bool // replyStyle is top-level, not thread
}

// QueueMode says what a message does while a turn is running.
type QueueMode string

// The modes.
const (
	Steer     QueueMode = "steer"
	Followup  QueueMode = "followup"
	Collect   QueueMode = "collect"
	Interrupt QueueMode = "interrupt"
)

// Pace is how quick messages become turns.
type Pace struct {
	Debounce time.Duration
	Queue    QueueMode
}

// Provider is an entry of models.providers. For a built-in provider, what is
// empty keeps its built-in value.
type Provider struct {
	Name    string
	BaseURL string
	APIKey  string
	API     string // "openai-completions", "anthropic-messages", "ollama" or empty
	Headers map[string]string
	Timeout time.Duration
	Models  []Model
}

// Model is what an owner says of a provider's model. Zero means unknown.
type Model struct {
	ID            string
	ContextWindow int
	MaxTokens     int
	TextOnly      bool
	Price         *Price
}

// Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Server is an MCP server: a command or a URL.
type Server struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL     string
	SSE     bool // it speaks the older HTTP transport
	Headers map[string]string
	OAuth   bool

	ConnectTimeout, CallTimeout time.Duration // zero when not set
	// Include, Exclude and Approve are patterns over the server's own tool names.
	Include, Exclude, Approve []string
}

// GitHub is the login that the github tool uses.
type GitHub struct{ Token, APIURL string }

// Web configures web_search and web_fetch.
type Web struct {
	Search       string // "brave", "searxng", or empty when there is none
	APIKey       string
	BaseURL      string
	AllowPrivate []string // hosts, addresses and CIDR ranges
}

// Skills adjusts which skills load.
type Skills struct {
	ExtraDirs []string
	Disabled  []string
}

// Destination is where something scheduled goes. With no Chat, User or Owner it
// is the mindset's usual place. The account is empty if any will do.
type Destination struct {
	Account chat.Account
	Chat    string // an ID or a name
	Thread  chat.ThreadID
	User    chat.UserID // their DM
	Owner   bool        // the owner's DM
}

// Clock is a time of day, in minutes after midnight.
type Clock int

// Heartbeat is a mindset's regular look at its HEARTBEAT.md.
type Heartbeat struct {
	Every  time.Duration
	Prompt string // empty: the built-in one
	// It beats from Start until End, which may be past midnight. All day is 0 to 1440.
	Start, End Clock
	Zone       *time.Location
	To         Destination
	Silent     bool // its answers are to be sent nowhere
}

// Action is what a job does.
type Action string

// The actions.
const (
	Post   Action = "post"   // send the text as it is
	Work   Action = "work"   // start a turn with the text
	Ticket Action = "ticket" // open a ticket with the text as its brief
)

// Job is a standing job. Exactly one of Cron, Every and At is set.
type Job struct {
	ID      string
	Cron    string // five fields, or a descriptor such as @daily
	Every   time.Duration
	At      time.Time
	Zone    *time.Location
	Mindset string
	Action  Action
	Title   string // of a ticket
	Text    string
	To      Destination
}

// Digest is the default mindset's daily summary of the board.
type Digest struct {
	At   Clock
	Zone *time.Location
	To   Destination
}

// Team holds team mode's settings. ID is empty when there is no team.
type Team struct {
	ID, Name             string
	DefaultRole          string // "member" or "admin"
	SharedMemoryMaxChars int
	RequireJoin          bool
}

// Gateway is where the board listens.
type Gateway struct {
	Host string
	Port int // zero: any that is free
}

// Logging configures the log.
type Logging struct {
	Level slog.Level
	JSON  bool
}
