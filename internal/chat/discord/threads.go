package discord

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"justin/internal/chat"
)

// echoWindow is how late an event about a write may come.
const echoWindow = 30 * time.Second

// thread tells a person's change of status from the echo of the bot's own, as
// Discord does not say who changed a tag. The directory's lock guards it.
type thread struct {
	channel
	seen    statusSet // as Discord last reported it
	awaited []*write  // whose echo has not come, oldest first
	writing int       // requests in flight
	// recent has a bit for each set that writes have lately put on or taken off.
	recent  uint64
	wrote   time.Time
	touched time.Time // by an event or a write
	listed  time.Time // by a sweep
	retags  int       // by people
}

// write is one request that changes a thread.
type write struct {
	thread       *thread
	statuses     statusSet
	began, ended time.Time
	confirmed    bool
}

type verdict int

const (
	unchanged verdict = iota
	retagged
	// doubtful is a return to a recent state: a person's, or an event that is late.
	doubtful
	// unmet is a thread that had been archived, and may have been reopened in
	// order to retag it.
	unmet
)

// hear judges the statuses that an event carries.
func (t *thread) hear(now statusSet) verdict {
	t.settle(time.Now().Add(-echoWindow))
	echo := slices.IndexFunc(t.awaited, func(w *write) bool { return w.statuses == now })
	switch {
	case now == t.seen && echo != 0:
		return unchanged
	case echo >= 0:
		t.seen, t.awaited = now, t.awaited[echo+1:]
		return unchanged
	case t.recent&(1<<now) != 0 && time.Since(t.wrote) < echoWindow:
		return doubtful
	}
	t.seen = now
	t.retags++
	return retagged
}

// settle stops waiting for the echoes of writes that ended before a time. It
// returns the sets that those of unknown outcome may have left, as in recent.
func (t *thread) settle(before time.Time) (possible uint64) {
	for len(t.awaited) > 0 && !t.awaited[0].ended.IsZero() && t.awaited[0].ended.Before(before) {
		if w := t.awaited[0]; w.confirmed {
			t.seen, possible = w.statuses, 0
		} else {
			possible |= 1 << w.statuses
		}
		t.awaited = t.awaited[1:]
	}
	return possible
}

// reconnected takes the state with which a new connection begins.
func (t *thread) reconnected(now statusSet, connected time.Time) {
	t.settle(connected)
	if len(t.awaited) > 0 {
		t.hear(now)
	} else {
		t.seen = now
	}
}

// thread returns what is known of c, which is c itself if nothing was.
func (d *directory) thread(c channel) (t *thread, known bool) {
	if t, known = d.threads[c.ID]; !known {
		t = &thread{channel: c, seen: d.statuses(c), listed: time.Now()}
		d.threads[c.ID] = t
	}
	t.Last = max(t.Last, c.Last)
	return t, known
}

func (d *directory) statuses(c channel) statusSet { return d.channels[c.Parent].statusesOf(c.Applied) }

func (t *thread) replace(c channel) {
	c.Last = max(c.Last, t.Last)
	t.channel = c
}

func (d *directory) post(t *thread) chat.Post {
	return chat.Post{
		Place: d.placeOf(t.channel), Statuses: t.seen.list(),
		Archived: t.State.Archived, Own: t.Owner == d.self, Old: t.ID < d.floor,
	}
}

// posts returns the matching threads, oldest first, but none whose state a
// write may have overtaken.
func (d *directory) posts(match func(channel) bool) []chat.Post {
	defer d.lock()()
	var posts []chat.Post
	for _, t := range slices.SortedFunc(maps.Values(d.threads), func(a, b *thread) int { return cmp.Compare(a.ID, b.ID) }) {
		if len(t.awaited) == 0 && match(t.channel) {
			posts = append(posts, d.post(t))
		}
	}
	return posts
}

// threadUpdated takes a thread from an event.
func (d *directory) threadUpdated(c channel) (chat.Post, verdict) {
	defer d.lock()()
	t, known := d.thread(c)
	t.replace(c)
	t.touched = time.Now()
	if !known {
		return d.post(t), unmet
	}
	v := t.hear(d.statuses(c))
	return d.post(t), v
}

// unlessWritten returns a post as it was first met, if its tags have not been
// written since.
func (d *directory) unlessWritten(post chat.Post) []chat.Post {
	defer d.lock()()
	if t := d.threads[parseID(post.Thread)]; t == nil || !t.wrote.IsZero() {
		return nil
	}
	return []chat.Post{post}
}

// threadsListed takes threads as they were no earlier than asOf, and returns
// those that are news. What an event or a write has said since counts for more.
func (d *directory) threadsListed(list []channel, asOf time.Time) []chat.Post {
	defer d.lock()()
	var news []chat.Post
	for _, c := range list {
		t, known := d.thread(c)
		t.listed = time.Now()
		if t.writing > 0 || t.touched.After(asOf) {
			continue
		}
		now, own := d.statuses(c), t.settle(asOf)
		changed := now != t.seen && own&(1<<now) == 0
		t.replace(c)
		t.seen = now
		if changed {
			t.retags++
		}
		if changed || !known {
			news = append(news, d.post(t))
		}
	}
	return news
}

// prune forgets the threads that a complete sweep no longer lists.
func (d *directory) prune(guild id, sweep time.Time) {
	defer d.lock()()
	maps.DeleteFunc(d.threads, func(_ id, t *thread) bool {
		return t.Guild == guild && t.writing == 0 && t.listed.Before(sweep) && t.touched.Before(sweep.Add(-echoWindow))
	})
}

// view is a thread as a write finds it.
type view struct {
	channel
	parent channel
	seen   statusSet
	retags int
	// settled means that no earlier write can still change it.
	settled bool
}

func (d *directory) view(c channel) view {
	defer d.lock()()
	t, _ := d.thread(c)
	t.settle(time.Now().Add(-echoWindow))
	return view{t.channel, d.channels[t.Parent], t.seen, t.retags, t.writing == 0 && len(t.awaited) == 0}
}

// beginWrite notes a request that is about to leave, with its tags if it sets any.
func (d *directory) beginWrite(c channel, applied []id) *write {
	defer d.lock()()
	t, _ := d.thread(c)
	w := &write{thread: t, began: time.Now()}
	t.writing++
	t.touched = w.began
	if applied == nil {
		return w
	}
	if time.Since(t.wrote) > echoWindow {
		t.recent = 0
	}
	w.statuses = d.channels[t.Parent].statusesOf(applied)
	t.recent |= 1<<t.seen | 1<<w.statuses
	t.wrote = w.began
	// A write that changes nothing may have no echo.
	if n := len(t.awaited); n > 0 && t.awaited[n-1].statuses == w.statuses {
		t.awaited[n-1] = w
	} else if n > 0 || t.seen != w.statuses {
		t.awaited = append(t.awaited, w)
	}
	return w
}

// endWrite takes the request's result.
func (d *directory) endWrite(w *write, result channel, err error) {
	defer d.lock()()
	t := w.thread
	if err == nil && (t.touched.Equal(w.began) || slices.Contains(t.awaited, w)) {
		t.replace(result)
	}
	if err != nil && !chat.Unknown.Is(err) {
		t.awaited = slices.DeleteFunc(t.awaited, func(other *write) bool { return other == w })
	}
	w.ended, w.confirmed = time.Now(), err == nil
	t.writing--
	t.touched = w.ended
}
