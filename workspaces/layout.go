package workspaces

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	configFile   = "justin.yaml"
	identityFile = "IDENTITY.md"
	memoryFile   = "MEMORY.md"
	sharedSoul   = "workspaces/SOUL.md"
	sharedUser   = "workspaces/USER.md"
	agentsFolder = ".agents" // other tools install skills below it

	// maxDepth is how many folders down a versioned file can be.
	maxDepth = 8
	// maxWorkingBytes bounds a working file that is versioned.
	maxWorkingBytes = 256 << 10
)

// promptNames are a workspace's prompt files, with the most changeable last.
var promptNames = []string{"SOUL.md", identityFile, "AGENTS.md", "USER.md", "TOOLS.md", memoryFile}

// A layout says what is versioned at a path within an area.
type layout func(name string) versioning

type versioning uint8

const (
	ignored  versioning = 0
	asFile   versioning = 1 // a regular file here is versioned
	asFolder versioning = 2 // a folder here is looked into
	// working is added for all but memory and skills. Only small text files
	// count there, and only so many, as they may be somebody's whole project.
	working versioning = 4
	// amongNotes is added where a folder, whatever its name, may hold memory.
	amongNotes versioning = 8
)

func workspaceLayout(name string) versioning {
	top, _, nested := strings.Cut(name, "/")
	switch notes := top == "memory" || top == "notes"; {
	case isClutter(name) || isDeep(name):
		return ignored
	case amongSkills(name) || isMarkdown(name) && (!nested || notes):
		return asFile | asFolder
	case exclusion(name) == "" && notes:
		return asFile | asFolder | working | amongNotes
	case exclusion(name) == "":
		return asFile | asFolder | working
	case notes:
		return asFolder | amongNotes
	}
	return ignored
}

// exclusion says why a name is not that of a working file worth keeping, if it is not.
func exclusion(name string) Reason {
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "."):
		return hidden
	case isDeep(name):
		return tooMany
	case isClutter(name) || generatedName().MatchString(name):
		return generated
	case name == "files" || strings.HasPrefix(name, "files/"):
		return attachments
	case credentialName().MatchString(base):
		return credentials
	}
	return ""
}

var (
	generatedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|/)(dist|build|out|target|vendor|coverage|_site|_build|__pycache__|site-packages)(/|$)|\.log$`)
	})
	// credentialName matches files whose secrets the redactor cannot know.
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\.(env|pem|key|tfstate|tfvars|ovpn)(\.\w+)?$|^(id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|wg\d+\.conf)$|` +
			`(^|[._-])(secrets?|credentials?|passwords?|token|api[_-]?keys?|cookies)(\.(json|ya?ml|txt|toml|ini|conf|csv))?$`)
	})
)

func isDeep(name string) bool { return strings.Count(name, "/") > maxDepth }

func sharedLayout(name string) versioning {
	parts := strings.Split(name, "/")
	switch {
	case isClutter(name) || isDeep(name) || isPrivate(name):
		return ignored
	case name == configFile || name == sharedSoul || name == sharedUser:
		return asFile
	case parts[0] == "skills":
		return asFile | asFolder
	case parts[0] == "team" && isMarkdown(name):
		return asFile
	case parts[0] == "team" && (len(parts) <= 2 || parts[2] == "templates"), name == "workspaces":
		return asFolder
	}
	return ignored
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// amongSkills matches a folder of skills, the way to it and all that is in it.
func amongSkills(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, agentsFolder+"/"), "/")
	return top == "skills" || name == agentsFolder
}

func isSkillFile(name string) bool {
	return amongSkills(name) && strings.EqualFold(path.Base(name), "SKILL.md")
}

// isClutter matches hidden files, .env among them, and installed dependencies.
func isClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") && part != agentsFolder || part == "node_modules" || strings.EqualFold(part, "git~1") { // .git on Windows, which forges refuse
			return true
		}
	}
	return path.Ext(name) == ".pyc"
}

// entersPrompt reports whether a file in an area is sent to a model unasked.
func entersPrompt(name string) bool {
	return slices.Contains(promptNames, strings.TrimPrefix(name, "workspaces/")) ||
		name == "HEARTBEAT.md" || isSkillFile(name) || path.Base(name) == "TEAM_MEMORY.md"
}

// literalSecret matches a credential that is written out instead of being
// given as ${NAME}, even one that the redactor has not been told about.
var literalSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(token|secret|password|passwd|key|authorization|cookie)["']?\s*[:=]\s*` +
		`(?:[|>]-?\s+)?["']?(?:(?:bearer|basic|bot) )?\w[\w+/.:~!@#%^&*-]{7,}` +
		`|://[^/\s:@$]+:[^/\s@$]+@`)
})
