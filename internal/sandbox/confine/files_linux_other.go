//go:build linux && !amd64

package confine

func legacyFileRules() rules { return nil }
