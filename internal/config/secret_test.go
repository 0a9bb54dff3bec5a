package config_test

import (
	"slices"
	"strings"
	"testing"

	"justin/internal/config"
)

func TestOnlyAPlainSettingIsNoSecret(t *testing.T) {
	for secret, lines := range map[bool][]string{
		false: {
			"TZ=Europe/Berlin", "WHERE=America/Argentina/Salta", "LC_ALL=de_DE.UTF-8", "DB_HOST=database", "NAS=nas.home.arpa", "PI=192.0.2.10:22",
			"DEFAULT_MODEL=qwen3:32b-q4", "FAST=anthropic/claude-haiku-4-5", "NOTES=/srv/My Notes", "KEY_FILE=~/.ssh/id_ed25519", "SSH_USER=sysadmin",
			"DISCORD_GUILD_ID=123456789012345678", "OLLAMA_BASE_URL=http://localhost:11434/v1", "AWS_REGION=eu-central-1",
		},
		true: {
			"ANYTHING=hunter2hunter2", "API_KEY=example.com", "DB_PW=horse.battery.io", "VAULT_SECRET_ID=0123456789", "SESSION_ID=0123456789",
			"DATABASE_URL=postgres://me:hunter2@db/x", "DB_HOST=me:hunter2@db", "SLACK_WEBHOOK=https://a.example.com", "SIGNING=/Kx9/abcdEFGH",
			"CALENDAR_URL=https://example.com/private-0123/basic.ics", "FEED_HOST=https://example.com/?k=0123", "CARD=4000000000000002",
		},
	} {
		for _, line := range lines {
			name, value, _ := strings.Cut(line, "=")
			c, err := config.Parse("/h", "", map[string]string{name: value}, []string{line})
			if err != nil {
				t.Fatal(err)
			}
			if slices.Contains(c.Secrets, value) != secret {
				t.Errorf("%s: the secrets are %q", line, c.Secrets)
			}
		}
	}
}
