package wire

import (
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"
)

// maxEvent is what the makers' own clients accept. One event can hold a whole file.
const maxEvent = 32 << 20

// Response is a provider's response, which must be closed.
type Response struct {
	*http.Response
	secrets []string // kept out of errors
}

// Events reads the body as server-sent events, which keep the answer alive.
func (r *Response) Events(answer *Answer) iter.Seq2[sse.Event, error] {
	return sse.Read(answer.Watch(r.Body), &sse.ReadConfig{MaxEventSize: maxEvent})
}

// Close first reads the body's last bytes, which keeps the connection for the next call.
func (r *Response) Close() {
	defer r.Body.Close()
	defer time.AfterFunc(50*time.Millisecond, func() { r.Body.Close() }).Stop()
	_, _ = io.Copy(io.Discard, r.Body)
}
