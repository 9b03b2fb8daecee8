package stall

import (
	"io"
	"net/http"
	"time"
)

// Transport ends a request whose body, answer or answer's body stands still.
type Transport struct {
	// Send is the RoundTrip of a transport, or the Do of a client.
	Send  func(*http.Request) (*http.Response, error)
	Limit time.Duration
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, watchdog := Watch(request.Context(), t.Limit)
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = watchdog.Sent(request.Body)
	}
	if again := request.GetBody; again != nil && request.ContentLength != 0 {
		request.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			return watchdog.Sent(body), err
		}
	}
	response, err := t.Send(request)
	if err != nil {
		defer watchdog.Stop()
		return nil, watchdog.Explain(request.URL.Host, err)
	}
	response.Body = watchdog.Received(request.URL.Host, response.Body)
	return response, nil
}

// Do makes a Transport a client for the AWS SDK.
func (t Transport) Do(request *http.Request) (*http.Response, error) { return t.RoundTrip(request) }

// Sent watches the body of a request, which is asked for more only when the connection has taken the last part.
func (w *Watchdog) Sent(body io.ReadCloser) io.ReadCloser { return sentBody{body, w} }

// Received watches the body of an answer. Closing it stops the Watchdog.
func (w *Watchdog) Received(from string, body io.ReadCloser) io.ReadCloser {
	w.Pause()
	return receivedBody{body, w, from}
}

type sentBody struct {
	io.ReadCloser
	watchdog *Watchdog
}

func (b sentBody) Read(part []byte) (int, error) {
	b.watchdog.Pause() // a slow source is no fault of the network
	defer b.watchdog.Moved()
	return b.ReadCloser.Read(part)
}

type receivedBody struct {
	io.ReadCloser
	watchdog *Watchdog
	from     string
}

func (b receivedBody) Read(part []byte) (int, error) {
	b.watchdog.Moved()
	defer b.watchdog.Pause() // nor is a slow reader
	n, err := b.ReadCloser.Read(part)
	return n, b.watchdog.Explain(b.from, err)
}

func (b receivedBody) Close() error {
	defer b.watchdog.Stop()
	return b.ReadCloser.Close()
}
