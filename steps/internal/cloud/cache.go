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
func (c *Cache) Forget() { c.round.Add(1) }

// StopCaching is for good: from now on, a step beside this one may be changing the answer.
func (c *Cache) StopCaching() { c.stopped.Store(true) }

func (c *Cache) IsCaching() bool { return !c.stopped.Load() }

// Answers keeps the answers to one kind of question, by what it is about.
type Answers[K comparable, T any] struct {
	mu      sync.Mutex
	answers map[K]*cached[T]
}

type cached[T any] struct {
	round  int64
	asked  time.Time
	answer func() (T, error)
}

// Get joins a look that is under way or recent, or else makes one. An error is not
// kept, nor is an answer that somebody may be waiting to see change.
func (a *Answers[K, T]) Get(cache *Cache, key K, isFinal func(T) bool, fetch func() (T, error)) (T, error) {
	if !cache.IsCaching() {
		return fetch()
	}
	a.mu.Lock()
	look, round := a.answers[key], cache.round.Load()
	if look == nil || look.round != round || time.Since(look.asked) > answerLasts {
		if a.answers == nil {
			a.answers = map[K]*cached[T]{}
		}
		// By the wall clock, which goes on while the machine sleeps.
		look = &cached[T]{round, time.Now().Round(0), sync.OnceValues(fetch)}
		a.answers[key] = look
	}
	a.mu.Unlock()

	answer, err := look.answer()
	if err != nil || !isFinal(answer) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.answers[key] == look {
			delete(a.answers, key)
		}
	}
	return answer, err
}

// Always is for a question whose every answer is final.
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
