package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/config"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/mindsets"
)

var routeQuery = query[routeQuestion, routeAnswer]{"route", (*app).explainRoute}

type routeQuestion struct {
	Account, Channel, Thread, Server, Sender string
	Roles                                    []string
	Direct                                   bool
}

func (c *cli) routeCommand() *cobra.Command {
	var q routeQuestion
	cmd := &cobra.Command{
		Use:   "route [CHANNEL]",
		Short: "Say which mindset would answer somewhere, and why",
		Long: `Say which mindset would answer a message, and why, without sending one. CHANNEL is
a channel's name or ID, or the ID of a thread that justin has been in.

Only the running assistant knows which ID goes with which name. Without it, name
a channel as justin.yaml does.`,
		Example: `  justin route dev
  justin route --dm --account telegram --sender 4242
  justin route general --thread 1290000000000000000 --sender 1180000000000000000`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Channel = strings.Join(args, "")
			if q.Direct == (q.Channel != "") {
				return errors.New("name either a channel, as in `justin route dev`, or --dm")
			}
			answer, err := routeQuery.put(cmd.Context(), c, q)
			return present(cmd, answer, err)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&q.Direct, "dm", false, "a direct message, in place of a channel")
	flags.StringVar(&q.Thread, "thread", "", "the `ID` of a thread or topic in the channel")
	flags.StringVar(&q.Account, "account", "", "a `service`, an account, or both as discord/work (default: the first)")
	flags.StringVar(&q.Server, "server", "", "the `ID` of the server or workspace")
	flags.StringVar(&q.Sender, "sender", "", "the `ID` of who writes (default: the owner)")
	flags.StringSliceVar(&q.Roles, "role", nil, "the `ID` of a role that the sender has")
	return withJSON(cmd)
}

type routeAnswer struct {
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

func (a *app) explainRoute(_ context.Context, q routeQuestion) (routeAnswer, error) {
	account, err := a.namedAccount(q.Account)
	if err != nil {
		return routeAnswer{}, err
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
	answer := routeAnswer{Account: account.Account.String(), Resolved: account.Arranged}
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

func (a *app) namedAccount(name string) (accounts.State, error) {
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
func (q routeQuestion) place(tx *journal.Tx, account chat.Account, found chat.Surroundings, access intake.Access) chat.Place {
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

func (r routeAnswer) String() string {
	text := fmt.Sprintf("Nobody answers on %s: %s.", r.Account, r.Why)
	if r.Heard {
		text = fmt.Sprintf("%s answers on %s: %s.", r.Mindset, r.Account, r.Why)
	}
	if r.NeedsMention {
		text += "\nOnly a message that mentions the bot is answered there."
	}
	if r.OpensTicket {
		text += "\nA new post there is a ticket."
	}
	if !r.Resolved {
		text += "\nThe account is not connected, so the channel was matched only as justin.yaml writes it."
	}
	return text
}
