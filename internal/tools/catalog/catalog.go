// Package catalog declares justin's own tools, each with the capability that it
// needs, and says which capabilities each profile has.
package catalog

import "slices"

// Capability is a kind of thing that tools let a mindset do.
type Capability string

// Profile is a set of capabilities.
type Profile int

// The profiles, widest first.
const (
	Full Profile = iota
	Orchestrator
	Messaging
	Minimal
)

// MCP is the capability of every MCP server's tools.
const MCP Capability = "mcp"

// adds lists what each profile has beyond the narrower ones.
var adds = [][]Capability{
	Full:         {"write", "exec", "browser"},
	Orchestrator: {"read", "web", "github"},
	Messaging:    {"delegate", "memory", "schedule", "attach", "propose", "mail", "calendar", MCP},
	Minimal:      {"tickets", "access", "team"},
}

// Has reports whether the profile has a capability. None has one that is not listed.
func (p Profile) Has(c Capability) bool {
	return slices.ContainsFunc(adds[p:], func(added []Capability) bool { return slices.Contains(added, c) })
}

// Tool is a tool as a policy sees it.
type Tool struct {
	Name       string
	Capability Capability
}

// All is justin's own tools: those that justin.yaml can name.
var All []Tool

func declare(name string, needs Capability) Tool {
	All = append(All, Tool{name, needs})
	return Tool{name, needs}
}

// The tools.
var (
	TicketCreate  = declare("ticket_create", "delegate")
	TicketUpdate  = declare("ticket_update", "tickets")
	TicketRead    = declare("ticket_read", "tickets")
	Remind        = declare("remind", "schedule")
	Reminders     = declare("reminders", "schedule")
	Remember      = declare("remember", "memory")
	Read          = declare("read", "read")
	Write         = declare("write", "write")
	Edit          = declare("edit", "write")
	Exec          = declare("exec", "exec")
	Checkout      = declare("checkout", "exec")
	Search        = declare("search", "memory")
	WebSearch     = declare("web_search", "web")
	WebFetch      = declare("web_fetch", "web")
	Browser       = declare("browser", "browser")
	Attach        = declare("attach", "attach")
	GitHub        = declare("github", "github")
	Mail          = declare("mail", "mail")
	Calendar      = declare("calendar", "calendar")
	Propose       = declare("propose", "propose")
	RequestAccess = declare("request_access", "access")
	TeamStatus    = declare("team_status", "team")
	TeamRemember  = declare("team_remember", "team")
	TeamInvite    = declare("team_invite", "team")
	TeamMember    = declare("team_member", "team")
)
