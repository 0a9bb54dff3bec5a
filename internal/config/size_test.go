package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]int64{
		"512MB": 512 << 20, "512m": 512 << 20, "1.5 GiB": 3 << 29, "4G": 4 << 30,
		"512": 0, "1,5G": 0, "-1G": 0, "lots": 0, "0": 0,
	} {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, File), []byte("agents:\n  defaults:\n    exec:\n      memory: "+text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		switch cfg, err := Load(home, nil); {
		case want == 0 && (err == nil || !strings.Contains(err.Error(), "is not a size")):
			t.Errorf("%s: got %v", text, err)
		case want != 0 && (err != nil || cfg.Mindsets[0].Exec.Quota.Memory != want):
			t.Errorf("%s is not read as %d: %v", text, want, err)
		}
	}
}
