package wire

import (
	"bytes"
	"net/http"
	"slices"

	"justin/internal/model"
)

// maxSuspects is how many files are left out one at a time, to find a culprit that has not been named.
const maxSuspects = 8

// retry is a request that gives up as little as it can after each refusal.
type retry struct {
	model.Request
	dropped  [][]byte // files and reasoning that are left out for good
	suspects [][]byte // files that are left out of this try only
	guesses  int
}

func (r *retry) next() model.Request {
	request := r.Request
	if r.suspects != nil {
		request.Messages = slices.Clone(request.Messages)
		dropMedia(request.Messages, among(r.suspects))
	}
	return request
}

// concede changes what a refusal may be about, and reports whether there was anything.
func (r *retry) concede(refusal *model.Error) bool {
	says := func(phrases ...string) bool { return Mentions(refusal.Detail, phrases...) }
	files, tooLarge := filesIn(r.Messages, ""), refusal.Status == http.StatusRequestEntityTooLarge
	switch {
	case r.Effort != "" && rejects(refusal) && says("effort", "thinking.type", "support thinking", "think value", "thinking level", "budget_tokens"):
		r.Effort = commoner(r.Effort)
		return true
	case refusal.File != nil:
		return r.dropFiles([][]byte{refusal.File})
	case tooLarge:
		return r.dropFiles(files[:(len(files)+1)/2]) // the oldest
	case !rejects(refusal) && !says("image", "pdf", "multimodal", "vision input"):
		return false
	case says("signature", "thinking", "thought", "reasoning", "encrypted"):
		return r.dropReasoning()
	}
	// The newest file is the likeliest culprit. A model that reads images may still refuse all PDFs.
	var guesses [][][]byte
	if !says("support image", "multimodal", "vision") {
		guesses = slices.Collect(slices.Chunk(files[max(0, len(files)-maxSuspects):], 1))
		slices.Reverse(guesses)
	}
	if pdfs := filesIn(r.Messages, PDF); len(pdfs) > 1 && len(pdfs) < len(files) {
		guesses = append(guesses, pdfs)
	}
	if len(files) > 1 || len(files) > len(guesses) {
		guesses = append(guesses, files)
	}
	if r.guesses < len(guesses) {
		r.suspects = guesses[r.guesses]
		r.guesses++
		return true
	}
	r.suspects = nil
	return rejects(refusal) && r.dropReasoning()
}

// rejects reports whether a refusal is of what the request holds.
func rejects(refusal *model.Error) bool {
	return refusal.Code != declined && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity)
}

func (r *retry) dropFiles(files [][]byte) bool {
	r.dropped = append(r.dropped, files...)
	dropMedia(r.Messages, among(files))
	return len(files) > 0
}

func (r *retry) dropReasoning() (found bool) {
	for i, m := range r.Messages {
		if m.Native != nil {
			r.dropped, r.Messages[i].Native, found = append(r.dropped, m.Native.Data), nil, true
		}
	}
	return found
}

// filesIn lists the content of the media of one type, or of any, oldest first.
func filesIn(messages []model.Message, kind string) (files [][]byte) {
	for _, m := range messages {
		for _, media := range m.Media {
			if kind == "" || media.Type == kind {
				files = append(files, media.Data)
			}
		}
	}
	return files
}

func among(files [][]byte) func(model.Media) bool {
	return func(media model.Media) bool {
		return slices.ContainsFunc(files, func(file []byte) bool { return bytes.Equal(file, media.Data) })
	}
}
