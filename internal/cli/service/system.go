package service

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// ProgramPath returns this program as it was called. A link is kept, since an upgrade may point it elsewhere.
func ProgramPath() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(path)
}

// For returns the unit for a home on this system. A home other than the usual one gets a name of its own.
func For(home, usual string, ofUser bool, env map[string]string) (Unit, error) {
	program, err := ProgramPath()
	if err != nil {
		return Unit{}, err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Unit{}, err
	}
	spec := Spec{Name: "justin", Program: program, Home: home, Env: env}
	if home != usual {
		sum := sha256.Sum256([]byte(home))
		spec.Name = fmt.Sprintf("justin-%x", sum[:4])
	}
	switch {
	case runtime.GOOS == "darwin":
		return Launchd(spec, user, os.Getuid())
	case os.Geteuid() == 0 && !ofUser:
		return SystemdSystem(spec)
	}
	return SystemdUser(spec, cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")))
}
