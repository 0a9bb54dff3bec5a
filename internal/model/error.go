package model

import (
	"fmt"
	"time"
)

// Error is a provider's refusal of a request.
type Error struct {
	// Status is the HTTP status, or the one that an error inside a stream stands for.
	Status int
	// Code is the provider's name for the fault, if it has one.
	Code string
	// Detail is the provider's explanation, without the key. It may quote the
	// request, so Error leaves it out.
	Detail     string
	RetryAfter time.Duration
	// File is the content of the file that was refused, if the provider says which.
	File []byte
}

func (e *Error) Error() string { return fmt.Sprintf("the provider answered with status %d", e.Status) }
