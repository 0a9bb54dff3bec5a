package shell

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/sandbox"
	"justin/internal/turn"
)

// Allowable are the programs that can be allowed always. Whatever their arguments and
// whatever lies in their folder, they write no file, start no other program and
// connect nowhere. No list of the dangerous ones could be complete: sort can run a
// program, uniq can overwrite ~/.profile, and git obeys a mindset's .git/config.
var Allowable = strings.Fields(`basename cat cksum cmp cut df diff dirname du echo free grep head id jq ls lsblk
	md5sum nproc ps pwd readlink realpath sha256sum stat sw_vers tail uname uptime wc which whoami`)

// Allowlist is the programs that a mindset runs unasked in [Ask] mode.
type Allowlist interface {
	// Programs answers by the settings of this moment, not those of the turn's start.
	Programs() []string
	Add(program string) error
	// Writable lists the folders that any mindset can write.
	Writable() []string
}

// simpleCommand is a program's bare name, and arguments that a shell only unquotes.
var simpleCommand = lazy.Regexp(`^[ \t\n]*(\w+)(?:[ \t]+(?:[\pL\pN_@%+=:,./-]|'[^']*'|"[^"$\x60\\]*")+)*[ \t\n]*$`)

// allowable returns the program of a request that "Always allow" can cover, or "".
func (s Settings) allowable(r request) string {
	if s.Allowlist == nil || s.Effective() != Ask || r.Outside || s.remote(r) {
		return ""
	}
	match := simpleCommand().FindStringSubmatch(r.Command)
	if match == nil || !slices.Contains(Allowable, match[1]) || replaceable(match[1], s.Allowlist.Writable()) {
		return ""
	}
	return match[1]
}

// replaceable reports whether a mindset could change what a program's name leads to,
// by writing the program or a folder that is searched before it.
func replaceable(program string, writable []string) bool {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, program)
		if !filepath.IsAbs(dir) || sandbox.Under(dir, writable) || sandbox.Under(path, writable) {
			return true
		}
		if _, err := exec.LookPath(path); err == nil {
			return false
		}
	}
	return true
}

func alwaysMeans(program string) string {
	return fmt.Sprintf("With *Always allow*, which is for the owner, it runs `%s` unasked from now on, with any plain arguments. "+
		"That changes nothing, but can show it whatever your user can read, secrets included.", program)
}

// keepAllowed stores the owner's "Always allow" for a call that is about to run.
func (s Settings) keepAllowed(j *journal.Journal, call turn.Call, r request) error {
	program := s.allowable(r)
	if program == "" {
		return nil
	}
	wanted, err := journal.View(j, func(tx *journal.Tx) bool { return approvals.Always(tx, call) })
	if !wanted {
		return err
	}
	if err = s.Allowlist.Add(program); err == nil {
		return nil
	}
	return j.Update(func(tx *journal.Tx) {
		tx.Notify(journal.Owner, journal.Output{Text: fmt.Sprintf("I could not store that `%s` is always allowed, so I will ask again:\n```\n%v\n```", program, err)})
	})
}
