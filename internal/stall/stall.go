// Package stall gives up on a call once nothing has moved for a while. A deadline
// for the whole call would also cut a large transfer on a slow line.
package stall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Limit is how long a call may stand still. A limit of zero, anywhere in this package, stands for it.
const Limit = time.Minute

// ErrStalled is in the error of a call that was given up on. Its words are matched in assets/failures.
var ErrStalled = errors.New("nothing was sent or received")

// Watchdog cancels a context unless it is told in time that something has moved.
type Watchdog struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
	cause  func() error
}

// Watch starts a Watchdog, which must be stopped.
func Watch(ctx context.Context, limit time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &Watchdog{limit: cmp.Or(limit, Limit), cancel: cancel, cause: func() error { return context.Cause(ctx) }}
	w.timer = time.AfterFunc(w.limit, func() { cancel(fmt.Errorf("%w for %g seconds", ErrStalled, w.limit.Seconds())) })
	return ctx, w
}

// Moved starts the wait anew.
func (w *Watchdog) Moved() { w.Allow(0) }

// Allow starts the wait anew, with more time for work that the other side does in silence.
func (w *Watchdog) Allow(more time.Duration) { w.timer.Reset(w.limit + more) }

// Pause suspends the wait until something moves.
func (w *Watchdog) Pause() { w.timer.Stop() }

// Stop ends the watch, and its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// Explain returns the stall in place of an error that it has caused, which would only speak of a cancelled context.
// who names the other side.
func (w *Watchdog) Explain(who string, err error) error {
	if cause := w.cause(); err != nil && errors.Is(cause, ErrStalled) {
		return fmt.Errorf("%s: %w", who, cause)
	}
	return err
}

// Call is for a request with a short answer.
func Call[T any](ctx context.Context, limit time.Duration, who string, call func(context.Context) (T, error)) (T, error) {
	ctx, watchdog := Watch(ctx, limit)
	defer watchdog.Stop()
	answer, err := call(ctx)
	return answer, watchdog.Explain(who, err)
}
