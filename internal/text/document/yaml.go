package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

const maxFileSize = 8 << 20

// ReadText reads a settings file, which may be UTF-16 or have a byte order mark.
func ReadText(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return "", fmt.Errorf("larger than %d MiB, which is the limit for settings", maxFileSize>>20)
	}
	return string(text), err
}

// ReadOr is [ReadText] for a file that may be missing. Its error is an [*Error].
func ReadOr(file, ifMissing string) (string, error) {
	text, err := ReadText(file)
	if errors.Is(err, os.ErrNotExist) {
		return ifMissing, nil
	} else if err != nil {
		return "", Fault(file, 0, err.Error())
	}
	return text, nil
}

// ParseYAML returns the file's one document, or a null for an empty file.
func ParseYAML(file, text string) (*Node, error) {
	root := &Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(strings.NewReader(joinSurrogates(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(file, text, err)
		case document.Content[0].Tag == "!!null":
		case root.Tag != "!!null":
			return nil, Fault(file, document.Line, `a second document begins here; remove the "---" and merge the two`)
		default:
			root = (*Node)(document.Content[0])
		}
	}
}

// joinSurrogates respells the one thing in JSON that is not YAML: an emoji
// written as two \u escapes.
func joinSurrogates(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	backslashOrPair := regexp.MustCompile(`\\\\|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})`)
	return backslashOrPair.ReplaceAllStringFunc(text, func(escapes string) string {
		var joined string
		if escapes == `\\` || json.Unmarshal([]byte(`"`+escapes+`"`), &joined) != nil {
			return escapes
		}
		return joined
	})
}

func syntaxError(file, text string, err error) *Error {
	line, reason := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(reason, "line "); ok {
		var number string
		number, reason, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	fix := "check the indentation, quotes and brackets from here on"
	switch {
	case strings.Contains(reason, "UTF-8") || strings.Contains(reason, "control characters"):
		fix = "save the file as UTF-8"
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		fix = "remove the ``` lines around it"
	case strings.Contains(text, "\u00a0"):
		fix = "replace the non-breaking spaces, which came with pasted text"
	case regexp.MustCompile(`(?m)^\s*//`).MatchString(text):
		fix = "a comment begins with #, not //"
	case strings.Contains(reason, "tab character") || strings.Contains(reason, "cannot start any token") && strings.Contains(text, "\t"):
		fix = "indent with spaces, not tabs"
	case strings.Contains(reason, "cannot start any token") || strings.Contains(reason, "alphabetic"):
		fix = "put quotes around a value that begins with *, @ or %"
	case strings.Contains(reason, "expected ','"):
		fix = `between brackets or braces, look for a missing comma, a // comment (use #) or a "${NAME}" without quotes`
	}
	return Fault(file, line, "not valid YAML ("+reason+"); "+fix)
}
