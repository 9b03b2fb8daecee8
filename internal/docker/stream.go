package docker

import (
	"encoding/json"
	"errors"
	"io"
)

// message is one entry of the stream with which the engine answers a build, push or load.
type message struct {
	Stream         string
	Status         string
	ID             string
	ProgressDetail struct{ Current, Total int64 }
	ErrorDetail    *struct{ Message string }
}

// readMessages returns the error that the engine reports inside the stream;
// the call that opened the stream has succeeded by then.
func readMessages(stream io.Reader, handle func(message)) error {
	for decoder := json.NewDecoder(stream); ; {
		var m message
		switch err := decoder.Decode(&m); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case m.ErrorDetail != nil:
			return errors.New(m.ErrorDetail.Message)
		}
		handle(m)
	}
}
