package images

import (
	"time"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
)

// byteInterval is the least time between two counts of one layer's bytes.
const byteInterval = 100 * time.Millisecond

// Watcher passes a build's or a push's output on to its step.
func Watcher(t *runner.Task) docker.Watcher {
	statuses := map[docker.State]runner.Status{
		docker.Waiting: runner.Pending, docker.Running: runner.Running, docker.Done: runner.Done, docker.Failed: runner.Failed, docker.Stopped: runner.Interrupted,
	}
	sent := throttle{}
	return docker.Watcher{
		Log:  t.Log,
		Mask: func(text string) string { return runner.Redacted(t, text) },
		Progress: func(p docker.Progress) {
			if sent.admits(p, time.Now()) {
				t.Progress(runner.Progress{Item: p.Item, Status: statuses[p.State], Bytes: p.Bytes, TotalBytes: p.TotalBytes})
			}
		},
	}
}

// throttle has, by item, the last progress that was passed on.
type throttle map[string]struct {
	docker.Progress
	at time.Time
}

// admits lets through each change of state or size, and now and then one of bytes alone.
func (t throttle) admits(p docker.Progress, now time.Time) bool {
	last, known := t[p.Item]
	if known && p.State == last.State && p.TotalBytes == last.TotalBytes && (p.Bytes == last.Bytes || now.Sub(last.at) < byteInterval) {
		return false
	}
	last.Progress, last.at = p, now
	t[p.Item] = last
	return true
}
