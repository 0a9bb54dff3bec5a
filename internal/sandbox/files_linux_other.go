//go:build linux && !amd64

package sandbox

func legacyFileRules() rules { return nil }
