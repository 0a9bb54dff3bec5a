package msteams

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

const (
	pictureLimit = 1 << 20
	uploadLimit  = 50 << 20 // OneDrive takes less than 60 MB in one request
	// inOneDrive marks a link that needs no token. It opens one file, and soon expires.
	inOneDrive = "onedrive:"
)

// ttlCache keeps values in memory for a while.
type ttlCache[T any] struct{ values sync.Map }

func (s *ttlCache[T]) put(key string, value T, life time.Duration) {
	if _, there := s.values.Swap(key, value); !there {
		time.AfterFunc(life, func() { s.values.Delete(key) })
	}
}

func (s *ttlCache[T]) get(key string) (T, bool) {
	found, _ := s.values.Load(key)
	value, ok := found.(T)
	return value, ok
}

// Download implements [chat.Downloader].
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	if link, ok := strings.CutPrefix(attached.Ref, inOneDrive); ok {
		return a.toOneDrive(ctx, uplink.Request{URL: link})
	}
	if !uplink.Leads(attached.Ref, a.serviceURL()) {
		return nil, uplink.Permanent(errors.New("the link to this file does not lead to Teams"))
	}
	header, err := a.logIn(ctx)
	if err != nil {
		return nil, err
	}
	return a.api.Open(ctx, uplink.Request{URL: attached.Ref, Header: header})
}

// toOneDrive makes a request without the token. The link came by way of a
// person's client, so it is followed only to Microsoft.
func (a *Adapter) toOneDrive(ctx context.Context, request uplink.Request) (io.ReadCloser, error) {
	if uplink.Leads(request.URL, a.serviceURL(), "sharepoint.com") {
		return a.api.Open(ctx, request)
	}
	return nil, uplink.Permanent(errors.New("the link to this Teams file does not lead to OneDrive"))
}

// offer puts a small picture into its message. Any other file waits until the
// person lets it into their OneDrive.
func (a *Adapter) offer(out chat.Outgoing) (attachment, error) {
	file := *out.File
	mimeType := http.DetectContentType(file.Data)
	switch {
	case len(file.Data) <= pictureLimit && slices.Contains([]string{"image/png", "image/jpeg", "image/gif"}, mimeType):
		inline := "data:" + mimeType + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
		return attachment{ContentType: mimeType, Name: file.Name, ContentURL: inline}, nil
	case len(out.Buttons) > 0:
		return attachment{}, uplink.Permanent(errors.New("on Teams, buttons could be pressed before their file can be read"))
	case !isDirect(out.To.Chat):
		return attachment{}, uplink.Permanent(errors.New("outside a DM, a Teams bot can send only pictures of up to 1 MB: ask for the file in a DM"))
	case len(file.Data) == 0 || len(file.Data) > uploadLimit:
		return attachment{}, uplink.Permanent(errors.New("a file on Teams must hold between 1 byte and 50 MB"))
	}
	a.offers.put(offerKey(out.To, out.Key), file, 24*time.Hour)
	key := offerContext{out.Key}
	return attachment{ContentType: "application/vnd.microsoft.teams.card.file.consent", Name: file.Name, Content: consentCard{
		Description: file.Name, Size: len(file.Data), Accept: key, Decline: key,
	}}, nil
}

// offerKey ties an offer to its DM, so that nobody else can accept it.
func offerKey(at chat.Address, key string) string { return string(at.Chat) + " " + key }

type fileConsent struct {
	Action     string
	Context    offerContext
	UploadInfo struct{ Name, UploadURL, ContentURL, UniqueID, FileType string }
}

// answerConsent acts on a person's answer to an offer.
func (a *Adapter) answerConsent(ctx context.Context, at chat.Address, consent fileConsent) error {
	key, to := offerKey(at, consent.Context.Key), consent.UploadInfo
	file, waiting := a.offers.get(key)
	answer := a.message(chat.Outgoing{To: at, Text: "I no longer hold that file. Ask me for it again."})
	if consent.Action != "accept" {
		a.offers.values.Delete(key)
		return nil
	}
	if waiting {
		whole := http.Header{"Content-Range": {fmt.Sprintf("bytes 0-%d/%d", len(file.Data)-1, len(file.Data))}}
		receipt, err := a.toOneDrive(ctx, uplink.Request{Method: http.MethodPut, URL: to.UploadURL, Header: whole, Body: file.Data})
		if err != nil {
			return err
		}
		receipt.Close()
		a.offers.values.Delete(key)
		answer.Text, answer.Attachments = "", []attachment{{
			ContentType: "application/vnd.microsoft.teams.card.file.info", Name: to.Name, ContentURL: to.ContentURL,
			Content: fileCard{ID: to.UniqueID, Type: to.FileType},
		}}
	}
	_, err := a.call(ctx, http.MethodPost, activities(at, ""), answer)
	return err
}
