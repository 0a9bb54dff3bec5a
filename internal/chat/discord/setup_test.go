package discord_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord/discordtest"
)

func (w *world) names() (names []string) {
	for _, c := range w.Channels() {
		names = append(names, fmt.Sprint(c.Name, " with ", len(c.Tags), " tags"))
	}
	return names
}

func (w *world) resolved(ref string) chat.Place {
	all := w.sink.Record().Arranged
	return all[len(all)-1].Channels[ref]
}

func (w *world) awaitWarning(text string) {
	w.t.Helper()
	w.await("a warning with "+text, func(r chattest.Record) bool { return strings.Contains(strings.Join(r.Warnings, "\n"), text) })
}

func TestFirstStartMakesPrivateChannels(t *testing.T) {
	w := emptyWorld(t, "justin", "dev-forum")
	early, late := w.AddUser("early"), w.AddUser("late")
	w.sink.Wants.People = []chat.UserID{chat.UserID(early.ID)}
	w.start()
	equal(t, "channels", w.names(), []string{"justin with 0 tags", "dev with 6 tags"})
	equal(t, "owner", w.sink.Record().Arranged[0].Owner, chat.User{ID: chat.UserID(w.Owner.ID), Name: "owner"})
	dev := string(w.resolved("dev-forum").Chat)
	sees := func() []bool { return []bool{w.Sees(w.Owner, dev), w.Sees(early, dev), w.Sees(late, dev)} }
	equal(t, "who sees it", sees(), []bool{true, true, false})

	w.restart(func() { w.sink.Wants.People = []chat.UserID{chat.UserID(late.ID)} })
	equal(t, "who sees it now", sees(), []bool{true, false, true})
	equal(t, "warnings", w.sink.Record().Warnings, nil)
}

func TestChannelBehindALostAnswerIsNotMadeTwice(t *testing.T) {
	w := emptyWorld(t, "dev-forum")
	w.Inject(discordtest.Fault{Route: "POST /guilds/*/channels", Times: 1, Cut: true, Applied: true})
	w.start().await("the forum", func(r chattest.Record) bool { return len(r.Arranged[len(r.Arranged)-1].Channels) == 1 })
	equal(t, "channels", w.names(), []string{"dev with 6 tags"})
}

func TestWhatExistsIsAdopted(t *testing.T) {
	w := emptyWorld(t, "dev-forum", "ops-forum")
	w.AddChannel("dev")
	w.dev = w.AddForum("dev", "📝 To-Do", "IN_PROGRESS", "Canceled", "Review 2")
	w.Update(w.dev, func(c *discordtest.Channel) { c.Tags[3].Emoji, c.Tags[3].Moderated = "🐛", true })
	w.AddForum("ops")
	exact, post, before := w.AddChannel("ops-forum"), w.Post(w.dev, w.Owner, "Old", "old", "📝 To-Do"), w.Channel(w.dev).Tags
	w.sink.Wants.Channels = append(w.sink.Wants.Channels, chat.Want{Ref: post, Bound: true}, chat.Want{Ref: "only-looked-up"})
	w.start()

	equal(t, "channels", w.names(), []string{"dev with 0 tags", "dev with 7 tags", "ops with 0 tags", "ops-forum with 0 tags"})
	equal(t, "the owner's tags", w.Channel(w.dev).Tags[:4], before)
	equal(t, "addresses", []chat.Address{w.resolved("dev-forum").Address, w.resolved("ops-forum").Address, w.resolved(post).Address},
		[]chat.Address{w.at(w.dev), w.at(exact), w.at(post)})
	equal(t, "reports", reported(w.sink.Record(), post), [][]chat.Status{{chat.Todo}})
	w.show(post, chat.InProgress)
	equal(t, "tags", w.Tags(post), []string{"IN_PROGRESS"})
	w.awaitWarning("only-looked-up")
}

func TestRenamedOrHiddenChannelIsKeptAndADeletedOneRemade(t *testing.T) {
	w := newWorld(t).start()
	w.restart(func() {
		w.Update(w.main, func(c *discordtest.Channel) { c.Name = "chief" })
		w.Deny(w.dev, w.Bot, discordgo.PermissionViewChannel)
	})
	equal(t, "channels", w.names(), []string{"chief with 0 tags", "dev with 7 tags"})
	equal(t, "the renamed one", w.resolved("justin").Address, w.at(w.main))
	w.awaitWarning("in #dev, open Edit Channel, Permissions, add the bot and allow it View Channels")
	w.Remove(w.main)
	w.AwaitChannel("justin")
}

func TestNewMindsetNeedsNoRestart(t *testing.T) {
	w := newWorld(t)
	sink := &changingSink{Sink: w.sink}
	w.run(sink)
	sink.layout.Store(new(bound("justin", "dev-forum", "pa-forum")))
	w.adapter.Rearrange()
	w.Post(w.AwaitChannel("pa"), w.Owner, "First", "at once")
	equal(t, "the forum", w.sink.AwaitMessage(t, "at once").Place.Chat, w.resolved("pa-forum").Chat)
}

func TestServerWithoutTheOwnerIsLeftAlone(t *testing.T) {
	w := emptyWorld(t, "justin", "dev-forum", "pa-forum")
	w.AddChannel("justin")
	w.AddForum("dev")
	w.Leave(w.Owner)
	w.start()
	equal(t, "channels", w.names(), []string{"justin with 0 tags", "dev with 0 tags"})
	equal(t, "resolved", w.sink.Record().Arranged[0].Channels, nil)
}

func TestInviteLinkGrantsWhatTheLayoutNeeds(t *testing.T) {
	w := emptyWorld(t, "justin", "dev-forum")
	w.Leave(w.Bot)
	w.start()
	asked := func(layout chat.Layout) int64 {
		findings := w.adapter.Check(t.Context(), layout)
		n, err := strconv.ParseInt(regexp.MustCompile(`\d+$`).FindString(findings[len(findings)-1].Fix), 10, 64)
		w.must(err)
		return n
	}
	equal(t, "for a bot that only answers", asked(chat.Layout{}), 309237746688)
	equal(t, "for the default layout", asked(w.sink.Wants), 326686051344)

	w.SetPermissions(asked(w.sink.Wants))
	w.Join(w.Bot)
	w.dev = w.AwaitChannel("dev")
	w.show(w.post(), chat.Done)
	equal(t, "warnings", w.sink.Record().Warnings, nil)
	equal(t, "forbidden requests", w.count(http.StatusForbidden), 0)
}

func TestMissingPermissionIsNamedAndItsGrantNoticed(t *testing.T) {
	w := emptyWorld(t, "justin")
	w.SetPermissions(discordgo.PermissionViewChannel)
	w.start().awaitWarning("Manage Channels")
	w.SetPermissions(discordgo.PermissionViewChannel | discordgo.PermissionManageChannels)
	w.awaitWarning("in #justin, open Edit Channel, Permissions, add the bot and allow it Send Messages, ")
}

func TestCheckNamesEachFaultAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.RefuseLogin(w.Bot, 4014)
	w.Deny(w.dev, w.Bot, discordgo.PermissionManageThreads)
	var problems []string
	routes := w.requests(func() {
		for _, f := range adapterFor(w.Server, w.Bot.Token).Check(t.Context(), bound("justin", "dev-forum", "pa-forum", "123456789012345678")) {
			if f.Problem != "" && f.Fix != "" {
				problems = append(problems, f.Subject+": "+f.Problem)
			}
		}
	})
	equal(t, "problems", problems, []string{
		"Message Content Intent: it is off, so Discord refuses the login",
		"#dev: the bot lacks Manage Threads",
		"channel 123456789012345678: it does not exist",
	})
	equal(t, "writes", slices.DeleteFunc(routes, func(route string) bool { return strings.HasPrefix(route, "GET ") }), nil)
	equal(t, "logins", w.Logins(), 0)
}

func TestARuleUnderTheWrongServerIsNamed(t *testing.T) {
	w := newWorld(t)
	w.sink.Wants.Channels[0].RuledIn = []chat.SpaceID{chat.SpaceID(w.Guild), "123456789012345678"}
	const problem = "it is listed under server 123456789012345678 but stands for a channel of server"
	w.start().awaitWarning(problem)
	equal(t, "failed checks", strings.Count(fmt.Sprint(w.adapter.Check(t.Context(), w.sink.Wants)), "it is listed under"), 1)
}

func TestPostsThatASweepHasPassedAreAdoptedWhenTheirForumIsBound(t *testing.T) {
	w := newWorld(t).start()
	legal := w.AddForum("legal")
	passed, unread := w.Post(legal, w.Owner, "Lease", "ignored, as the forum was not bound"), ""
	w.restart(func() {
		unread = w.Post(legal, w.Owner, "Will", "still to be caught up on")
		w.must(w.sink.Receive(t.Context(), nil, chat.Mark{Key: "cursors", Value: fmt.Sprintf("{%q:%q}", w.Guild, unread)}))
		w.sink.Wants = bound("legal-forum")
	})
	old := map[string]bool{}
	for _, p := range w.sink.Record().Posts {
		old[string(p.Thread)] = p.Old
	}
	equal(t, "which posts are old", old, map[string]bool{passed: true, unread: false})
}
