package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"justin/internal/lazy"
	"justin/internal/text/clip"
)

// event is what justin reads of any event.
type event struct {
	SessionID                     sessionID
	RequestID, Type, URL, Message string
	Frame                         frame
	Args                          []object
	StackTrace                    stack
	ExceptionDetails              exception
	Entry                         struct{ Level, Text, URL string }
}

// observe must not wait, as no answer from Chromium arrives meanwhile.
func (t *tab) observe(method string, e event) {
	switch method {
	case "Network.requestWillBeSent":
		if slices.Contains([]string{"Document", "Script", "Stylesheet", "XHR", "Fetch"}, e.Type) {
			t.fetching.Store(e.RequestID, true)
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		t.fetching.Delete(e.RequestID)
	case "Page.frameNavigated":
		if e.Frame.ParentID == "" {
			t.refs.Clear() // another document may use the same numbers
		}
	case "Page.windowOpen":
		t.note("It asked for a new tab, whose address you can open: %s", e.URL)
	case "Page.javascriptDialogOpening":
		t.note("Accepted a dialog: %s", e.Message)
		go t.call("Page.handleJavaScriptDialog", params{"accept": true}, nil) //nolint:errcheck // the page may be gone
	case "Runtime.consoleAPICalled":
		if e.Type == "error" && len(e.Args) > 0 {
			t.note("Console: %s (%s)", printed(e.Args[0], e.Args[1:]), e.StackTrace.url())
		}
	case "Runtime.exceptionThrown":
		thrown := e.ExceptionDetails
		t.note("Console: %s (%s)", thrown, cmp.Or(thrown.URL, thrown.StackTrace.url()))
	case "Log.entryAdded":
		if e.Entry.Level == "error" && !strings.HasSuffix(e.Entry.URL, "/favicon.ico") { // which Chromium asks for by itself
			t.note("Console: %s (%s)", e.Entry.Text, e.Entry.URL)
		}
	case "Target.detachedFromTarget":
		t.close()
	}
}

func (t *tab) note(format string, args ...any) {
	select {
	case t.notes <- clip.Line(t.secrets.Redact(fmt.Sprintf(format, args...)), 1000):
	default:
	}
}

type stack struct{ CallFrames []struct{ URL string } }

func (s stack) url() string {
	if len(s.CallFrames) == 0 {
		return ""
	}
	return s.CallFrames[0].URL
}

type exception struct {
	Text, URL  string
	Exception  object
	StackTrace stack
}

func (e exception) String() string {
	reason, _, _ := strings.Cut(e.Exception.String(), "\n    at ")
	return e.Text + " " + reason
}

// object is any JavaScript value, as the console is told of it.
type object struct {
	value
	Type, Subtype, Description string
	Preview                    struct {
		Properties []struct{ Name, Value string }
	}
}

func (o object) String() string {
	if o.Subtype == "error" || len(o.Preview.Properties) == 0 {
		return cmp.Or(o.Description, o.value.String(), strings.TrimPrefix(o.Type, "string"))
	}
	var fields []string
	for _, p := range o.Preview.Properties {
		fields = append(fields, p.Name+": "+p.Value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

var placeholder = lazy.Regexp(`%[sdifoOc]`)

// printed is what the console shows for a call's arguments.
func printed(format object, rest []object) string {
	filled := placeholder().ReplaceAllStringFunc(format.String(), func(verb string) string {
		if len(rest) == 0 {
			return verb
		}
		arg := rest[0]
		if rest = rest[1:]; verb == "%c" { // a style
			return ""
		}
		return arg.String()
	})
	words := []string{filled}
	for _, arg := range rest {
		words = append(words, arg.String())
	}
	return strings.Join(words, " ")
}
