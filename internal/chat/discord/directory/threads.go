package directory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// echoWindow is how late an event about a write may come.
const echoWindow = 30 * time.Second

// thread tells a person's change of status from the echo of the bot's own, as
// Discord does not say who changed a tag. The directory's lock guards it.
type thread struct {
	api.Channel
	seen    api.StatusSet // as Discord last reported it
	awaited []*Write      // whose echo has not come, oldest first
	writing int           // requests in flight
	// recent has a bit for each set that writes have lately put on or taken off.
	recent  uint64
	wrote   time.Time
	touched time.Time // by an event or a write
	listed  time.Time // by a sweep
	retags  int       // by people
}

// Write is one request that changes a thread.
type Write struct {
	thread       *thread
	statuses     api.StatusSet
	began, ended time.Time
	confirmed    bool
}

// Verdict says whether an event shows that a person changed a post's status.
type Verdict int

// The verdicts.
const (
	Unchanged Verdict = iota
	Retagged
	// Doubtful is a return to a recent state: a person's, or an event that is late.
	Doubtful
	// FirstSeen is a thread that had been archived, and may have been reopened in
	// order to retag it.
	FirstSeen
)

// hear judges the statuses that an event carries.
func (t *thread) hear(now api.StatusSet) Verdict {
	t.expireEchoes(time.Now().Add(-echoWindow))
	echo := slices.IndexFunc(t.awaited, func(w *Write) bool { return w.statuses == now })
	switch {
	case now == t.seen && echo != 0:
		return Unchanged
	case echo >= 0:
		t.seen, t.awaited = now, t.awaited[echo+1:]
		return Unchanged
	case t.recent&(1<<now) != 0 && time.Since(t.wrote) < echoWindow:
		return Doubtful
	}
	t.seen = now
	t.retags++
	return Retagged
}

// expireEchoes stops waiting for the echoes of writes that ended before a time. It
// returns the sets that those of unknown outcome may have left, as in recent.
func (t *thread) expireEchoes(before time.Time) (possible uint64) {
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
func (t *thread) reconnected(now api.StatusSet, connected time.Time) {
	t.expireEchoes(connected)
	if len(t.awaited) > 0 {
		t.hear(now)
	} else {
		t.seen = now
	}
}

// thread returns what is known of c, which is c itself if nothing was.
func (d *Directory) thread(c api.Channel) (t *thread, known bool) {
	if t, known = d.threads[c.ID]; !known {
		t = &thread{Channel: c, seen: d.statuses(c), listed: time.Now()}
		d.threads[c.ID] = t
	}
	t.Last = max(t.Last, c.Last)
	return t, known
}

func (d *Directory) statuses(c api.Channel) api.StatusSet {
	return d.channels[c.Parent].StatusesOf(c.Applied)
}

func (t *thread) replace(c api.Channel) {
	c.Last = max(c.Last, t.Last)
	t.Channel = c
}

func (d *Directory) post(t *thread) chat.Post {
	return chat.Post{
		Place: d.placeOf(t.Channel), Statuses: t.seen.List(),
		Archived: t.State.Archived, Own: t.Owner == d.self, Old: t.ID < d.floor,
	}
}

// Posts returns the matching threads, oldest first, but none whose state a
// write may have overtaken.
func (d *Directory) Posts(match func(api.Channel) bool) []chat.Post {
	defer d.lock()()
	var posts []chat.Post
	for _, t := range slices.SortedFunc(maps.Values(d.threads), func(a, b *thread) int { return cmp.Compare(a.ID, b.ID) }) {
		if len(t.awaited) == 0 && match(t.Channel) {
			posts = append(posts, d.post(t))
		}
	}
	return posts
}

// ThreadUpdated takes a thread from an event.
func (d *Directory) ThreadUpdated(c api.Channel) (chat.Post, Verdict) {
	defer d.lock()()
	t, known := d.thread(c)
	t.replace(c)
	t.touched = time.Now()
	if !known {
		return d.post(t), FirstSeen
	}
	v := t.hear(d.statuses(c))
	return d.post(t), v
}

// UnlessWritten returns a post as it was first met, if its tags have not been
// written since.
func (d *Directory) UnlessWritten(post chat.Post) []chat.Post {
	defer d.lock()()
	if t := d.threads[api.ParseID(post.Thread)]; t == nil || !t.wrote.IsZero() {
		return nil
	}
	return []chat.Post{post}
}

// ThreadsListed takes threads as they were no earlier than asOf, and returns
// those that are news. What an event or a write has said since counts for more.
func (d *Directory) ThreadsListed(list []api.Channel, asOf time.Time) []chat.Post {
	defer d.lock()()
	var news []chat.Post
	for _, c := range list {
		t, known := d.thread(c)
		t.listed = time.Now()
		if t.writing > 0 || t.touched.After(asOf) {
			continue
		}
		now, own := d.statuses(c), t.expireEchoes(asOf)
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

// Prune forgets the threads that a complete sweep no longer lists.
func (d *Directory) Prune(guild api.ID, sweep time.Time) {
	defer d.lock()()
	maps.DeleteFunc(d.threads, func(_ api.ID, t *thread) bool {
		return t.Guild == guild && t.writing == 0 && t.listed.Before(sweep) && t.touched.Before(sweep.Add(-echoWindow))
	})
}

// View is a thread as a write finds it.
type View struct {
	api.Channel
	Forum  api.Channel // or whatever else its parent is
	Seen   api.StatusSet
	Retags int
	// Idle means that no earlier write can still change it.
	Idle bool
}

// View returns a thread's present state.
func (d *Directory) View(c api.Channel) View {
	defer d.lock()()
	t, _ := d.thread(c)
	t.expireEchoes(time.Now().Add(-echoWindow))
	return View{t.Channel, d.channels[t.Parent], t.seen, t.retags, t.writing == 0 && len(t.awaited) == 0}
}

// BeginWrite notes a request that is about to leave, with its tags if it sets any.
func (d *Directory) BeginWrite(c api.Channel, applied []api.ID) *Write {
	defer d.lock()()
	t, _ := d.thread(c)
	w := &Write{thread: t, began: time.Now()}
	t.writing++
	t.touched = w.began
	if applied == nil {
		return w
	}
	if time.Since(t.wrote) > echoWindow {
		t.recent = 0
	}
	w.statuses = d.channels[t.Parent].StatusesOf(applied)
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

// EndWrite takes the request's result.
func (d *Directory) EndWrite(w *Write, result api.Channel, err error) {
	defer d.lock()()
	t := w.thread
	if err == nil && (t.touched.Equal(w.began) || slices.Contains(t.awaited, w)) {
		t.replace(result)
	}
	if err != nil && !chat.Unknown.Is(err) {
		t.awaited = slices.DeleteFunc(t.awaited, func(other *Write) bool { return other == w })
	}
	w.ended, w.confirmed = time.Now(), err == nil
	t.writing--
	t.touched = w.ended
}
