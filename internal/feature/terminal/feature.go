package terminal

import (
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/intake"
	"justin/internal/turn"
	"justin/mindsets"
)

// Feature connects the terminal as an account on which the owner can reach each mindset.
func (t *Terminal) Feature() assistant.Feature {
	return assistant.Feature{
		Ending: t.Ending,
		Prepare: func(s *assistant.Settings) (func(), error) {
			s.Accounts = append(s.Accounts, accounts.Config{Account: Account, Local: true, Open: func() chat.Adapter { return t }})
			s.Access[Account] = intake.Access{Rules: []chat.Rule{{}}}
			for _, m := range s.Roster.Mindsets {
				own := mindsets.Binding{Mindset: m.ID, Service: Service, Space: chat.SpaceID(m.ID)}
				s.Roster.Bindings = append(s.Roster.Bindings, own)
			}
			paceOf := s.Pace
			s.Pace = func(service chat.Service) turn.Pace {
				pace := paceOf(service)
				if service == Service {
					pace.Window = 0 // a request comes whole
				}
				return pace
			}
			return nil, nil
		},
	}
}
