package sandbox

// Under reports whether an absolute path lies in one of the folders, as it is
// written or once links are followed.
func Under(path string, dirs []string) bool {
	dirs = append(resolveAll(dirs), dirs...)
	return withinAny(path, dirs) || withinAny(resolve(path), dirs)
}
