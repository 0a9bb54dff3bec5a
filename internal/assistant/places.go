package assistant

import (
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/mindsets"
)

// Place returns where a mindset lives: its first forum, or else its first
// channel. The local board comes last. Until the accounts that could hold it
// have connected, known is false.
func (a *Assistant) Place(id journal.MindsetID) (place chat.Place, known bool) {
	return a.place(id, func(accounts.State) bool { return true }, (*Settings).refs)
}

// BoardPlace is Place for what is meant for the owner: it must be named by a binding, on a service
// that holds tickets. Any other group is one that the bot listens in, and may have anyone as its readers.
func (a *Assistant) BoardPlace(id journal.MindsetID) (place chat.Place, known bool) {
	return a.place(id, holdsTickets, (*Settings).boundRefs)
}

// place is Place among the accounts that fit, and the chats that list returns.
func (a *Assistant) place(id journal.MindsetID, fit func(accounts.State) bool,
	list func(*Settings, journal.MindsetID, chat.Account) []string,
) (best chat.Place, known bool) {
	s := a.Settings()
	for _, local := range []bool{false, true} {
		for _, account := range a.Accounts.States() {
			refs := list(s, id, account.Account)
			switch {
			case account.Local != local || account.Ended || len(refs) == 0 || !fit(account):
				continue
			case !account.Arranged:
				return chat.Place{}, false
			}
			for _, ref := range refs {
				found, ok := account.Found.Channels[ref]
				better := best.Chat == "" || best.Kind != chat.Forum && found.Kind == chat.Forum
				if ok && found.Thread == "" && better {
					best = found
				}
			}
		}
		if best.Chat != "" {
			break
		}
	}
	return best, true
}

// boundRefs lists the chats of an account that a mindset's bindings name.
func (s *Settings) boundRefs(id journal.MindsetID, account chat.Account) (refs []string) {
	for _, b := range s.Roster.Bindings {
		if b.Mindset == id && b.Covers(account) && b.Chat != "" && b.Chat != mindsets.Any {
			refs = append(refs, b.Chat)
		}
	}
	return refs
}

// refs adds to boundRefs the listed channels of an account that is all the mindset's own.
func (s *Settings) refs(id journal.MindsetID, account chat.Account) []string {
	refs := s.boundRefs(id, account)
	for _, rule := range s.Access[account].Rules {
		listed := chat.Place{Address: chat.Address{Account: account, Chat: chat.ChatID(rule.Chat)}, Kind: chat.Channel, Space: rule.Space}
		if rule.Chat != "" && !rule.Off && s.Roster.Route(listed, chat.User{}, chat.Surroundings{}).Mindset == id {
			refs = append(refs, rule.Chat)
		}
	}
	return refs
}

// AccountsFor returns the accounts in the order in which a mindset should try them
// for a DM: last come those whose DMs belong to a separate agent other than it.
func (a *Assistant) AccountsFor(id journal.MindsetID) []accounts.State {
	var own, others []accounts.State
	roster := a.Settings().Roster
	for _, account := range a.Accounts.States() {
		dm := chat.Place{Address: chat.Address{Account: account.Account}, Kind: chat.Direct}
		m, _ := roster.Get(roster.Route(dm, account.Found.Owner, account.Found).Mindset)
		if m.Separate && m.ID != id {
			others = append(others, account)
		} else {
			own = append(own, account)
		}
	}
	return append(own, others...)
}
