package tools

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // registers its decoder

	"justin/internal/model"
	"justin/internal/text/extract"
	"justin/internal/turn"
)

const (
	// MediaLimit is the size of the largest file that [Media] is worth trying on.
	MediaLimit = 32 << 20
	// sendLimit keeps one file well within a request.
	sendLimit = 10 << 20
	// smallImage is the size below which a lossless image is kept as it is.
	smallImage = 1 << 20
	// maxSide is about what providers scale an image down to themselves.
	maxSide = 1568
	// maxPixels admits a 50-megapixel photo, and bounds the memory that a small file can ask for.
	maxPixels = 52_000_000
)

// decoding lets only one image be in memory at full size.
var decoding sync.Mutex

// Open returns an image as it is, and a page of the text of a Word or Excel file.
// A PDF is both, for models that take none, or from an offset only text.
func Open(ctx context.Context, path string, data []byte, offset int, page func(text string) (string, error)) (turn.Result, error) {
	media, unseen := Media(filepath.Base(path), data)
	text, err := extract.Text(ctx, data)
	if err == nil {
		text, err = page(text)
	}
	if isImage := strings.HasPrefix(http.DetectContentType(data), "image/"); isImage || unseen == nil && offset == 0 {
		media.Text = text
		return turn.Result{Text: path, Media: []model.Media{media}}, unseen
	}
	return Text(text, err)
}

// Media returns a PDF or an image as a model should get it: upright, and no larger than it can use.
func Media(name string, data []byte) (model.Media, error) {
	media := model.Media{Name: name, Type: http.DetectContentType(data), Data: data}
	switch media.Type {
	case "application/pdf":
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		size, format, err := image.DecodeConfig(bytes.NewReader(data))
		switch {
		case err != nil: // a provider may know a variant that these decoders do not
		case float64(size.Width)*float64(size.Height) > maxPixels:
			return model.Media{}, fmt.Errorf("%s has %d by %d pixels, too many to look at: it needs shrinking first", name, size.Width, size.Height)
		case format == "jpeg" || max(size.Width, size.Height) > maxSide || len(data) > smallImage: // any JPEG may be on its side
			if small, err := shrink(data); err == nil {
				media.Type, media.Data = "image/jpeg", small
			}
		}
	default:
		return model.Media{}, fmt.Errorf("%s is not text, an image or a PDF", name)
	}
	if len(media.Data) > sendLimit {
		return model.Media{}, fmt.Errorf("%s is over %d MiB, which is too large to look at: it needs shrinking first", name, sendLimit>>20)
	}
	return media, nil
}

func shrink(data []byte) ([]byte, error) {
	decoding.Lock()
	defer decoding.Unlock()
	full, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, err
	}
	small := imaging.Fit(full, maxSide, maxSide, imaging.CatmullRom)
	if !small.Opaque() { // JPEG would show what is transparent as black
		small = imaging.OverlayCenter(imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White), small, 1)
	}
	var out bytes.Buffer
	err = imaging.Encode(&out, small, imaging.JPEG, imaging.JPEGQuality(80))
	return out.Bytes(), err
}
