package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config/env"
	"justin/internal/config/openclaw/source"
	"justin/internal/paths"
	"justin/internal/text/document"
)

// importer turns OpenClaw's configuration into justin's, in place. The two
// share their key names, so it rewrites only what differs in meaning, and then
// lets the loader say what else has to go.
type importer struct {
	*Plan
	root    *document.Node
	environ []string
	err     error // the first failure to read the source

	agents     []agent
	existing   map[string]string // the home's .env
	secretRefs *document.Node    // secrets.providers and secrets.defaults
	planned    map[string]bool   // files, by their path in the home
	databases  source.Databases
	mcporters  []string // the MCP servers that came from mcporter
	plans      []string // see subscribed
}

// NewPlan works out the import of source, which is OpenClaw's folder, its
// configuration file, or "" for the usual place. environ is as from [os.Environ].
func NewPlan(source, home string, environ []string) (*Plan, error) {
	im := &importer{
		Plan:    &Plan{Home: resolve(home), variables: map[string]string{}},
		environ: environ,
		planned: map[string]bool{},
	}
	defer im.databases.Close()
	if err := im.read(source); err != nil {
		return nil, err
	}
	for _, step := range []func(){
		im.dropServices, im.noteChanges, im.carryVariables,
		im.findAgents, im.carryTeam, im.carrySandboxes, im.carryAgents, im.carrySkills, im.carryJobs, im.carryHooks, im.carryModels,
		im.carryRoutes, im.carryHeartbeats, im.carryChannels, im.carryBindings, im.carryServers, im.carryPlugins, im.noteSkills, im.carryImplied,
		im.dropInert, im.moveSecrets, im.moveCopies, im.dropFaults, im.avoidCharges, im.closeServers, im.narrowOwners, im.noteIdleJobs, im.finish,
	} {
		step()
		if im.err != nil {
			return nil, im.err
		}
	}
	return im.Plan, nil
}

func (im *importer) read(from string) (err error) {
	file := im.findConfiguration(from)
	if file == "" {
		return fmt.Errorf("there is no openclaw.json in %s; name the folder that holds it", cmp.Or(from, "~/.openclaw"))
	}
	if paths.Holds(im.Source, im.Home) {
		return fmt.Errorf("justin's home %s is inside OpenClaw's, which an import never writes to; choose another", im.Home)
	}
	roots := []string{resolve(filepath.Dir(file))}
	for _, root := range filepath.SplitList(im.getenv("OPENCLAW_INCLUDE_ROOTS")) {
		roots = append(roots, resolve(root))
	}
	if im.root, err = source.ReadConfiguration(file, roots); err != nil {
		return err
	}
	if !im.root.IsMapping() {
		return fmt.Errorf("%s does not hold a JSON object", file)
	}
	im.existing, err = env.Read(im.Home)
	return err
}

// findConfiguration also sets the source's folder.
func (im *importer) findConfiguration(source string) string {
	dirs, files := []string{source}, []string{"openclaw.json", "clawdbot.json", "moltbot.json"}
	var named string
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		dirs, named = []string{filepath.Dir(source)}, source
	} else if source == "" {
		user := cmp.Or(im.getenv("OPENCLAW_HOME"), im.getenv("HOME"))
		dirs = []string{filepath.Join(user, ".openclaw"), filepath.Join(user, ".clawdbot"), filepath.Join(user, ".moltbot")}
		if dir := im.getenv("OPENCLAW_STATE_DIR"); dir != "" {
			dirs = []string{dir}
		}
		named = im.getenv("OPENCLAW_CONFIG_PATH")
	}
	for _, dir := range dirs {
		im.Source = resolve(dir)
		for _, name := range files {
			if file := cmp.Or(named, filepath.Join(im.Source, name)); exists(file) {
				return file
			}
		}
	}
	return ""
}

// resolve makes a path absolute and follows the links in the part that exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	return paths.Real(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// locate finds what a path in the configuration means here, or returns "". The
// source may be a copy or a container's volume, so its own contents come first.
func (im *importer) locate(path string) string {
	parts := im.split(path)
	if i := slices.IndexFunc(parts, func(part string) bool {
		return strings.HasPrefix(part, ".openclaw") || part == ".clawdbot" || part == ".moltbot"
	}); i >= 0 {
		if found := existing(im.Source, parts[i+1:]); found != "" {
			return found
		}
	}
	switch {
	case path == "":
		return ""
	case parts[0] == "":
		return existing("/", parts)
	case parts[0] == "~":
		return existing(im.getenv("HOME"), parts[1:])
	}
	return existing(im.Source, parts)
}

// guess finds a container's path by its longest ending that the source has.
func (im *importer) guess(path string) (found string) {
	parts := im.split(strings.TrimRight(path, "/"))
	for i := range parts {
		found = cmp.Or(found, existing(im.Source, parts[i:]))
	}
	return found
}

func (im *importer) split(path string) []string {
	return strings.Split(strings.ReplaceAll(env.Expand(path, im.variable), `\`, "/"), "/")
}

func existing(dir string, parts []string) string {
	if path := filepath.Join(dir, filepath.Join(parts...)); exists(path) {
		return resolve(path)
	}
	return ""
}

// optional reads a JSON5 file that need not exist.
func (im *importer) optional(path ...string) *document.Node {
	n, err := document.ReadJSON5(filepath.Join(path...))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		im.skip(filepath.Join(path...), "%v", err)
	}
	return n
}

// query returns rows from a database of the source. A failure is the import's.
func (im *importer) query(file, query string) [][]string {
	rows, err := im.databases.Query(file, query)
	if err != nil {
		im.fail(fmt.Errorf("reading %s: %w; stop OpenClaw and import again", file, err))
	}
	return rows
}

// state queries OpenClaw's shared database.
func (im *importer) state(query string) [][]string {
	return im.query(filepath.Join(im.Source, "state", "openclaw.sqlite"), query)
}

// stored parses a JSON document from a database.
func (im *importer) stored(text string) *document.Node {
	n, err := document.ParseJSON5(text)
	if err != nil {
		im.skip("a record in OpenClaw's database", "it is not valid JSON")
	}
	return n
}

func (im *importer) getenv(name string) string {
	for _, pair := range im.environ {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (im *importer) fail(err error) { im.err = cmp.Or(im.err, err) }

func (im *importer) skip(what, why string, args ...any) { note(&im.Skipped, what, why, args...) }

func (im *importer) differs(what, how string, args ...any) { note(&im.Changed, what, how, args...) }

func note(notes *[]Note, what, why string, args ...any) {
	if n := (Note{what, fmt.Sprintf(why, args...)}); !slices.Contains(*notes, n) {
		*notes = append(*notes, n)
	}
}

// label is a place's path with each list's entries named, as an index tells a reader little.
func label(s *document.Place) string {
	switch {
	case s.Parent == nil:
		return ""
	case !s.Parent.IsList():
		return strings.TrimPrefix(label(s.Parent)+"."+s.Key, ".")
	}
	name := strings.Fields(cmp.Or(s.Text("id"), s.Text("agentId")) + " " + s.Text("match", "channel") + " " + s.Text("match", "peer", "id"))
	return label(s.Parent) + strings.TrimSuffix(fmt.Sprint(name), "[]")
}

func off(section *document.Node) bool { return section.Text("enabled") == "false" }

func disable(section *document.Node) *document.Node {
	return section.Set("enabled", document.Literal("false"))
}

// slug makes an ID as OpenClaw does.
func slug(name string) string {
	id := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}), "-")
	return strings.Trim(id[:min(len(id), 64)], "-")
}

// unique returns name, with a number if that is taken.
func unique(name, separator string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprint(name, separator, n)
	}
	return candidate
}

func distinct[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
