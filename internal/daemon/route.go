package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/config"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/mindsets"
)

// RouteQuery asks which mindset would answer a message.
var RouteQuery = Query[RouteQuestion, RouteAnswer]{"route", (*App).explainRoute}

// RouteQuestion describes the message.
type RouteQuestion struct {
	Account, Channel, Thread, Server, Sender string
	Roles                                    []string
	Direct                                   bool
}

// RouteAnswer says who would answer, and why.
type RouteAnswer struct {
	Account      string            `json:"account"`
	Heard        bool              `json:"heard"`
	Mindset      journal.MindsetID `json:"mindset,omitempty"`
	Why          string            `json:"why"`
	NeedsMention bool              `json:"needsMention"`
	Ticket       forum.Number      `json:"ticket,omitempty"`
	OpensTicket  bool              `json:"opensTicket"`
	// Resolved is false if the account has not connected, so names were matched as written.
	Resolved bool `json:"resolved"`
}

func (a *App) explainRoute(_ context.Context, q RouteQuestion) (RouteAnswer, error) {
	account, err := a.namedAccount(q.Account)
	if err != nil {
		return RouteAnswer{}, err
	}
	found := account.Found
	if !account.Arranged {
		found = assumeSurroundings(account.Account, a.Intake.Layout(account.Account))
	}
	var v intake.Verdict
	err = a.Journal.Update(func(tx *journal.Tx) {
		found.Owner.ID = cmp.Or(found.Owner.ID, tx.UserOn(account.Account.Service, journal.Owner).ID, "owner")
		sender := chat.User{ID: cmp.Or(config.SenderID(account.Account.Service, q.Sender), found.Owner.ID)}
		for _, role := range q.Roles {
			sender.Roles = append(sender.Roles, chat.RoleID(role))
		}
		v = a.Intake.Explain(tx, q.place(tx, account.Account, found, a.Settings().Access[account.Account]), sender, found)
	})
	answer := RouteAnswer{Account: account.Account.String(), Resolved: account.Arranged}
	switch {
	case v.Off:
		answer.Why = "the settings under channels." + string(account.Account.Service) + " turn this place off, or list only others"
	case !v.Heard:
		answer.Why = "the sender is not the owner, a member, or on the list for this place (allowFrom, users or roles)"
	default:
		answer.Heard, answer.Mindset, answer.Why = true, v.Mindset, reason(v)
		answer.NeedsMention, answer.Ticket, answer.OpensTicket = v.NeedsMention, v.Ticket, v.OpensTicket
	}
	return answer, err
}

func reason(v intake.Verdict) string {
	switch {
	case v.Ticket != 0:
		return fmt.Sprintf("the thread is its ticket %d", v.Ticket)
	case strings.HasPrefix(string(v.Mindset), string(mindsets.MemberAgent(""))):
		return "a member's direct messages go to their own agent"
	}
	return v.Tier.String()
}

func (a *App) namedAccount(name string) (accounts.State, error) {
	var choices []string
	for _, st := range a.Accounts.States() {
		if st.Local {
			continue
		}
		if slices.Contains([]string{"", st.Account.String(), string(st.Account.Service), string(st.Account.ID)}, name) {
			return st, nil
		}
		choices = append(choices, st.Account.String())
	}
	if len(choices) == 0 {
		return accounts.State{}, errors.New("no chat service is set up, and on the board each mindset has a chat of its own: " +
			"`justin init` adds Discord")
	}
	return accounts.State{}, fmt.Errorf("there is no account %q: choose one of %s", name, strings.Join(choices, ", "))
}

// assumeSurroundings takes each of a layout's references to be a chat of that name.
func assumeSurroundings(account chat.Account, layout chat.Layout) chat.Surroundings {
	found := chat.Surroundings{Channels: map[string]chat.Place{}}
	for _, want := range layout.Channels {
		name, isForum := strings.CutSuffix(want.Ref, "-forum")
		place := chat.Place{Address: chat.Address{Account: account, Chat: chat.ChatID(name)}, Kind: chat.Channel, Name: name}
		if isForum {
			place.Kind = chat.Forum
		}
		found.Channels[want.Ref] = place
	}
	return found
}

// place finds what the question means, as far as it is known.
func (q RouteQuestion) place(tx *journal.Tx, account chat.Account, found chat.Surroundings, access intake.Access) chat.Place {
	if q.Direct {
		return chat.Place{Address: chat.Address{Account: account, Chat: "direct"}, Kind: chat.Direct}
	}
	name, thread := strings.TrimPrefix(q.Channel, "#"), chat.ThreadID(q.Thread)
	if known := tx.ThreadAddress(account.Service, chat.ThreadID(name)); known.Chat != "" {
		name, thread = string(known.Chat), known.Thread
	}
	place := chat.Place{Address: chat.Address{Account: account, Chat: chat.ChatID(name)}, Kind: chat.Channel}
	for _, rule := range access.Rules {
		place.Space = cmp.Or(place.Space, rule.Space)
	}
	for _, ref := range slices.Sorted(maps.Keys(found.Channels)) {
		known := found.Channels[ref]
		known.Space = cmp.Or(known.Space, ruledSpace(access, ref))
		if ref == name || known.Thread == "" && (string(known.Chat) == name || strings.EqualFold(known.Name, name)) {
			known.Space = cmp.Or(known.Space, place.Space)
			place = known
			break
		}
		place.Space = cmp.Or(place.Space, known.Space)
	}
	place.Space, place.Thread = cmp.Or(chat.SpaceID(q.Server), place.Space), cmp.Or(thread, place.Thread)
	if place.Kind == chat.Forum && place.Thread == "" {
		place.Thread = "new post"
	}
	return place
}

// ruledSpace returns the server under which the settings list a chat, if any.
func ruledSpace(access intake.Access, ref string) chat.SpaceID {
	if i := slices.IndexFunc(access.Rules, func(r chat.Rule) bool { return r.Chat == ref }); i >= 0 {
		return access.Rules[i].Space
	}
	return ""
}
