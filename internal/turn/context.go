package turn

// This file decides what a request holds. The journal keeps the whole transcript,
// but a request is paid for by its size, and at full price wherever it differs
// from the last one. So things leave it in batches, or once the cache is gone anyway.

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools/catalog"
)

const (
	// keptExchanges is how many earlier turns a cold conversation keeps word for word.
	keptExchanges = 8
	// longSitting is how many exchanges make a chat worth the dearer cache of an hour.
	longSitting = 2 * keptExchanges
	// shortCache is the longest that providers keep a prompt unasked.
	shortCache = 10 * time.Minute

	// keptResults is how many of the latest results stay when older ones are cleared.
	keptResults = 6
	// smallResult is the size, in bytes, up to which a result is not worth clearing.
	smallResult = 500
	// clearBatch is the least that a warm conversation clears at once, in bytes.
	clearBatch = 64 << 10

	// keptMedia is how many bytes of images and PDFs stay once there are twice as
	// many. A file counts as at least minMedia, since even a small one costs many tokens.
	keptMedia, minMedia = 6 << 20, 1 << 20

	// bytesPerToken errs low, since code and most languages are denser than English prose.
	bytesPerToken = 3
	// mediaSize is about what an image costs, in bytes of text.
	mediaSize = 5000
	// minRoom is the least that is assumed to fit any window, in bytes.
	minRoom = 4000

	// clearedScope records, for each conversation, the entry up to which results are cleared.
	clearedScope = "cleared"
)

// request returns the next request, which ends with the extra messages.
func (t *run) request(extra []model.Message) model.Request {
	request := model.Request{System: t.sent.memory.system(t.plan), OnText: t.presence.write, Effort: t.plan.Effort,
		CacheKey: t.key(), Cache: t.cacheLife(),
		Tools: make([]model.Tool, 0, len(t.plan.Tools)), Messages: make([]model.Message, 0, len(t.segment.Entries)+len(t.staged)+2)}
	for _, tool := range t.plan.Tools {
		request.Tools = append(request.Tools, tool.Tool)
	}
	if preface := t.preface(); preface != "" {
		request.Messages = append(request.Messages, model.Message{Role: model.User, Text: preface})
	}
	request.Messages = t.sent.memory.interleave(request.Messages, t.shown())
	for _, r := range t.staged {
		request.Messages = append(request.Messages, r.message)
	}
	request.Messages = append(request.Messages, extra...)
	return request
}

// key names the conversation in records and in a provider's cache.
func (t *run) key() string { return fmt.Sprint(t.turn.Conversation.ID) }

// cacheLife is short for a ticket, whose steps follow each other closely and
// add much, and for a short chat, which costs little to send again.
func (t *run) cacheLife() model.CacheLife {
	if t.turn.Conversation.Kind != chat.Forum && t.turn.Cause != journal.Job && len(t.exchanges()) >= longSitting {
		return model.CacheHour
	}
	return model.CacheMinutes
}

// loadGoal reads a ticket's goal, to repeat it when the opening message is no longer sent. A first turn needs none.
func (t *run) loadGoal(tx *journal.Tx) {
	if t.goal == "" && (t.segment.Later || len(t.segment.Entries) > 0) {
		t.goal = forum.Goal(tx, t.turn.Conversation.ID)
	}
}

// preface is what stands in for the entries that are not shown.
func (t *run) preface() string {
	heading := "[Notes on the earlier part of this conversation]"
	switch {
	case t.segment.Summary != "":
	case t.turn.Cause == journal.Job && t.lastExchange() > 0:
		heading = "[The earlier part of this conversation is left out.]"
	case t.segment.Later:
		return t.goal
	default:
		return ""
	}
	if t.canSearch() {
		heading += " [`search` finds its exact words.]"
	}
	return strings.TrimSpace(t.goal + "\n\n" + heading + "\n" + t.segment.Summary)
}

func (t *run) canSearch() bool {
	return slices.ContainsFunc(t.plan.Tools, func(tool Tool) bool { return tool.Name == catalog.Search.Name })
}

// shown returns the entries as the model is sent them. A repeating reminder is
// sent only the exchange before it, which is usually its own last run.
func (t *run) shown() iter.Seq[journal.Entry] {
	if t.turn.Cause == journal.Job {
		return t.abridge(t.segment.Entries[t.lastExchange():], t.cleared)
	}
	return t.abridge(t.segment.Entries, t.cleared)
}

// abridge puts a line in the place of each file that was dropped, and of each
// result up to cleared or from before a repeating reminder.
func (t *run) abridge(entries []journal.Entry, cleared journal.EntryID) iter.Seq[journal.Entry] {
	canSearch := t.canSearch()
	return func(yield func(journal.Entry) bool) {
		for _, e := range entries {
			switch {
			case !bulky(e) || e.ID > cleared && (t.turn.Cause != journal.Job || e.Turn == t.turn.ID):
			case canSearch:
				e.Text = fmt.Sprintf("[Left out. `search` with entry=%d returns it.]", e.ID)
			default:
				e.Text = "[Left out to save space.]"
			}
			e.Media = slices.DeleteFunc(slices.Clone(e.Media), func(file model.Media) bool {
				if file.Data == nil {
					e.Text += fmt.Sprintf("\n[%s is no longer shown. To see it, read or fetch it again.]", file.Name)
				}
				return file.Data == nil
			})
			if !yield(e) {
				return
			}
		}
	}
}

func bulky(e journal.Entry) bool { return e.Role == model.Result && len(e.Text) > smallResult }

// exchanges returns where each earlier turn begins among the entries.
func (t *run) exchanges() (starts []int) {
	for i, entry := range t.segment.Entries {
		if entry.Turn != t.turn.ID && (i == 0 || entry.Turn != t.segment.Entries[i-1].Turn) {
			starts = append(starts, i)
		}
	}
	return starts
}

// lastExchange returns where the turn before this one begins, or 0.
func (t *run) lastExchange() int { return slices.Max(append(t.exchanges(), 0)) }

// unread returns where the entries begin that the model has yet to read. A call
// counts with its results.
func (t *run) unread() int {
	for i, entry := range slices.Backward(t.segment.Entries) {
		switch {
		case len(entry.Calls) > 0:
			return i
		case entry.Role == model.Assistant && !strings.HasPrefix(entry.Text, cutShort):
			return i + 1
		}
	}
	return 0
}

// trim leaves out what is no longer worth its price. It calls no model.
func (t *run) trim() {
	cold := t.idle() || t.progress.Steps == 0 && t.sent.missed
	if cold {
		t.keepLastExchanges()
		t.dropMedia(min(t.lastExchange(), t.unread()), 0)
	}
	if mediaWeight(t.segment.Entries[:t.unread()]) > 2*keptMedia {
		t.dropMedia(t.unread(), keptMedia)
	}
	end, freed, kept := t.oldResults()
	if cold && t.turn.Conversation.Kind != chat.Forum {
		end = max(end, min(t.lastExchange(), t.unread())) // a chat has moved on from what it looked up before its last exchange
	}
	// Without search, a result that is cleared could not be had again.
	if t.canSearch() && (cold || freed >= max(clearBatch, kept)) {
		t.clearResults(end)
	}
}

// keepLastExchanges puts the notes in the place of the older exchanges that they cover.
func (t *run) keepLastExchanges() {
	starts := t.exchanges()
	// A single exchange saves less than it may cost to cache the others again.
	for n := len(starts) - keptExchanges; n > 1; n-- {
		if t.segment.Entries[starts[n]-1].ID <= t.notes.Through {
			t.startSegment(starts[n])
			return
		}
	}
}

// startSegment puts the notes in the place of the entries before end.
func (t *run) startSegment(end int) {
	last, summary := t.segment.Entries[end-1].ID, t.notes.Text
	t.segment = journal.Segment{Summary: summary, Entries: t.segment.Entries[end:], Later: true}
	t.cuts = append(t.cuts, func(tx *journal.Tx) { tx.StartSegment(t.turn.Conversation.ID, last, summary) })
}

// oldResults returns where the results end that can be cleared, and the sizes
// of those that would go and stay.
func (t *run) oldResults() (end, freed, kept int) {
	unread, later := t.unread(), 0
	for i, entry := range slices.Backward(t.segment.Entries) {
		switch {
		case entry.ID <= t.cleared || !bulky(entry):
		case later < keptResults || i >= unread:
			later, kept = later+1, kept+len(entry.Text)
		default:
			end, freed = max(end, i+1), freed+len(entry.Text)
		}
	}
	return end, freed, kept
}

// clearResults leaves the results before end out of all later requests.
func (t *run) clearResults(end int) {
	if end > 0 && t.segment.Entries[end-1].ID > t.cleared {
		t.cleared = t.segment.Entries[end-1].ID
		t.cuts = append(t.cuts, func(tx *journal.Tx) { journal.SetRecord(tx, clearedScope, t.key(), t.cleared) })
	}
}

func mediaWeight(entries []journal.Entry) (weight int) {
	for _, entry := range entries {
		for _, file := range entry.Media {
			if file.Data != nil {
				weight += max(len(file.Data), minMedia)
			}
		}
	}
	return weight
}

// dropMedia drops the images and PDFs before end, all but the newest keep bytes.
// They leave the journal too, so that no later turn has to load them.
func (t *run) dropMedia(end, keep int) {
	for _, entry := range slices.Backward(t.segment.Entries[:end]) {
		for n, file := range slices.Backward(entry.Media) {
			if keep <= 0 && file.Data != nil {
				entry.Media[n].Data, entry.Media[n].Text, t.sent.drift = nil, "", 0 // the drift may have been a PDF's
				t.cuts = append(t.cuts, func(tx *journal.Tx) { tx.Replace(entry) })
			}
			keep -= max(len(file.Data), minMedia)
		}
	}
}

// fit shrinks the next request if it would outgrow the model's window, or if the
// provider has said that it does. Files go first, then old results, then old steps.
func (t *run) fit(ctx context.Context, refused bool) error {
	used, end := t.used(), t.unread()
	if used <= t.room() && !refused {
		return nil
	}
	if refused && t.progress.Steps == 0 {
		end = len(t.segment.Entries) // what an earlier turn could not send must not block this one
	}
	t.dropMedia(end, 0)
	if old, _, _ := t.oldResults(); t.canSearch() {
		t.clearResults(old)
	}
	room := t.room()
	if refused { // the true window is unknown, but smaller than what was sent
		room = min(room, used*2/3)
	}
	end = min(end, cutAt(slices.Collect(t.abridge(t.segment.Entries, t.cleared)), room/4))
	if end > 0 && t.used() > room*3/4 {
		if err := t.takeNotes(ctx, t.segment.Entries[:end], room/2, t.ask); err != nil {
			return err
		}
		t.startSegment(end)
	}
	// One step's results can exceed a window. The model is told how to get the first ones.
	for end := 1; end <= len(t.segment.Entries) && t.used() > max(room, minRoom); end++ {
		t.clearResults(end)
	}
	return nil
}

// room is how many bytes the model's window leaves for the conversation.
func (t *run) room() int { return t.plan.Model.Window()*bytesPerToken - t.fixed() - t.sent.drift }

// fixed is how many bytes of a request come before the conversation.
func (t *run) fixed() int {
	fixed := len(t.plan.Memory)
	for _, part := range t.plan.System {
		fixed += len(part)
	}
	for _, tool := range t.plan.Tools {
		fixed += len(tool.Description) + len(tool.Schema)
	}
	return fixed
}

// used is how many bytes of the conversation the next request would hold.
func (t *run) used() int {
	used := len(t.preface()) + totalSize(t.shown())
	for _, r := range t.staged {
		used += size(r.message)
	}
	return used
}

func totalSize(entries iter.Seq[journal.Entry]) (total int) {
	for entry := range entries {
		total += size(entry.Message)
	}
	return total
}

func size(m model.Message) int {
	n := len(m.Text) + mediaSize*len(m.Media)
	for _, call := range m.Calls {
		n += len(call.Tool) + len(call.Args)
	}
	return n
}

// cutAt returns how many entries must go so that at most keep bytes stay.
// It cuts between whole steps: never before a result.
func cutAt(entries []journal.Entry, keep int) int {
	left := totalSize(slices.Values(entries))
	for i, entry := range entries {
		if i > 0 && left <= keep && entry.Role != model.Result {
			return i
		}
		left -= size(entry.Message)
	}
	return len(entries)
}
