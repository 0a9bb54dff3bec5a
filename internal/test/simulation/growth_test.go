package simulation_test

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
)

// size is how much of the journal's file is in use.
func size(w *assistanttest.World) (used int) {
	w.Do(func(tx *journal.Tx) {
		used = journal.Get[int](tx, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
	})
	return used
}

// BenchmarkGrowth has a message of 100 bytes answered with 500.
func BenchmarkGrowth(b *testing.B) {
	w := assistanttest.Start(b, modeltest.Sequence(modeltest.Say(strings.Repeat("word ", 100))))
	before := size(w)
	for b.Loop() {
		w.Main.Say(strings.Repeat("word ", 20))
		w.WaitIdle()
	}
	b.ReportMetric(float64(size(w)-before)/float64(b.N), "journal-bytes/turn")
}

func TestOldImagesAndUploadsLeaveTheJournalAndTheirThreadsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, modeltest.Sequence(modeltest.Say("Seen.")))
		for range 60 { // more than one batch of rows comes first
			w.Main.Say("Hello")
			w.WaitIdle()
		}
		var chart bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&chart, image.NewGray(image.Rect(0, 0, 1000, 1000))); err != nil {
			t.Fatal(err)
		}
		w.Main.Attach("Look", "chart.png", "image/png", chart.Bytes())
		w.WaitIdle()
		w.Do(func(tx *journal.Tx) {
			tx.Notify(journal.Owner, journal.Output{Extras: journal.Extras{File: &chat.File{Name: "chart.png", Data: chart.Bytes()}}})
		})

		time.Sleep(journal.KeepFiles - time.Hour)
		if used := size(w); used < 2<<20 {
			t.Errorf("before their time is up, the journal has only %d bytes", used)
		}
		time.Sleep(48 * time.Hour)
		if used := size(w); used > 1<<20 {
			t.Errorf("the journal still has %d bytes", used)
		}
		w.Main.Say("And now?")
		if later := w.Asked("And now?", "chart.png"); slices.ContainsFunc(later.Messages, func(m model.Message) bool { return len(m.Media) > 0 }) {
			t.Error("the model is still sent the image")
		}
	})
}
