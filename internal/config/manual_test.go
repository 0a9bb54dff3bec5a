package config_test

import (
	"strings"
	"testing"

	"justin/internal/config/env"
)

func TestTheManualsExamplesLoadWithoutWarnings(t *testing.T) {
	examples := strings.Split(read(t, "../../docs", "configuration.md"), "```yaml\n")[1:]
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		environ := []string{"DEPLOY_TOKEN=set", "DISCORD_BOT_TOKEN=set"}
		env.Expand(example, func(name string) string {
			environ = append(environ, name+"=the value of "+name)
			return ""
		})
		equal(t, parse(t, example, environ...).Warnings, nil)
	}
}
