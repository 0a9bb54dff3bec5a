package backup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"justin/internal/secret"
)

// structural are the keys whose values identify or schedule something. They are
// never masked. The value of any other key is taken for what somebody wrote.
var structural = []string{
	"journal", "service", "account", "chat", "thread", "kind", "mindset", "Service", "User", "handle", "role", "key", "value",
	"status", "reported", "created", "changed", "start", "due", "raised", "since", "at", "cron", "tz", "repo", "head", "lastReview",
}

type object = map[string]any

// rewrite passes each object in a JSON document to edit, innermost first, and
// drops from its list any that edit does not keep.
func rewrite(data []byte, edit func(object) (keep bool)) ([]byte, error) {
	var dropped func(value any) bool
	dropped = func(value any) bool {
		o, ok := value.(object)
		for key, inner := range o {
			if list, ok := inner.([]any); ok {
				o[key] = slices.DeleteFunc(list, dropped)
			} else {
				dropped(inner)
			}
		}
		return ok && !edit(o)
	}
	var document object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	dropped(document)
	return json.MarshalIndent(document, "", "  ")
}

// mask hides the secrets in a snapshot's texts.
func mask(data []byte, redact func(string) string) ([]byte, error) {
	return rewrite(data, func(o object) bool {
		for key, value := range o {
			if text, ok := value.(string); ok && !slices.Contains(structural, key) {
				o[key] = redact(text)
			}
		}
		return true
	})
}

// salvage mends a snapshot of the first release, which masked its structure
// too, and says what that has cost. It changes nothing in a sound one.
func salvage(data []byte, zone *time.Location) (mended []byte, losses []string, err error) {
	number := regexp.MustCompile(`(?m)^(\s*"\w+": )[-\d]*(` + regexp.QuoteMeta(secret.Mask) + `\d*)+`)
	masked := func(value any, keys ...string) bool {
		o, _ := value.(object)
		return slices.ContainsFunc(keys, func(key string) bool { text, _ := o[key].(string); return strings.Contains(text, secret.Mask) })
	}
	lose := func(format string, args ...any) { losses = append(losses, fmt.Sprintf(format, args...)) }
	address := []string{"service", "account", "chat", "thread"}
	mended, err = rewrite(number.ReplaceAll(data, []byte(`$1"`+secret.Mask+`"`)), func(o object) bool {
		if masked(o, "tz") {
			o["tz"] = zone.String()
			lose("A reminder's time zone was masked, and is now %s.", zone)
		}
		if masked(o, "mindset", "handle") {
			lose("The ID of a mindset or member was masked, and stays so: check `justin tickets` and `justin team members`.")
		}
		if post, _ := o["post"].(object); masked(post, address...) {
			o["post"] = object{"kind": post["kind"], "mindset": post["mindset"], "name": post["name"]}
			lose("The post of ticket %v was masked, so it gets a new one.", o["number"])
		}
		if masked(o["opener"], address...) {
			delete(o, "opener")
		}
		for _, key := range []string{"created", "changed", "since"} {
			if masked(o, key) {
				o[key] = time.Now()
			}
		}
		switch {
		case masked(o["rule"], "every", "at", "cron"), masked(o["place"], address...) && o["text"] != nil:
			lose("The reminder %q was masked in its time or place: set it again.", o["text"])
		case masked(o, "repo"), masked(o["place"], address...):
			lose("A wait for pull request %v was masked: ask for it again.", o["number"])
		case masked(o, "Service", "User"):
			lose("Somebody's ID on a chat service was masked, and is dropped.")
		default:
			return !masked(o, "account", "key", "value") // a channel is then found by its name again
		}
		return false
	})
	slices.Sort(losses)
	return mended, slices.Compact(losses), err
}
