// Package proc reads Linux's /proc. What is gone or closed reads as empty or zero.
package proc

import (
	"os"
	"strconv"
	"strings"
)

// Read returns a file's text.
func Read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// Path is where one of a process's or thread's files lies.
func Path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// File returns the text at [Path].
func File(pid int, name string) string { return Read(Path(pid, name)) }

// Word returns what follows a label at the start of a line.
func Word(text, label string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

// Number is [Word] in decimal.
func Number(text, label string) int64 {
	n, _ := strconv.ParseInt(Word(text, label), 10, 64)
	return n
}

// Processes lists the IDs of those that match.
func Processes(match func(pid int) bool) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && match(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Parent returns the ID of a process's or thread's parent.
func Parent(pid int) int { return int(Number(File(pid, "status"), "PPid:")) }
