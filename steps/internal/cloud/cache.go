package cloud

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Many checks ask the cloud the same question, and each answer takes a round trip or two.
// So until a run changes something, they share the answers, for a moment.

// answerLasts covers one check, and is too short for a person to have changed anything.
const answerLasts = 5 * time.Second

// Cache says which of a cloud's answers still hold. Its zero value shares them.
type Cache struct {
	round   atomic.Int64
	stopped atomic.Bool
}

// Forget has each question asked anew.
func (h *Cache) Forget() { h.round.Add(1) }

// StopCaching is for good: from now on, a step beside this one may be changing the answer.
func (h *Cache) StopCaching() { h.stopped.Store(true) }

func (h *Cache) IsCaching() bool { return !h.stopped.Load() }

// Answers keeps the answers to one kind of question, by what it is about.
type Answers[K comparable, T any] struct {
	mu      sync.Mutex
	answers map[K]*sharedLook[T]
}

type sharedLook[T any] struct {
	round  int64
	asked  time.Time
	answer func() (T, error)
}

// Get joins a look that is under way or recent, or else makes one. An error is not
// kept, nor is an answer that somebody may be waiting to see change.
func (l *Answers[K, T]) Get(h *Cache, key K, isFinal func(T) bool, ask func() (T, error)) (T, error) {
	if !h.IsCaching() {
		return ask()
	}
	l.mu.Lock()
	look, round := l.answers[key], h.round.Load()
	if look == nil || look.round != round || time.Since(look.asked) > answerLasts {
		if l.answers == nil {
			l.answers = map[K]*sharedLook[T]{}
		}
		// By the wall clock, which goes on while the machine sleeps.
		look = &sharedLook[T]{round, time.Now().Round(0), sync.OnceValues(ask)}
		l.answers[key] = look
	}
	l.mu.Unlock()

	answer, err := look.answer()
	if err != nil || !isFinal(answer) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.answers[key] == look {
			delete(l.answers, key)
		}
	}
	return answer, err
}

func Always[T any](T) bool { return true }

func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// PollInterval is the time between two looks at something that is about to change.
const PollInterval = time.Second
