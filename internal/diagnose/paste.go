package diagnose

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tfhatch/tfhatch/internal/secret"
)

// MaxPaste is the most that ReadPaste takes, in bytes.
const MaxPaste = 8 << 20

// ErrTooLong is returned for more than MaxPaste.
var ErrTooLong = fmt.Errorf("the input is longer than %d MiB", MaxPaste>>20)

// ReadPaste returns a pasted text as UTF-8, without its colours and with its
// secrets masked.
func ReadPaste(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxPaste+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxPaste {
		return "", ErrTooLong
	}
	// PowerShell writes UTF-16, with a mark that says so.
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return "", err
	}
	var text strings.Builder
	for l := range strings.Lines(strings.ReplaceAll(string(data), "\r\n", "\n")) {
		text.WriteString(withoutColours(l))
	}
	return strings.Trim(secret.Mask(strings.ToValidUTF8(text.String(), "\uFFFD")), "\n"), nil
}
