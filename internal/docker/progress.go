package docker

import (
	"regexp"
	"slices"
	"strings"
)

// Watcher is told how a build or a push is going, one call at a time.
type Watcher struct {
	Log      func(line string)
	Progress func(Progress)
	// Mask removes secrets from a text that is about to be cut, after which they could not be found.
	Mask func(text string) string
}

// State is how far a build stage or a layer has come.
type State int

// The states. Stopped is for one that was cut short by something else.
const (
	Waiting State = iota
	Running
	Done
	Failed
	Stopped
)

// Progress is the state of one build stage or one layer.
type Progress struct {
	Item              string
	State             State
	Bytes, TotalBytes int64
}

// shortened leaves out the middle of a text that is longer than limit.
func (w Watcher) shortened(text string, limit int) string {
	if len(text) > limit {
		text = w.Mask(text)
	}
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" … "+text[len(text)-limit/2:], "")
}

// items keeps the state of the stages or layers, by the tool's own IDs.
type items struct {
	watch Watcher
	ids   []string
	byID  map[string]Progress
}

func newItems(watch Watcher) *items { return &items{watch: watch, byID: map[string]Progress{}} }

func (s *items) set(id string, p Progress) {
	if last, known := s.byID[id]; !known {
		s.ids = append(s.ids, id)
	} else if last == p {
		return
	}
	s.byID[id] = p
	s.watch.Progress(p)
}

// end gives a last state to those that are still running.
func (s *items) end(state State) {
	for _, id := range s.ids {
		if p := s.byID[id]; p.State == Running {
			p.State = state
			s.set(id, p)
		}
	}
}

const longestStageName = 200

var (
	// Besides the Dockerfile's instructions, these are what may take long: the transfers to and from the builder.
	buildKitStage = regexp.MustCompile(`^(\[[^\]]*\d+/\d+\] |\[internal\] (load (build context|metadata)|booting)|exporting to |importing to )`)
	legacyStage   = regexp.MustCompile(`^Step \d+/\d+ : `)
)

// readBuildKit follows BuildKit's plain output. It names a stage again each time that it comes back to it.
func (s *items) readBuildKit(line string) {
	id, text, _ := strings.Cut(line, " ")
	p, known := s.byID[id]
	switch {
	case !known && strings.HasPrefix(id, "#") && buildKitStage.MatchString(text):
		p = Progress{Item: s.watch.shortened(text, longestStageName), State: Running}
	case !known:
		return
	case text == "CACHED" || text == "DONE" || strings.HasPrefix(text, "DONE "):
		p.State = Done
	case strings.HasPrefix(text, "ERROR"):
		p.State = Failed
	case text == "CANCELED":
		p.State = Stopped
	case text == p.Item:
		p.State = Running
	}
	s.set(id, p)
}

// awaitsRegistry reports whether BuildKit is looking a base image up.
func (s *items) awaitsRegistry() bool {
	return slices.ContainsFunc(s.ids, func(id string) bool {
		return s.byID[id].State == Running && strings.HasPrefix(s.byID[id].Item, "[internal] load metadata")
	})
}

// readLegacy follows the engine's own builder, which takes one step after the other.
func (s *items) readLegacy(line string) {
	if id := legacyStage.FindString(line); id != "" {
		s.end(Done)
		s.set(id, Progress{Item: s.watch.shortened(line, longestStageName), State: Running})
	}
}

// readLayer follows a push. The engine tells a layer's size only once it is sending it, and not again at its end.
func (s *items) readLayer(m message) {
	p := s.byID[m.ID]
	p.Item, p.TotalBytes = "layer "+m.ID, max(p.TotalBytes, m.ProgressDetail.Total)
	switch {
	case m.Status == "Pushing":
		p.State, p.Bytes = Running, m.ProgressDetail.Current
		if p.TotalBytes > 0 {
			p.Bytes = min(p.Bytes, p.TotalBytes) // the size leaves out the archive's headers
		}
	case m.Status == "Pushed" || strings.HasSuffix(m.Status, "exists") || strings.HasPrefix(m.Status, "Mounted"):
		size := max(p.Bytes, p.TotalBytes)
		p.State, p.Bytes, p.TotalBytes = Done, size, size
	case strings.HasPrefix(m.Status, "Retrying"):
		p.State, p.Bytes = Running, 0
	}
	s.set(m.ID, p)
}
