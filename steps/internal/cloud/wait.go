package cloud

import (
	"context"
	"time"
)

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
