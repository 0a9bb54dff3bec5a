package daemon

import (
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/config"
	"justin/internal/feature/terminal"
	"justin/internal/intake"
	"justin/internal/turn"
	"justin/mindsets"
)

// terminalPart connects the terminal as an account on which the owner can reach each mindset.
func terminalPart(console *terminal.Terminal) part {
	return part{
		Feature: assistant.Feature{Ending: console.Ending},
		adjust: func(_ *config.Config, s *assistant.Settings) error {
			s.Accounts = append(s.Accounts, accounts.Config{Account: terminal.Account, Local: true, Open: func() chat.Adapter { return console }})
			s.Access[terminal.Account] = intake.Access{Rules: []chat.Rule{{}}}
			for _, m := range s.Roster.Mindsets {
				own := mindsets.Binding{Mindset: m.ID, Service: terminal.Service, Space: chat.SpaceID(m.ID)}
				s.Roster.Bindings = append(s.Roster.Bindings, own)
			}
			paceOf := s.Pace
			s.Pace = func(service chat.Service) turn.Pace {
				pace := paceOf(service)
				if service == terminal.Service {
					pace.Window = 0 // a request comes whole
				}
				return pace
			}
			return nil
		},
	}
}
