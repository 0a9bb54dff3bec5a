package uplink_test

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/uplink"
)

func TestDelaysGrowAndStartAgainAfterASoundConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var delays []time.Duration
		ended := time.Now()
		err := uplink.Retry(t.Context(), func() error {
			delays = append(delays, time.Since(ended))
			defer func() { ended = time.Now() }()
			switch len(delays) {
			case 12:
				time.Sleep(time.Hour)
			case 13:
				return uplink.Later(5*time.Minute, errors.New("slow down"))
			case 14:
				return uplink.Refused("bad token", "change it")
			}
			return errors.New("dropped")
		}, func(error) {})
		if !errors.Is(err, chat.ErrRefused) || len(delays) != 14 {
			t.Fatalf("ended with %v after %d attempts", err, len(delays))
		}
		if delays[1] > time.Second || delays[11] < 30*time.Second || delays[11] > time.Minute || delays[12] > time.Second || delays[13] != 5*time.Minute {
			t.Errorf("the delays were %v", delays)
		}
	})
}

func TestRepliesOvertakeProgressAndChatsDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer := uplink.NewPacer(uplink.Pace{Every: time.Millisecond, Burst: 100}, func(chat.ChatID) uplink.Pace {
			return uplink.Pace{Every: time.Second, Burst: 3}
		})
		waited := func(id chat.ChatID, background bool) time.Duration {
			began := time.Now()
			if err := pacer.Wait(t.Context(), chat.Outgoing{To: chat.Address{Chat: id}, Background: background}); err != nil {
				t.Fatal(err)
			}
			return time.Since(began)
		}
		for range 10 {
			waited("busy", true)
		}
		if first, other, second := waited("busy", false), waited("quiet", false), waited("busy", false); first != 0 || other != 0 || second != time.Second {
			t.Errorf("a reply waited %v, another chat %v, the next reply %v", first, other, second)
		}
	})
}

// idle is an adapter that only learns from the messages that it is handed.
type idle struct {
	chat.Adapter
	uplink.Keeper
	heard []chat.Message
}

func (a idle) Run(ctx context.Context, sink chat.Sink) error {
	none := func(string) (chat.Place, bool) { return chat.Place{}, false }
	return a.Keep(ctx, sink, none, func(ctx context.Context, link *uplink.Link) error {
		err := link.Arrange(ctx)
		for _, m := range a.heard {
			err = errors.Join(err, link.Take(ctx, m))
		}
		if err != nil {
			return err
		}
		link.Online()
		<-ctx.Done()
		return ctx.Err()
	})
}

func TestANameGoesToTheFirstChatOfAListedPerson(t *testing.T) {
	in := func(id chat.ChatID, name string, sender chat.UserID) chat.Message {
		return chat.Message{Sender: chat.User{ID: sender}, Place: chat.Place{Address: chat.Address{Chat: id, Thread: "7"}, Name: name}}
	}
	sink := &chattest.Sink{Wants: chat.Layout{People: []chat.UserID{"owner"}, Channels: []chat.Want{{Ref: "ops"}}}}
	stop := chattest.Start(t, idle{Keeper: uplink.NewKeeper(chat.Account{}, nil), heard: []chat.Message{
		in("fake", "ops", "stranger"), in("real", "Ops", "owner"), in("other", "Family", "owner"),
	}}, sink)
	stop()

	sink = sink.Restarted()
	adapter := idle{Keeper: uplink.NewKeeper(chat.Account{}, nil), heard: []chat.Message{in("later", "ops", "owner")}}
	chattest.Start(t, adapter, sink)
	sink.Wants.Channels = []chat.Want{{Ref: "ops"}, {Ref: "#family"}}
	adapter.Rearrange()
	found := sink.Await(t, "the new layout", func(r chattest.Record) bool { return len(r.Arranged) == 2 }).Arranged[1].Channels
	if found["ops"].Address != (chat.Address{Chat: "real"}) || found["#family"].Chat != "other" {
		t.Errorf("found %+v", found)
	}
}

func TestAServiceThatCannotBeReachedIsTriedEveryEightSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries []time.Time
		_ = uplink.Retry(t.Context(), func() error {
			if tries = append(tries, time.Now()); len(tries) == 20 {
				return nil
			}
			return uplink.Unanswered("Telegram", &net.OpError{Op: "dial", Err: errors.New("network is unreachable")})
		}, func(error) {})
		if delay := tries[19].Sub(tries[18]); delay != 8*time.Second {
			t.Errorf("the last delay was %v", delay)
		}
	})
}

func TestALinkLeadsOnlyToItsServerOrIntoADomain(t *testing.T) {
	for link, want := range map[string]bool{
		"http://api.test:8080/file": true, "https://files.chat.test/1": true, "https://chat.test/1": true,
		"http://api.test:80/file": false, "http://api.test/file": false, "https://api.test:8080/file": false,
		"http://files.chat.test/1": false, "https://otherchat.test/1": false, "https://chat.test.other.test/1": false,
		"https://chat.test@other.test/1": false, "/file": false, "": false,
	} {
		if uplink.Leads(link, "http://api.test:8080/v1", "chat.test") != want {
			t.Errorf("%q: want %v", link, want)
		}
	}
}
