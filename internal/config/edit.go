package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"justin/internal/feature/grants"
)

// Editor changes a home's settings. Any number of editors, in any processes,
// may work on one home at once.
type Editor struct {
	Home    string
	Environ []string // as for [Load], by which each change is checked
	// Prepare, if set, is given a change that loads before it is written. An error calls it off.
	Prepare func(*Config) error
}

// Everyone stands for all mindsets in [Editor.Grant].
const Everyone = "all"

// AddMindset adds a mindset with short bindings such as "channel:legal-forum".
func (e Editor) AddMindset(id, name string, bindings []string) error {
	return e.change(func(d *document) {
		entry := mapping()
		if name != "" {
			entry.Content = append(entry.Content, scalar("name"), scalar(Escape(name)))
		}
		if len(bindings) > 0 {
			list := sequence()
			for _, binding := range bindings {
				list.Content = append(list.Content, scalar(Escape(binding)))
			}
			entry.Content = append(entry.Content, scalar("bindings"), list)
		}
		d.spellOutMindsets()
		if _, taken := d.mindsets()[strings.ToLower(id)]; taken {
			d.fail("there is a mindset %q already; choose another ID", id)
		} else if d.at("agents", "entries") != nil {
			d.set([]string{"agents", "entries", Escape(id)}, entry)
		} else {
			entry.Content = slices.Insert(entry.Content, 0, scalar("id"), scalar(Escape(id)))
			d.add([]string{"agents", "list"}, entry)
		}
	})
}

// Grant gives a mindset, or [Everyone], a variable by its name, a path or an address.
func (e Editor) Grant(mindset string, kind grants.Kind, what string) error {
	return e.list(mindset, what, "grants", string(kind))
}

// AllowProgram adds a program to a mindset's exec.allow.
func (e Editor) AllowProgram(mindset, program string) error {
	return e.list(mindset, program, "exec", "allow")
}

// list adds an item to one of a mindset's lists.
func (e Editor) list(mindset, item string, keys ...string) error {
	return e.change(func(d *document) {
		path := []string{"agents", "defaults"}
		if mindset != Everyone {
			d.spellOutMindsets()
			paths := d.mindsets()
			if path = paths[strings.ToLower(mindset)]; path == nil {
				d.fail("there is no mindset %q; %s", mindset, suggest(mindset, append(slices.Sorted(maps.Keys(paths)), Everyone)))
			}
		}
		d.add(append(path, keys...), scalar(Escape(item)))
	})
}

// Set gives a key such as "team.teamName" a single value. A ${NAME} in it is
// written as it is, so text from elsewhere goes through [Escape] first.
func (e Editor) Set(key, text string) error {
	return e.change(func(d *document) { d.set(strings.Split(key, "."), scalar(text)) })
}

// SetEnv stores a variable in .env.
func (e Editor) SetEnv(name, text string) error {
	return e.replace(EnvFile, "", func(old string) (string, error) { return WithVariable(old, name, text) })
}

// WithVariable returns the text of a .env in which one variable is set.
func WithVariable(env, name, text string) (string, error) {
	if !IsVariable(strings.ToUpper(name)) {
		return "", errors.New("a variable's name has only letters, digits and _, as in DEPLOY_TOKEN")
	}
	want, err := parseEnv(EnvFile, env)
	if err != nil {
		return "", err
	}
	want[name] = text
	lines := slices.Collect(strings.Lines(env))
	if env != "" && !strings.HasSuffix(env, "\n") {
		lines[len(lines)-1] += "\n"
	}
	existing := slices.IndexFunc(lines, func(line string) bool {
		variables, _ := dotenv(line)
		_, ok := variables[name]
		return ok
	})
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`, "${", `\${`).Replace(text)
	spellings := []string{"'" + text + "'", `"` + escaped + `"`, text}
	if !strings.ContainsAny(text, " \t\r\n\"'`#$&;<>|()\\") {
		spellings = []string{text}
	}
	// The dialect has no spelling that suits every value, so each is read back.
	for _, spelling := range spellings {
		line := name + "=" + spelling + "\n"
		attempts := [][]string{append(slices.Clone(lines), line)}
		if existing >= 0 {
			attempts = slices.Insert(attempts, 0, slices.Replace(slices.Clone(lines), existing, existing+1, line))
		}
		for _, attempt := range attempts {
			if got, _ := dotenv(strings.Join(attempt, "")); maps.Equal(got, want) {
				return strings.Join(attempt, ""), nil
			}
		}
	}
	return "", fmt.Errorf("the value of %s cannot be written to .env; set it in justin's environment instead", name)
}

func (e Editor) change(edit func(*document)) error {
	return e.replace(File, Starter, func(old string) (string, error) {
		d := &document{file: filepath.Join(e.Home, File), text: old}
		if d.root, d.err = parseYAML(d.file, old); d.err == nil {
			edit(d)
		}
		if d.err != nil {
			return "", d.err
		}
		stored, err := ReadEnv(e.Home)
		if err != nil {
			return "", err
		}
		changed, err := Parse(e.Home, d.text, stored, e.Environ)
		if err == nil && e.Prepare != nil {
			err = e.Prepare(changed)
		}
		return d.text, err
	})
}

// replace rewrites a file under the home's lock, whole or not at all.
func (e Editor) replace(name, ifMissing string, rewrite func(old string) (string, error)) error {
	state := filepath.Join(e.Home, "state")
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(state, "settings.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	file := filepath.Join(e.Home, name)
	old, err := ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		old = ifMissing
	} else if err != nil {
		return err
	}
	text, err := rewrite(strings.ReplaceAll(old, "\r\n", "\n"))
	if err != nil {
		return err
	}
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	options := []renameio.Option{renameio.WithTempDir(filepath.Dir(file)), renameio.WithPermissions(0o600)}
	if name != EnvFile {
		options = append(options, renameio.WithExistingPermissions())
	}
	pending, err := renameio.NewPendingFile(file, options...)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.WriteString(text); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// mindsets returns the path of each mindset's entry, by its ID.
func (d *document) mindsets() map[string][]string {
	paths := map[string][]string{}
	if list := d.at("agents", "list"); list != nil {
		for i, entry := range list.Content {
			if id := member(entry, "id"); id != nil {
				paths[strings.ToLower(id.Value)] = []string{"agents", "list", strconv.Itoa(i)}
			}
		}
	}
	if entries := d.at("agents", "entries"); entries != nil {
		for id := range pairs(entries) {
			paths[strings.ToLower(id.Value)] = []string{"agents", "entries", id.Value}
		}
	}
	return paths
}

// spellOutMindsets writes down the mindsets that a file without any implies,
// which naming one would otherwise take away.
func (d *document) spellOutMindsets() {
	if len(d.mindsets()) == 0 {
		for _, entry := range member(starterAgents(), "list").Content {
			d.add([]string{"agents", "list"}, entry)
		}
	}
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func sequence(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: content}
}
