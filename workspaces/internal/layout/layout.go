// Package layout says, from names alone, what each file in a home is and whether it is versioned.
package layout

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"justin/internal/lazy"
)

// The files that have a meaning to justin.
const (
	ConfigFile   = "justin.yaml"
	IdentityFile = "IDENTITY.md"
	MemoryFile   = "MEMORY.md"
	SharedSoul   = "workspaces/SOUL.md"
	SharedUser   = "workspaces/USER.md"
)

const (
	agentsFolder = ".agents" // other tools install skills below it
	maxDepth     = 8         // how many folders down a versioned file can be
)

// PromptFiles are a workspace's prompt files, with the most changeable last.
var PromptFiles = []string{"SOUL.md", IdentityFile, "AGENTS.md", "USER.md", "TOOLS.md", MemoryFile}

// Reason says why a file or folder is not in the backup as it is on disk.
type Reason string

// The reasons that follow from a name.
const (
	Hidden      Reason = "hidden"
	Generated   Reason = "dependencies, build output and logs"
	Attachments Reason = "attachments"
	Credentials Reason = "named like credentials"
	TooMany     Reason = "too many files, or too deep"
	Stray       Reason = "in no workspace"
	Private     Reason = "members' private files"
	State       Reason = "transcripts, closed tickets and usage"
)

// Rule is how a path is versioned.
type Rule struct {
	Omit Reason // empty for a file that is versioned, or a folder that is looked into
	// Working is set for all but memory and skills. Only small text files
	// count there, and only so many, as they may be somebody's whole project.
	Working bool
}

// Layout gives the rule for each path below a folder.
type Layout func(name string, folder bool) Rule

// Keeps reports whether a regular file of this name is versioned.
func (l Layout) Keeps(name string) bool { return l(name, false).Omit == "" }

// Workspace is the layout of a mindset's folder.
func Workspace(name string, folder bool) Rule {
	top, _, nested := strings.Cut(name, "/")
	notes := top == "memory" || top == "notes"
	switch {
	case IsClutter(name) || isDeep(name):
	case AmongSkills(name), notes && folder, IsMarkdown(name) && (!nested || notes):
		return Rule{}
	}
	return Rule{exclusion(name, folder), true}
}

// Shared is the layout of the home, apart from the workspaces in it. USER-DATE.md holds entries that have left USER.md.
func Shared(name string, folder bool) Rule {
	parts := strings.Split(name, "/")
	switch team := parts[0] == "team"; {
	case IsPrivate(name):
		return Rule{Omit: Private}
	case name == "state":
		return Rule{Omit: State}
	case IsClutter(name) || isDeep(name):
	case parts[0] == "skills",
		folder && (name == "workspaces" || team && (len(parts) <= 2 || parts[2] == "templates")),
		!folder && (name == ConfigFile || name == SharedSoul || name == SharedUser || (team || len(parts) == 2 && strings.HasPrefix(name, "workspaces/USER-")) && IsMarkdown(name)):
		return Rule{}
	}
	return Rule{Omit: cmp.Or(exclusion(name, folder), Stray)}
}

// exclusion says why a name is not that of a working file worth keeping, if it is not.
func exclusion(name string, folder bool) Reason {
	dir, base := path.Split(name)
	if folder {
		dir = name + "/"
	}
	switch {
	case strings.HasPrefix(base, "."):
		return Hidden
	case isDeep(name):
		return TooMany
	case IsClutter(name) || path.Ext(name) == ".log" || slices.ContainsFunc(strings.Split(dir, "/"), isBuildFolder):
		return Generated
	case strings.HasPrefix(dir, "files/"):
		return Attachments
	case credentialName().MatchString(base):
		return Credentials
	}
	return ""
}

func isBuildFolder(name string) bool {
	return slices.Contains([]string{"dist", "build", "out", "target", "vendor", "coverage", "_site", "_build", "__pycache__", "site-packages"}, name)
}

// credentialName matches files whose secrets the redactor cannot know.
var credentialName = lazy.Regexp(`(?i)\.(env|pem|key|tfstate|tfvars|ovpn)(\.\w+)?$|^(id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|wg\d+\.conf)$|` +
	`(^|[._-])(secrets?|credentials?|passwords?|token|api[_-]?keys?|cookies)(\.(json|ya?ml|txt|toml|ini|conf|csv))?$`)

func isDeep(name string) bool { return strings.Count(name, "/") > maxDepth }

// IsMarkdown goes by the extension.
func IsMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// AmongSkills matches a folder of skills, the way to it and all that is in it.
func AmongSkills(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, agentsFolder+"/"), "/")
	return top == "skills" || name == agentsFolder
}

// IsSkillFile matches a skill's SKILL.md.
func IsSkillFile(name string) bool {
	return AmongSkills(name) && strings.EqualFold(path.Base(name), "SKILL.md")
}

// IsClutter matches hidden files, .env among them, and installed dependencies.
func IsClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") && part != agentsFolder || part == "node_modules" || strings.EqualFold(part, "git~1") { // .git on Windows, which forges refuse
			return true
		}
	}
	return path.Ext(name) == ".pyc"
}

// EntersPrompt reports whether a file is sent to a model unasked.
func EntersPrompt(name string) bool {
	return slices.Contains(PromptFiles, strings.TrimPrefix(name, "workspaces/")) ||
		name == "HEARTBEAT.md" || IsSkillFile(name) || path.Base(name) == "TEAM_MEMORY.md"
}

// IsPrivate matches the folder of a team's members, and all in it.
func IsPrivate(rel string) bool {
	parts := strings.Split(rel, "/")
	return len(parts) > 2 && parts[0] == "team" && parts[2] == "members"
}

// IsMemory matches MEMORY.md and the daily notes.
func IsMemory(name string) bool {
	return strings.EqualFold(name, MemoryFile) || strings.HasPrefix(name, "memory/") && IsMarkdown(name)
}

// IsList reports whether a file is entries that stand alone, in any order.
func IsList(name string) bool {
	base := path.Base(name)
	return strings.HasSuffix(base, MemoryFile) || base == "USER.md" || path.Base(path.Dir(name)) == "memory"
}
