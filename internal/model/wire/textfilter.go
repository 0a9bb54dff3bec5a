package wire

import "strings"

var thinkTags = [...]string{"<think>", "<thinking>", "<thought>"}

// textFilter gathers streamed text without the reasoning that some models write into it
// between tags. Tags inside code are left alone.
type textFilter struct {
	shown        strings.Builder
	held         string          // may turn out to be an opening tag
	closer       string          // the tag that ends the reasoning being read
	thought      strings.Builder // that reasoning, from its opening tag
	inCode       bool
	sawReasoning bool
}

func (p *textFilter) write(piece string) {
	rest := p.held + piece
	p.held = ""
	for rest != "" {
		if p.closer != "" {
			rest = p.writeReasoning(rest)
		} else {
			rest = p.writeText(rest)
		}
	}
}

func (p *textFilter) writeReasoning(piece string) (rest string) {
	from := max(0, p.thought.Len()-len(p.closer))
	p.thought.WriteString(piece)
	_, rest, closed := strings.Cut(p.thought.String()[from:], p.closer)
	if closed {
		p.closer = ""
		p.thought.Reset()
	}
	return rest
}

func (p *textFilter) writeText(piece string) (rest string) {
	at := strings.IndexByte(piece, '<')
	if at < 0 {
		p.show(piece)
		return ""
	}
	p.show(piece[:at])
	rest = piece[at:]
	for _, tag := range thinkTags {
		switch {
		case p.inCode:
		case strings.HasPrefix(rest, tag):
			p.closer, p.sawReasoning = "</"+tag[1:], true
			return rest
		case strings.HasPrefix(tag, rest):
			p.held = rest
			return ""
		}
	}
	p.show("<")
	return rest[1:]
}

func (p *textFilter) show(text string) {
	if p.shown.Len() == 0 && p.sawReasoning {
		text = strings.TrimLeft(text, " \r\n")
	}
	p.inCode = p.inCode != (strings.Count(text, "`")%2 == 1)
	p.shown.WriteString(text)
}

// finish returns the whole text. A tag in mid-line that was never closed was
// only being talked about.
func (p *textFilter) finish(truncated bool) string {
	text := p.shown.String()
	if midLine := text != "" && !strings.HasSuffix(text, "\n"); midLine && !truncated {
		text += p.thought.String()
	}
	// Some chat templates put the opening tag in the prompt.
	if before, after, found := strings.Cut(text, "\n</think>\n"); found && strings.Count(before, "`")%2 == 0 {
		text = strings.TrimLeft(after, "\n")
	}
	return text + p.held
}
