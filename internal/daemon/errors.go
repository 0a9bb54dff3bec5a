package daemon

import (
	"errors"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/journal"
)

// SetupError is a fault that the owner must mend.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }

func (e SetupError) Unwrap() error { return e.Err }

// NeedsOwner reports whether a fault would still be there after a restart.
func NeedsOwner(err error) bool {
	_, badConfig := errors.AsType[*config.Error](err)
	_, badSetup := errors.AsType[SetupError](err)
	badJournal := errors.Is(err, journal.ErrNewer) || errors.Is(err, journal.ErrDamaged)
	return badConfig || badSetup || badJournal || errors.Is(err, chat.ErrRefused)
}
