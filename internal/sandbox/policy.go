package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/paths"
	"justin/internal/sandbox/confine"
)

var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap", "/home/linuxbrew",
	"/proc", "/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm", "/var/lib/dpkg", "/var/cache/fontconfig",
	"/etc/resolv.conf", // often a link into /run
}

// machinePaths are what [Spec.Machine] adds. They leave out the system bus, which takes orders too.
var machinePaths = []string{
	"/var/log", "/run/log", "/run/systemd/system", "/run/systemd/units", "/run/udev/data", "/run/utmp",
	"/sys/block", "/sys/class", "/sys/dev", "/sys/devices",
}

// policy is the confinement with its links resolved and its hidden paths cut out.
func (s Spec) policy() *confine.Policy {
	userHome, _ := os.UserHomeDir()
	hidden := resolveAll(s.Hidden)
	dotfiles, _ := filepath.Glob(filepath.Join(paths.Real(userHome), ".*"))
	private := slices.Concat(hidden, dotfiles)
	p := &confine.Policy{Kernel: thisKernel()}
	readable := slices.Concat(systemPaths, toolchains(userHome))
	if s.Machine {
		// It shares the machine's /proc, where Landlock still closes others' environments and files.
		readable, p.Kernel.Namespaces = append(readable, machinePaths...), false
	}

	offLimits := slices.Concat(hidden, resolveAll([]string{userHome}), rootSecrets())
	for _, path := range readable {
		if path = s.locate(path); !paths.AnyHolds(hidden, path) {
			p.Read = append(p.Read, carve(path, offLimits)...)
		}
	}
	for _, own := range resolveAll([]string{s.Dir, s.Cache}) {
		others := slices.DeleteFunc(slices.Clone(private), func(path string) bool { return path == own })
		p.Write = append(p.Write, carve(own, others)...)
	}
	grant := func(granted ...string) (allowed []string) {
		for _, path := range granted {
			if path = filepath.Clean(path); slices.Contains(dotfiles, path) { // granted by its own name
				allowed = append(allowed, carve(path, hidden)...)
			} else {
				allowed = append(allowed, carve(path, private)...)
			}
		}
		return allowed
	}
	for _, key := range s.SSHKeys {
		if located := s.locate(key); paths.AnyHolds(slices.Concat(s.Hidden, hidden), key) || !paths.AnyHolds(hidden, located) {
			p.Read = append(p.Read, grant(located)...)
		}
	}
	p.Read = append(p.Read, grant(s.ReadOnly...)...)
	p.Write = append(p.Write, grant(s.Writable...)...)
	return p
}

// locate resolves a path's symbolic links, except where a command could have
// planted them: below a workspace or a writable folder.
func (s Spec) locate(path string) string {
	path = filepath.Clean(path)
	if slices.Contains(s.Hidden, path) || path == s.Dir {
		return paths.Real(path)
	}
	base := ""
	for _, dir := range slices.Concat(s.Hidden, []string{s.Dir, s.Cache}) {
		if dir = filepath.Clean(dir); paths.Holds(dir, path) && len(dir) > len(base) {
			base = dir
		}
	}
	for _, dir := range s.Writable {
		// The outermost: a command can replace one writable folder inside another.
		if dir = filepath.Clean(dir); dir != path && paths.Holds(dir, path) && !paths.AnyHolds(s.Hidden, path) && (base == "" || len(dir) < len(base)) {
			base = dir
		}
	}
	if base == "" {
		return paths.Real(path)
	}
	return filepath.Join(paths.Real(base), strings.TrimPrefix(path, base))
}

// carve returns paths that cover all of path except the hidden ones. A folder
// on the way to a hidden path is replaced by its entries.
func carve(path string, hidden []string) []string {
	if slices.Contains(hidden, path) {
		return nil
	}
	// All are clean, so the prefix cheaply rules out most of the thousands of pairs that a command's start tries.
	elsewhere := func(h string) bool { return !strings.HasPrefix(h, path) || !paths.Holds(path, h) }
	if hidden = slices.DeleteFunc(slices.Clone(hidden), elsewhere); len(hidden) == 0 {
		return []string{path}
	}
	var parts []string
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			parts = append(parts, carve(filepath.Join(path, entry.Name()), hidden)...)
		}
	}
	return parts
}

// rootSecrets is what file modes keep from everyone but root in /etc.
func rootSecrets() (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // what root cannot list, its commands cannot either
		}
		open := fs.FileMode(0o004)
		if entry.IsDir() {
			open = 0o005
		}
		if info, err := entry.Info(); err != nil || info.Mode()&open != open {
			if paths = append(paths, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}

func resolveAll(all []string) []string {
	resolved := make([]string, len(all))
	for i, path := range all {
		resolved[i] = paths.Real(filepath.Clean(path))
	}
	return resolved
}

// Under reports whether an absolute path lies in one of the folders, as it is
// written or once links are followed.
func Under(path string, dirs []string) bool {
	dirs = append(resolveAll(dirs), dirs...)
	through, _, _ := strings.Cut(path, "/../") // where it goes from there is up to a link that could be planted
	return paths.AnyHolds(dirs, through) || paths.AnyHolds(dirs, paths.Real(path))
}
