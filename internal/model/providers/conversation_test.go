package providers_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/model"
)

// talk is a whole assistant on a world's providers, so that what they send
// passes through a real journal and chat.
type talk struct {
	*assistanttest.World
	providers *world
	ref       model.Ref // for the next turn
}

func converse(t *testing.T, providers *world, ref model.Ref, play func(*testing.T, *talk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &talk{World: assistanttest.New(t, nil), providers: providers, ref: ref}
		w.Patience = time.Hour
		w.Adjust = func(s *assistant.Settings) {
			catalog := providers.restart().Catalog
			s.Model = func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) { return catalog.Chain(w.ref) }
		}
		w.Start()
		play(t, w)
	})
}

// turn writes a message, and returns the last request that it led to.
func (w *talk) turn(text string) string {
	w.Main.Say(text)
	w.WaitIdle()
	return w.providers.bodies[len(w.providers.bodies)-1]
}

// shown is every version of all that the assistant has posted, deleted or not.
func (w *talk) shown() (versions []string) {
	for _, m := range w.Main.History() {
		if m.Own() {
			versions = append(versions, m.Versions...)
		}
	}
	return versions
}

// remembers is a delta with one whole call.
func remembers(fields, args string) string {
	return fmt.Sprintf(`{"tool_calls":[{%s,"function":{"name":"remember","arguments":%q}}]}`, fields, args)
}

func TestCallsWithoutDistinctIndexesRunAndOneThatIsCutOffDoesNot(t *testing.T) {
	stream := deltas(remembers(`"id":"a","index":0`, `{"text":"one"}`), remembers(`"id":"b","index":0`, `{"text":"two"}`),
		remembers(`"id":"c"`, `{"text":"three"}`), remembers(`"id":"d","index":0`, `{"text":"fo`))
	converse(t, newWorld(stream, ok), gemini, func(t *testing.T, w *talk) {
		request := w.turn("Go")
		same(t, strings.Count(request, "not valid JSON"), 1)
		same(t, w.ReadFile("workspaces/main/MEMORY.md"), "- one\n- two\n- three\n")
	})
}

func TestGeminisSignatureReturnsOnItsOwnCallAlsoAfterACrash(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"Cq+/8A=="}}`
	stream := deltas(`{"tool_calls":[{"id":"a","function":{"name":"ticket_read"},`+signature+`}]}`, `{"tool_calls":[{"id":"b","function":{"name":"reminders"}}]}`)
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	converse(t, newWorld(stream, hang, ok), gemini, func(t *testing.T, w *talk) {
		w.Main.Say("Go")
		synctest.Wait()
		w.Kill()
		w.Start()
		w.Main.Hear("OK")
		w.turn("And now?")
		same(t, len(w.providers.bodies), 4)
		for _, request := range w.providers.bodies[1:] {
			holds(t, request, `"name":"ticket_read","arguments":"{}"},`+signature)
			same(t, strings.Count(request, "thought_signature\""), 1)
		}
	})
}

func TestAThreadOutlastsAChangeOfProviderARestartAndARejectedSignature(t *testing.T) {
	done := claudeStream(`{"type":"text","text":"Done"}`)
	providers := newWorld(thinksAndCalls("OLD"), done, ok, reject("messages.1.content.0: Invalid `signature` in `thinking` block"), done)
	converse(t, providers, claude, func(t *testing.T, w *talk) {
		const block = `{"type":"thinking","thinking":"Private","signature":"OLD"}`
		holds(t, w.turn("One"), block)
		w.ref = gpt
		lacks(t, w.turn("Two"), "Private", "SEALED", `"OLD"`)
		w.ref = claude
		w.Restart()
		lacks(t, w.turn("Three")+w.turn("Four"), "Private", "SEALED", `"OLD"`)
		holds(t, providers.bodies[3], block)
		same(t, len(providers.bodies), 6)
		same(t, w.Main.Times("Done"), 3)
	})
}

// trickle passes an answer on a line at a time, slowly enough for drafts to show.
type trickle struct{ http.RoundTripper }

func (t trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	whole, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(&slowLines{rest: string(whole)})
	return response, err
}

type slowLines struct{ rest string }

func (s *slowLines) Read(p []byte) (int, error) {
	line, _, found := strings.Cut(s.rest, "\n")
	if !found {
		return 0, io.EOF
	}
	time.Sleep(time.Second)
	n := copy(p, line+"\n")
	s.rest = s.rest[n:]
	return n, nil
}

func TestMarkersReasoningAndCallsStayOutOfEveryMessageAndEdit(t *testing.T) {
	thought := strings.Repeat("Private thoughts. ", 30) // enough for a draft
	providers := newWorld(deltas(`{"content":"NO_"}`, `{"content":"RE"}`, `{"content":"PLY\n"}`,
		`{"reasoning_content":"`+thought+`"}`, `{"content":"<think>`+thought+`"}`, `{"content":"</think>"}`,
		`{"tool_calls":[{"id":"call_7","function":{"name":"ticket_read","arguments":"{}"}}]}`), ok)
	providers.settings.Client.Transport = trickle{providers.settings.Client.Transport}
	converse(t, providers, "xai/grok-4.7", func(t *testing.T, w *talk) {
		holds(t, w.turn("Go"), `"reasoning_content":"`+thought+`"`)
		same(t, w.Main.Times(""), 1)
		w.Main.Hear("OK")
		lacks(t, w.shown(), "NO_", "PLY", "Private", "think>", "call_7", "{")
	})
}
