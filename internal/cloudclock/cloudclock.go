// Package cloudclock tells the time as a cloud has it.
package cloudclock

import (
	"net/http"
	"sync"
	"time"
)

// Clock follows the Date headers of a cloud's answers. A header is rounded
// down and older than its arrival, so the latest time that any implies is the best.
type Clock struct {
	mu            sync.Mutex
	date, arrived time.Time
}

// Observe takes in the Date header of an answer that has just come.
func (c *Clock) Observe(header string) {
	date, err := http.ParseTime(header)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.date.IsZero() || date.After(c.date.Add(time.Since(c.arrived))) {
		c.date, c.arrived = date, time.Now()
	}
}

// Now returns the time by the cloud's clock, or a little before it. Until an
// answer has come, it is this machine's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.date.IsZero() {
		return time.Now()
	}
	return c.date.Add(time.Since(c.arrived))
}
