package workspaces

import (
	"fmt"
	"strings"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/internal/text/clip"
	"justin/workspaces/internal/layout"
)

// MaxPromptBytes is how much of one file goes into a prompt.
const MaxPromptBytes = 32_000

// PromptFile is a markdown file as it enters a prompt.
type PromptFile struct {
	Name string // within the workspace or, for a shared file, the home
	Text string // trimmed, redacted, with Unix line endings
	// Problem, if set, is for the owner: why Text is not the whole file. It
	// stays the same while the cause does, so that it can be told once.
	Problem string
}

// PromptFiles returns those of SOUL.md, IDENTITY.md, AGENTS.md, USER.md,
// TOOLS.md and MEMORY.md that are not blank, in that order.
func (w *Workspace) PromptFiles() []PromptFile { return w.promptFiles(layout.PromptFiles...) }

// PromptFiles returns the shared SOUL.md and USER.md, unless they are blank.
func (h *Home) PromptFiles() []PromptFile {
	return h.shared.promptFiles(layout.SharedSoul, layout.SharedUser)
}

// PromptFile returns any file of the workspace, such as HEARTBEAT.md. A missing
// one has no text.
func (w *Workspace) PromptFile(name string) PromptFile { return w.promptFile(name, MaxPromptBytes) }

// PromptFile returns at most about limit bytes of a shared file, such as
// team/ID/TEAM_MEMORY.md. A missing one has no text.
func (h *Home) PromptFile(name string, limit int) PromptFile { return h.shared.promptFile(name, limit) }

func (a *area) promptFiles(names ...string) (files []PromptFile) {
	for _, name := range names {
		if file := a.promptFile(name, MaxPromptBytes); file.Text != "" {
			files = append(files, file)
		}
	}
	return files
}

func (a *area) promptFile(name string, limit int) PromptFile {
	file, abs := PromptFile{Name: name}, a.dir+"/"+name
	if !a.layout.Keeps(name) {
		return file
	}
	raw, err := a.readPromptFile(name)
	if err != nil {
		file.Text = fmt.Sprintf("[Left out: %v.]", err)
		file.Problem = fmt.Sprintf("%s is left out of the prompt: %v.", abs, err)
		return file
	}
	file.Text = strings.TrimRight(a.home.disk.Plain(raw), " \t\n")
	if valid := clip.UTF8(file.Text); valid != file.Text {
		file.Text, file.Problem = valid, abs+" is not UTF-8, so some of its characters are lost in the prompt. Save it as UTF-8."
	}
	if len(file.Text) > limit {
		file.Text, file.Problem = shorten(name, file.Text, limit)
		file.Problem = abs + file.Problem
	}
	file.Text = strings.TrimSpace(file.Text)
	return file
}

func (a *area) readPromptFile(name string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file := a.prompts[name]
	raw, err := file.read(a.dir, name)
	a.prompts[name] = file
	return raw, err
}

// A cachedFile is a prompt file as it was last read. It is not redacted, since a secret may become known later.
type cachedFile struct {
	stamp stamp.Stamp
	raw   string
}

// read costs one stat while the file is unchanged. A missing one is empty.
func (c *cachedFile) read(dir, name string) (string, error) {
	now := stamp.Of(dir + "/" + name)
	switch {
	case !now.Exists():
		return "", nil
	case !now.Regular(): // through a link, a prompt could change with no commit to show for it
		return "", fmt.Errorf("%s is a link or a special file; put a regular file in its place", name)
	case c.stamp.VouchesFor(now):
		return c.raw, nil
	}
	raw, err := disk.ReadIn(dir, name)
	if err == nil && len(raw) <= 2*MaxPromptBytes {
		*c = cachedFile{now, raw}
	}
	return raw, err
}

// shorten keeps the end of a memory, where the newest entries are, and the
// start of any other file. It cuts between lines where it can.
func shorten(name, text string, limit int) (short, problem string) {
	const tooLong = " is over %d bytes, so only its %s in the prompt. The file is untouched; shorten it, or move the rest to notes/."
	how := "`read` or `search` " + name
	if strings.Contains(name, "/") { // shared files are beyond a mindset's read
		how = "`search`"
	}
	if strings.HasSuffix(name, layout.MemoryFile) {
		cut := len(text) - limit
		if i := strings.IndexByte(text[cut:], '\n'); i >= 0 {
			cut += i + 1
		}
		last := max(1, strings.Count(text[:cut], "\n"))
		note := fmt.Sprintf("[Too long: older entries, up to line %d, are left out. To see them, %s.]\n", last, how)
		return note + strings.ToValidUTF8(text[cut:], ""), fmt.Sprintf(tooLong, limit, "newest entries are")
	}
	kept := text[:limit]
	if i := strings.LastIndexByte(kept, '\n'); i > limit/2 {
		kept = kept[:i+1]
	}
	note := fmt.Sprintf("\n[Too long: the rest, from line %d, is left out. To see it, %s.]", strings.Count(kept, "\n")+1, how)
	return strings.ToValidUTF8(kept, "") + note, fmt.Sprintf(tooLong, limit, "start is")
}
