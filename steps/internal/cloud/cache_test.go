package cloud

import (
	"errors"
	"testing"
	"time"
)

func TestHowLongAnAnswerIsShared(t *testing.T) {
	var (
		cache   Cache
		answers Answers[string, int]
		asked   int
		final   = true
		failed  error
	)
	wantAsked := func(when string, want int) {
		t.Helper()
		asked = 0
		for range 2 {
			_, _ = answers.Get(&cache, "key", func(int) bool { return final }, func() (int, error) { asked++; return asked, failed })
		}
		if asked != want {
			t.Errorf("%s: asked %d times, want %d", when, asked, want)
		}
	}

	wantAsked("at first", 1)
	wantAsked("just after", 0)
	answers.answers["key"].asked = time.Now().Add(-2 * answerLasts)
	wantAsked("a while later", 1)
	cache.Forget()
	final = false
	wantAsked("while it is changing", 2)
	final, failed = true, errors.New("denied")
	wantAsked("while it fails", 2)
	failed = nil
	wantAsked("once it answers", 1)
	cache.StopCaching()
	wantAsked("after a change", 2)
}
