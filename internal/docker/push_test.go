package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/docker/client"

	"github.com/tfhatch/tfhatch/internal/stall"
)

// talkingEngine answers a push with a message every 20 seconds, and then with silence.
type talkingEngine []string

func (messages talkingEngine) RoundTrip(r *http.Request) (*http.Response, error) {
	body, stream := io.Pipe()
	context.AfterFunc(r.Context(), func() { stream.CloseWithError(r.Context().Err()) })
	if !strings.HasSuffix(r.URL.Path, "/push") {
		messages = []string{"end"}
	}
	go func() {
		for _, message := range messages {
			if message == "end" {
				stream.Close()
				return
			}
			select {
			case <-time.After(20 * time.Second):
				_, _ = io.WriteString(stream, message+"\n")
			case <-r.Context().Done():
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestOnlyAPushThatStandsStillIsEnded(t *testing.T) {
	sent := func(megabytes int) string {
		return fmt.Sprintf(`{"status":"Pushing","id":"1","progressDetail":{"current":%d,"total":%d}}`, megabytes<<20, 900<<20)
	}
	done := `{"status":"v1: digest: sha256:` + strings.Repeat("a", 64) + `"}`
	for name, c := range map[string]struct {
		engine talkingEngine
		stalls bool
	}{
		"slow":                     {talkingEngine{sent(1), sent(2), sent(3), sent(4), sent(5), sent(6), done, "end"}, false},
		"a large layer is stored":  {talkingEngine{sent(900), "", "", "", "", done, "end"}, false},
		"silent":                   {talkingEngine{sent(1), "", "", "", "", done, "end"}, true},
		"the same figure repeated": {talkingEngine{sent(1), sent(1), sent(1), sent(1), sent(1), done, "end"}, true},
		"never confirmed":          {talkingEngine{sent(900)}, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: c.engine}))
			if err != nil {
				t.Fatal(err)
			}
			watch := Watcher{Log: func(string) {}, Progress: func(Progress) {}}
			engine := &Engine{api: api}
			_, err = engine.Push(t.Context(), "app", "registry.invalid/app:v1", "", "", watch)
			if errors.Is(err, stall.ErrStalled) != c.stalls || (err == nil) == c.stalls || engine.PushHasStalled() != c.stalls {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
}
