package env

import (
	"slices"
	"strings"

	"justin/internal/lazy"
)

// LooksSecret reports whether a variable, header or option is named like a secret.
func LooksSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if slices.Contains([]string{"file", "path", "dir", "sock", "url", "id"}, last) {
		return false
	}
	return last == "pat" || last == "pass" || last == "auth" || slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc([]string{"key", "token", "secret", "password", "passwd", "authorization", "cookie"},
			func(sign string) bool { return strings.HasSuffix(word, sign) })
	})
}

// IsSecret reports whether a variable that the owner has stored or granted must
// be masked. It must, unless its name or its value shows it to be a plain setting.
func IsSecret(name, value string) bool {
	stem, last := "", strings.ToUpper(name)
	if i := strings.LastIndex(last, "_"); i >= 0 {
		stem, last = last[:i], last[i+1:]
	}
	switch {
	case LooksSecret(name) || secretHint().MatchString(name):
		return true
	case plainValue().MatchString(value):
		return false
	}
	// SECRET_ID is no setting, and a URL's login, path or query may be all that guards it.
	return !plainName().MatchString(last) || LooksSecret(stem) || strings.Contains(value, "://") || strings.Contains(value, ":") && strings.Contains(value, "@")
}

var (
	secretHint = lazy.Regexp(`(?i)hook|session|passphrase|(^|_)(pw|pwd|pin|psk|salt|seed)($|_)`)
	plainName  = lazy.Regexp(`^(TZ|TIMEZONE|ZONE|LANG|LANGUAGE|LOCALE|REGION|HOST|HOSTNAME|SERVER|DOMAIN|PORT|MODEL|PROVIDER|PATH|DIR|FOLDER|FILE|HOME|` +
		`ID|USER|USERNAME|NAME|EMAIL|OWNER|ORG|REPO|BRANCH|PROJECT|BUCKET|PROFILE|CHANNEL|GUILD|ENV|ENVIRONMENT|MODE|LEVEL|VERSION|EDITOR|CITY)S?$`)
	plainValue = lazy.Regexp(`^(` + strings.Join([]string{
		`(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc)/[\w/+-]+`,
		`[a-z]{2}_[A-Z]{2}\.[\w-]+`,                   // a locale
		`(~|\.\.?|/[a-z]+|/Users|/Volumes)/[\w ./-]*`, // a path
		`(\d+(\.\d+){3}|localhost|([a-z\d-]+\.)+([a-z]{2}|com|net|org|dev|app|lan|local|internal|arpa))(:\d+)?`,
		`(https?|socks5h?)://[\w.:-]+(/(api|openai|v\d\w*))*/?`,
		`(anthropic|openai|openrouter|google|ollama)/[\w./:-]+`, // a model
	}, "|") + `)$`)
)
