package sandbox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/paths"
	"justin/internal/sandbox/seatbelt"
	"justin/internal/stamp"
)

// What a command inherits, by name. Nothing else in justin's environment passes.
var (
	plainNames = []string{"PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "NO_PROXY", "no_proxy"}
	// addressNames pass unless they hold a user name or password.
	addressNames = []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "GOPROXY", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL"}
	// pathNames point at something that a confined command may then read.
	pathNames = []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
		"GOROOT", "JAVA_HOME",
	}
	// sessionNames lead to the user's own files and sockets, so only unconfined commands get them.
	sessionNames = []string{
		"HOME", "SHELL", "TMPDIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME",
		"DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "DOCKER_CONTEXT", "KUBECONFIG",
	}
	// unattended tells programs that nobody is at a terminal.
	unattended = []string{"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "PYTHONUNBUFFERED=1"}
)

// managers are version managers. Each finds its toolchains through a variable,
// or else under HOME, which a confined command does not share.
var managers = []struct{ variable, dir string }{
	{"NVM_DIR", ".nvm"}, {"PYENV_ROOT", ".pyenv"}, {"RBENV_ROOT", ".rbenv"}, {"RUSTUP_HOME", ".rustup"},
	{"ASDF_DATA_DIR", ".asdf"}, {"VOLTA_HOME", ".volta"}, {"SDKMAN_DIR", ".sdkman"},
	{"MISE_DATA_DIR", ".local/share/mise"}, {"FNM_DIR", ".local/share/fnm"},
}

// installDirs hold the programs that links in ~/.local/bin and ~/.bun/bin lead to.
var installDirs = []string{
	".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs",
	".local/share/claude/versions", ".bun/install/global",
}

// HostEnv is the allow-listed environment of an unconfined program.
func HostEnv() []string { return append(sharedEnv(), inherit(sessionNames)...) }

func sharedEnv() []string {
	addresses := slices.DeleteFunc(inherit(addressNames), func(pair string) bool { return strings.Contains(pair, "@") })
	env := slices.Concat(inherit(plainNames), inherit(pathNames), addresses)
	for variable, dir := range managerDirs() {
		env = append(env, variable+"="+dir)
	}
	return env
}

func confinedEnv(cache string) []string {
	return append(sharedEnv(),
		"HOME="+cache, "TMPDIR="+filepath.Join(cache, "tmp"), "TMUX_TMPDIR="+filepath.Join(cache, "tmp"), "SHELL="+shell(),
		"PATH="+filepath.Join(cache, ".local/bin")+":"+os.Getenv("PATH"),
		"NPM_CONFIG_PREFIX="+filepath.Join(cache, ".local"), "GOBIN="+filepath.Join(cache, ".local/bin"),
		"GIT_AUTHOR_NAME=justin", "GIT_COMMITTER_NAME=justin", "EMAIL=justin@localhost",
		"GOFLAGS=-buildvcs=false -modcacherw", // go would see the home's .git, and fail to read it
		"TAR_OPTIONS=--no-same-owner",         // root has lost the right to give files away
	)
}

func inherit(names []string) (env []string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func managerDirs() map[string]string {
	dirs := map[string]string{}
	for _, manager := range managers {
		if dir := cmp.Or(os.Getenv(manager.variable), filepath.Join(os.Getenv("HOME"), manager.dir)); exists(dir) {
			dirs[manager.variable] = dir
		}
	}
	return dirs
}

// toolchains lists what the programs on PATH need to read. The parent of a bin
// folder is not taken whole, since ~/.cargo and ~/project hold secrets too.
func toolchains(userHome string) (needed []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		needed = append(needed, dir)
		prefix := filepath.Dir(dir)
		if exists(filepath.Join(prefix, "pkg/tool")) || exists(filepath.Join(prefix, "conda-meta")) {
			needed = append(needed, prefix) // Go or conda
		} else if filepath.Base(dir) == "bin" && prefix != userHome {
			for _, sibling := range []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg"} {
				needed = append(needed, filepath.Join(prefix, sibling))
			}
		}
	}
	for _, name := range pathNames {
		needed = append(needed, os.Getenv(name))
	}
	for _, dir := range managerDirs() {
		needed = append(needed, dir)
	}
	for _, dir := range installDirs {
		needed = append(needed, filepath.Join(userHome, dir))
	}
	return slices.DeleteFunc(needed, func(path string) bool {
		return !filepath.IsAbs(path) || paths.Holds(path, cmp.Or(userHome, "/")) || !exists(path)
	})
}

func exists(path string) bool { return stamp.OfTarget(path).Exists() }

// furnishCache makes the command's HOME. Earlier commands could write there, so
// it goes through a root and never opens a file that exists.
func (s Spec) furnishCache() error {
	if err := os.MkdirAll(s.Cache, 0o700); err != nil {
		return err
	}
	_ = os.Chmod(s.Cache, 0o700) // a command may have closed it; opening it says if that matters
	root, err := os.OpenRoot(s.Cache)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.Mkdir("tmp", 0o700) // whatever a command put in its place is its own affair
	sweep(root, "tmp")
	if len(s.SSHKeys) == 0 {
		return nil
	}
	// A failure to write costs only the wrappers, so that a command can still clear the way.
	_ = root.MkdirAll(".local/bin", 0o700)
	// OpenSSH ignores HOME, so wrappers name the keys and a list of known hosts.
	options := []string{`-F none -o BatchMode=yes -o StrictHostKeyChecking=accept-new -o "UserKnownHostsFile=\"$HOME/known_hosts\""`}
	options = append(options, seatbelt.SSHOption)
	for _, key := range s.SSHKeys {
		options = append(options, "-i", Quote(key))
	}
	for _, name := range []string{"ssh", "scp", "sftp"} {
		program, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		draft := rand.Text()
		wrapper := fmt.Appendf(nil, "#!/bin/sh\nexec %s %s \"$@\"\n", Quote(program), strings.Join(options, " "))
		if root.WriteFile(draft, wrapper, 0o700) != nil || root.Rename(draft, ".local/bin/"+name) != nil {
			_ = root.Remove(draft)
		}
	}
	return nil
}
