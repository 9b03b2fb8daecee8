package stall

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// over sends a request through net/http to a server that is played by hand, on the test's clock.
func over(t *testing.T, upload string, serve func(net.Conn)) (string, error) {
	near, far := net.Pipe()
	defer far.Close()
	go serve(far)
	base := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, "http://registry.invalid/", strings.NewReader(upload))
	response, err := (&http.Client{Transport: Transport{Send: base.RoundTrip}}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestOnlyStandingStillEndsARequest(t *testing.T) {
	const part, header = 64 << 10, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"
	for name, c := range map[string]struct {
		taken  int      // parts of the upload, of 10
		answer []string // sent one at a time
		stalls bool
	}{
		"a slow upload and a slow download": {10, []string{header, "w", "h", "o", "l", "e"}, false},
		"an upload that stops":              {3, nil, true},
		"no answer":                         {10, nil, true},
		"a download that stops":             {10, []string{header, "wh"}, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			got, err := over(t, strings.Repeat("x", 10*part), func(conn net.Conn) {
				for range c.taken {
					time.Sleep(Limit / 3)
					_, _ = io.CopyN(io.Discard, conn, part)
				}
				if c.taken == 10 {
					go func() { _, _ = io.Copy(io.Discard, conn) }()
				}
				for _, text := range c.answer {
					time.Sleep(Limit * 3 / 4)
					_, _ = io.WriteString(conn, text)
				}
			})
			if errors.Is(err, ErrStalled) != c.stalls || (got == "whole") == c.stalls {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		})
	}
}

func TestAnInterruptIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}
		if _, err := Call(t.Context(), 0, "the engine", hang); err == nil || err.Error() != "the engine: nothing was sent or received for 60 seconds" {
			t.Errorf("a hang gives %v", err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, interrupt)
		if _, err := Call(ctx, 0, "the engine", hang); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupt gives %v", err)
		}
	})
}
