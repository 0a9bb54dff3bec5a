package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"justin/internal/paths"
	"justin/internal/text/clip"
)

const (
	// LogLimit is how many bytes of output a log keeps.
	LogLimit = 32 << 20

	headSize = 4 << 10
	tailSize = 12 << 10 // errors and summaries come last
)

// output keeps the two ends of a stream in memory, and starts a log once they
// no longer meet.
type output struct {
	logPath   string
	untrusted []string // folders where the command may have planted links

	mu         sync.Mutex
	head, tail []byte
	size       int64
	log        *os.File
	logged     int64
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.size
	o.size += int64(len(data))
	if o.logPath != "" && before <= headSize+tailSize && o.size > headSize+tailSize {
		o.log, _ = o.createLog() // the command matters more than its log
		o.record(o.head)
		o.record(o.tail)
	}
	o.record(data)

	n := min(len(data), headSize-len(o.head))
	o.head = append(o.head, data[:n]...)
	fresh := data[max(n, len(data)-tailSize):]
	kept := o.tail[max(0, len(o.tail)+len(fresh)-tailSize):]
	o.tail = append(append(o.tail[:0], kept...), fresh...)
	return len(data), nil
}

func (o *output) record(data []byte) {
	if o.log == nil || o.logged == LogLimit {
		return
	}
	n, err := o.log.Write(data[:min(int64(len(data)), LogLimit-o.logged)])
	o.logged += int64(n)
	if err != nil {
		o.log.Close() // later writes fail too, so the log has no gap
	}
}

func (o *output) createLog() (*os.File, error) {
	base := filepath.Dir(o.logPath)
	for _, dir := range o.untrusted {
		if paths.Holds(dir, base) {
			base = dir
		}
	}
	if err := os.MkdirAll(base, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name, _ := paths.Rel(base, o.logPath)
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	return root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.log != nil {
		o.log.Close()
	}
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var gap string
	switch cut := o.size - headSize - tailSize; {
	case cut <= 0:
		return clip.UTF8(string(o.head) + string(o.tail))
	case o.logged == o.size:
		gap = fmt.Sprintf("\n[%d bytes cut; the whole output is in %s]\n", cut, o.logPath)
	case o.logged > 0:
		gap = fmt.Sprintf("\n[%d bytes cut; the first %d are in %s]\n", cut, o.logged, o.logPath)
	default:
		gap = fmt.Sprintf("\n[%d bytes cut]\n", cut)
	}
	// The cut may fall inside a character, whose halves are no fault of the command's.
	return clip.UTF8(strings.TrimRight(string(o.head), "\uFFFD") + gap + strings.TrimLeft(string(o.tail), "\uFFFD"))
}
