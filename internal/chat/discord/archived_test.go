package discord_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

func TestPrivateThreadsArchivedMeanwhileAreCaughtUp(t *testing.T) {
	for name, denied := range map[string]int64{"as a manager": 0, "as a member": discordgo.PermissionManageThreads} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Deny(w.main, w.Bot, denied)
			w.start()
			oldest := w.StartPrivateThread(w.main, w.Owner, w.Bot)
			w.flush()
			want := []string{"on the last page"}
			w.restart(func() {
				w.Say(oldest, w.Owner, "on the last page")
				w.Archive(oldest)
				for range 120 {
					w.Archive(w.StartPrivateThread(w.main, w.Owner, w.Bot))
				}
				uninvited := w.StartPrivateThread(w.main, w.Owner)
				w.Say(uninvited, w.Owner, "uninvited")
				w.Archive(uninvited)
			})
			if denied == 0 {
				want = append(want, "uninvited")
			}
			equal(t, "messages", slices.Sorted(slices.Values(w.flush().Texts())), want)
			equal(t, "forbidden requests", w.count(http.StatusForbidden), 0)
		})
	}
}

func TestAPrivateThreadOlderThanTheInstallIsCaughtUp(t *testing.T) {
	w := newWorld(t)
	thread := w.StartPrivateThread(w.main, w.Owner, w.Bot)
	w.start().restart(func() {
		w.Say(thread, w.Owner, "between us")
		w.Archive(thread)
	})
	equal(t, "messages", w.flush().Texts(), []string{"between us"})
}

func TestAServerWithoutPrivateThreadsIsAskedForThemOnlyAfterALongAbsence(t *testing.T) {
	w := newWorld(t)
	routes := w.requests(func() { w.start().restart(func() {}) })
	equal(t, "requests", slices.DeleteFunc(routes, func(route string) bool { return !strings.HasSuffix(route, "/private") }), nil)

	w.restart(func() {
		const discordEpoch = 1420070400000
		left := fmt.Sprintf(`"%d"`, (time.Now().Add(-2*time.Hour).UnixMilli()-discordEpoch)<<22)
		w.must(w.sink.Receive(t.Context(), nil, chat.Mark{Key: "floor", Value: left}, chat.Mark{Key: "cursors"}))
		thread := w.StartPrivateThread(w.main, w.Owner, w.Bot)
		w.Say(thread, w.Owner, "between us")
		w.Archive(thread)
	})
	equal(t, "messages", w.flush().Texts(), []string{"between us"})
}
