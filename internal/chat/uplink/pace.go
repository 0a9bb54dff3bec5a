package uplink

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"justin/internal/chat"
	"justin/internal/retry"
)

// Pace allows Burst requests at once, and after that one each Every.
type Pace struct {
	Every time.Duration
	Burst int
}

// Limiter returns a new limiter with this pace.
func (p Pace) Limiter() *rate.Limiter { return rate.NewLimiter(rate.Every(p.Every), p.Burst) }

// EverySecond is the pace that most services ask for in a chat.
func EverySecond(chat.ChatID) Pace { return Pace{Every: time.Second, Burst: 5} }

// Pacer spaces out an account's requests, in each chat and overall.
type Pacer struct {
	overall *rate.Limiter
	paceIn  func(chat.ChatID) Pace

	mu    sync.Mutex
	chats map[chat.ChatID]*rate.Limiter
}

// NewPacer returns a pacer that has seen no request.
func NewPacer(overall Pace, paceIn func(chat.ChatID) Pace) *Pacer {
	return &Pacer{overall: overall.Limiter(), paceIn: paceIn, chats: map[chat.ChatID]*rate.Limiter{}}
}

// Wait returns when out may be sent. One in the background leaves the last
// request of its chat's burst to a reply.
func (p *Pacer) Wait(ctx context.Context, out chat.Outgoing) error {
	limiter := p.limiter(out.To.Chat)
	for out.Background && limiter.Tokens() < 2 {
		if err := retry.Sleep(ctx, p.paceIn(out.To.Chat).Every/2); err != nil {
			return Later(0, err)
		}
	}
	for _, l := range []*rate.Limiter{limiter, p.overall} {
		if err := l.Wait(ctx); err != nil {
			return Later(0, err)
		}
	}
	return nil
}

func (p *Pacer) limiter(id chat.ChatID) *rate.Limiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chats[id] == nil {
		maps.DeleteFunc(p.chats, func(_ chat.ChatID, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
		p.chats[id] = p.paceIn(id).Limiter()
	}
	return p.chats[id]
}
