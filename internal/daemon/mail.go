package daemon

import (
	"context"
	"net"

	"justin/internal/feature/mail"
)

// Mail returns the way to mail servers.
func (n Network) Mail() mail.Network {
	if n.dial == nil {
		return mail.Network{HTTP: n.Client, Dial: (&net.Dialer{Timeout: connectTimeout}).DialContext}
	}
	return mail.Network{HTTP: n.Client, Dial: n.dial, Resolver: &net.Resolver{PreferGo: true, Dial: n.dial}}
}

// AddMail tries an account whose servers the owner has seen, and stores it if it works.
func (h *Home) AddMail(ctx context.Context, a mail.Account) error {
	h.Redactor.Add(a.Password)
	if err := h.Net.Mail().Try(ctx, a); err != nil {
		return err
	}
	return h.Editor().AddMail(a)
}
