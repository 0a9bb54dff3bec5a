// Package calendar gives a mindset the calendars granted to it, over CalDAV or from an iCalendar address.
//
// Nothing is stored. A change edits the server's latest copy of an event, and is written only
// if that is still the latest. One that would reach another person waits for the owner.
package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"
	"github.com/emersion/go-webdav/caldav"
	"golang.org/x/text/encoding/unicode"

	"justin/internal/journal"
)

// Calendar is a CalDAV collection or, without a user, an iCalendar address, which is read-only and a secret.
type Calendar struct {
	Name, URL, User, Password string
	Mindsets                  []journal.MindsetID // that are granted it
}

// file is one iCalendar file, and the way to its calendar. Reading an event that makes no sense sets err.
type file struct {
	Calendar
	caldav.CalendarObject
	set   Set
	dav   *caldav.Client
	zones map[string]*time.Location
	err   error
}

func (s Set) file(c Calendar) *file {
	f := &file{Calendar: c, set: s, zones: map[string]*time.Location{}}
	f.dav, _ = caldav.NewClient(f, c.URL) // a CalDAV address has been checked before
	return f
}

// Do adds the login and the limits to a request. Its errors do not hold the address.
func (f *file) Do(r *http.Request) (*http.Response, error) {
	h := &http.Client{Transport: f.set.HTTP.Transport, Timeout: 30 * time.Second}
	if f.User != "" {
		r.SetBasicAuth(f.User, f.Password)
		// A redirect would turn a write into a GET, which would pass for success.
		h.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	if f.ETag != "" {
		r.Header.Set("If-Match", `"`+f.ETag+`"`)
	}
	response, err := h.Do(r)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, 32<<20)
	return response, nil
}

// fetch returns at least the files that have events in a period.
func (f *file) fetch(ctx context.Context, from, to time.Time) (found []caldav.CalendarObject, err error) {
	defer func() {
		if recover() != nil { // as the parser does on some malformed lines
			err = errors.New("it is not valid iCalendar")
		}
	}()
	if f.User != "" {
		// The server may take all-day events to be in another zone.
		events := caldav.CompFilter{Name: ical.CompEvent, Start: from.AddDate(0, 0, -2).UTC(), End: to.AddDate(0, 0, 2).UTC()}
		return f.dav.QueryCalendar(ctx, "", &caldav.CalendarQuery{CompFilter: caldav.CompFilter{Name: ical.CompCalendar, Comps: []caldav.CompFilter{events}}})
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.Replace(f.URL, "webcal://", "https://", 1), nil)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	response, err := f.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := ical.NewDecoder(unicode.UTF8BOM.NewDecoder().Reader(response.Body)).Decode()
	if err != nil {
		return nil, fmt.Errorf("its answer (%s) is not a calendar: %w", response.Status, err)
	}
	return []caldav.CalendarObject{{Data: data}}, nil
}

// save writes a file, or deletes it if no event is left, unless it has changed since it was fetched.
func (f *file) save(ctx context.Context) error {
	if len(f.Data.Events()) == 0 {
		return f.dav.RemoveAll(ctx, f.Path, nil)
	}
	_, err := f.dav.PutCalendarObject(ctx, f.Path, f.Data, nil)
	return err
}

// Find tries an address, and returns the calendars there. Those on a CalDAV server have their own names.
func Find(ctx context.Context, h *http.Client, at Calendar) (found []Calendar, err error) {
	f := Set{HTTP: h}.file(at)
	if at.User == "" {
		_, err := f.fetch(ctx, time.Time{}, time.Time{})
		return []Calendar{at}, err
	}
	base, err := url.Parse(at.URL)
	if err != nil || base.Scheme != "https" && base.Hostname() != "localhost" && base.Hostname() != "127.0.0.1" {
		return nil, errors.New("a password is sent only to an address that begins with https://")
	}
	home, err := f.dav.FindCurrentUserPrincipal(ctx)
	if err == nil {
		home, err = f.dav.FindCalendarHomeSet(ctx, home)
	}
	if err != nil {
		return nil, err
	}
	collections, err := f.dav.FindCalendars(ctx, home)
	if len(collections) == 0 {
		return nil, cmp.Or(err, errors.New("the account has no calendar"))
	}
	for _, one := range collections {
		if kinds := one.SupportedComponentSet; len(kinds) == 0 || slices.Contains(kinds, ical.CompEvent) {
			base.Path = one.Path
			name := at.Name + "-" + strings.Join(strings.Fields(path.Base(cmp.Or(one.Name, one.Path))), "-")
			found = append(found, Calendar{name, base.String(), at.User, at.Password, at.Mindsets})
		}
	}
	return found, err
}
