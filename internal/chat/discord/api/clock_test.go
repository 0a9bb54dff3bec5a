package api

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAWrongClockIsCorrectedAndNotASlowAnswer(t *testing.T) {
	for _, c := range []struct{ ahead, slow, want time.Duration }{
		{0, 10 * time.Second, 0},
		{time.Minute, 0, time.Minute},
		{-time.Minute, 0, -time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			var r Client
			asked := time.Now()
			time.Sleep(c.slow)
			r.readClock(http.Header{"Date": {asked.Add(c.ahead).UTC().Format(http.TimeFormat)}}, asked)
			if got := time.Duration(r.skew.Load()); got != c.want {
				t.Errorf("%+v: corrected by %v", c, got)
			}
		})
	}
}
