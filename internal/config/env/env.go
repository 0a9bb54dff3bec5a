// Package env reads and writes a .env file, expands ${NAME} in text, and tells
// which variables are secrets.
package env

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"justin/internal/lazy"
	"justin/internal/text/document"
)

// File is the name of the file.
const File = ".env"

// Read reads the .env in a folder. A missing file is an empty one.
func Read(dir string) (map[string]string, error) {
	file := filepath.Join(dir, File)
	text, err := document.ReadOr(file, "")
	if err != nil {
		return nil, err
	}
	return parse(file, text)
}

func parse(file, text string) (map[string]string, error) {
	if variables, ok := dotenv(text); ok {
		return variables, nil
	}
	// The library's error quotes the file, so only the line is reported.
	line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool {
		_, ok := dotenv(line)
		return !ok
	})
	return nil, document.Fault(file, line, "expected NAME=value, with any quotes closed; a comment begins with #")
}

func dotenv(text string) (map[string]string, bool) {
	// The library would take the end of pa$SWORD for a variable, and drop it.
	const dollar = "\uf8ff"
	variables, err := godotenv.Unmarshal(strings.NewReplacer("${", "${", "$", dollar, "\r\n", "\n", "\r", "\n").Replace(text) + "\n")
	for name, text := range variables {
		variables[name] = strings.ReplaceAll(text, dollar, "$")
	}
	_, nameless := variables[""]
	return variables, err == nil && !nameless
}

// Set returns the text of a .env in which one variable is set.
func Set(env, name, text string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	want, err := parse(File, env)
	if err != nil {
		return "", err
	}
	want[name] = text
	lines := slices.Collect(strings.Lines(env))
	if env != "" && !strings.HasSuffix(env, "\n") {
		lines[len(lines)-1] += "\n"
	}
	existing := slices.IndexFunc(lines, func(line string) bool {
		variables, _ := dotenv(line)
		_, ok := variables[name]
		return ok
	})
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`, "${", `\${`).Replace(text)
	spellings := []string{"'" + text + "'", `"` + escaped + `"`, text}
	if !strings.ContainsAny(text, " \t\r\n\"'`#$&;<>|()\\") {
		spellings = []string{text}
	}
	// The dialect has no spelling that suits every value, so each is read back.
	for _, spelling := range spellings {
		line := name + "=" + spelling + "\n"
		attempts := [][]string{append(slices.Clone(lines), line)}
		if existing >= 0 {
			attempts = slices.Insert(attempts, 0, slices.Replace(slices.Clone(lines), existing, existing+1, line))
		}
		for _, attempt := range attempts {
			if got, _ := dotenv(strings.Join(attempt, "")); maps.Equal(got, want) {
				return strings.Join(attempt, ""), nil
			}
		}
	}
	return "", fmt.Errorf("the value of %s cannot be written to .env; set it in justin's environment instead", name)
}

// CheckName says why a variable cannot have a name.
func CheckName(name string) error {
	if !IsVariable(strings.ToUpper(name)) {
		return errors.New("a variable's name has only letters, digits and _, as in DEPLOY_TOKEN")
	}
	return nil
}

// IsVariable reports whether ${name} is expanded.
func IsVariable(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// reference matches ${NAME}, with the $ that escapes it if there is one.
var reference = lazy.Regexp(`\$?\$\{[A-Z_][A-Z0-9_]*\}`)

// Expand replaces each ${NAME} by what lookup returns, and $${NAME} by ${NAME}.
func Expand(text string, lookup func(name string) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "$$") {
			return found[1:]
		}
		return lookup(strings.Trim(found, "${}"))
	})
}

// Escape returns text that [Expand] turns back into the same.
func Escape(text string) string {
	return reference().ReplaceAllStringFunc(text, func(found string) string { return "$" + found })
}
