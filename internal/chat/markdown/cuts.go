package markdown

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"justin/internal/text/clip"
)

// cuts yields places to end a piece in window, best first. Each is earlier than
// the one before, for when that one's markup overflows; the last is after one
// character. The window is whole if no text follows it.
func cuts(c carry, window string, whole bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		end := len(window)
		if whole {
			if !yield(end) {
				return
			}
			end--
		}
		blocks, lines := parse(c, window).boundaries()
		for len(lines) > 0 && lines[0] <= end {
			cut := lastUpTo(blocks, end)
			if cut <= end/3 { // too short a message is worse than a cut block
				cut = lastUpTo(lines, end)
			}
			if !yield(cut) {
				return
			}
			end = cut - 1
			if cut > lines[0] {
				end = max(shrink(cut), lines[0])
			}
		}
		for {
			cut := cutLine(window, end)
			if !yield(cut) || cut <= utf8.UTFMax {
				return
			}
			end = shrink(cut)
		}
	}
}

func shrink(n int) int { return n * 3 / 4 }

// lastUpTo returns the greatest of the sorted places that is at most end, or 0.
func lastUpTo(places []int, end int) int {
	if i, _ := slices.BinarySearch(places, end+1); i > 0 {
		return places[i-1]
	}
	return 0
}

// boundaries returns the starts of the lines that a message may begin with, and
// those of them that begin a block, counted from the end of the carry.
func (p piece) boundaries() (blocks, lines []int) {
	opens, joined := map[int]bool{}, map[int]bool{}
	for n := range descendants(p.root) {
		if n.Type() != ast.TypeBlock {
			continue
		}
		start := p.lineStart(n.Pos())
		switch n.Kind() {
		case ast.KindFencedCodeBlock:
			joined[p.lineEnd(start)+1] = true
		case extast.KindTableHeader:
			delimiter := p.lineEnd(start) + 1
			joined[delimiter], joined[p.lineEnd(delimiter)+1] = true, true
		}
		previous := n.PreviousSibling()
		if n.Kind() == ast.KindListItem && previous != nil ||
			n.Parent() == p.root && previous != nil && previous.Kind() != ast.KindHeading {
			opens[start] = true
		}
	}
	for at := p.lineEnd(len(p.text)) + 1; at <= len(p.source); at = p.lineEnd(at) + 1 {
		if joined[at] {
			continue
		}
		lines = append(lines, at-len(p.text))
		if opens[at] {
			blocks = append(blocks, at-len(p.text))
		}
	}
	return blocks, lines
}

// cutLine returns the best place up to end for a cut inside a line.
func cutLine(window string, end int) int {
	for _, gap := range [...]string{". ", "。", " "} {
		if i := strings.LastIndex(window[:end], gap); i > end/2 {
			return i + len(gap)
		}
	}
	// The window's last grapheme may go on beyond it, so no cut follows that one.
	cut, rest, state := 0, window, -1
	for {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if rest == "" || len(window)-len(rest) > end {
			break
		}
		cut = len(window) - len(rest)
	}
	if cut > 0 {
		return cut
	}
	// One grapheme is longer than a message.
	_, first := utf8.DecodeRuneInString(window)
	return max(clip.Boundary(window, end), first)
}
