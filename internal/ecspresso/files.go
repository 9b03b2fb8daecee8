package ecspresso

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// maxSize is many times the 64 KiB that ECS allows a task definition.
const maxSize = 1 << 20

// readText returns a file without its byte order mark, and with Unix line ends.
func readText(path string, limit int64) (string, error) {
	info, err := os.Stat(path)
	var data []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular(): // reading a pipe would never end
		err = errors.New("it is not a regular file")
	case info.Size() > limit:
		return "", tooLarge(path)
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		if fault, ok := errors.AsType[*fs.PathError](err); ok {
			err = fault.Err
		}
		return "", &diag.Error{
			Place:   diag.Place{File: path},
			Summary: fmt.Sprintf("The file cannot be read: %v.", err),
			Fix:     "Check the path and the permissions. ecspresso looks for definitions from the folder of its config.",
		}
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"), nil
}

func tooLarge(path string) *diag.Error {
	return &diag.Error{
		Place:   diag.Place{File: path},
		Summary: fmt.Sprintf("The file comes to more than %d MiB.", maxSize>>20),
		Fix:     "Check that this is the file meant for ecspresso. ECS takes task definitions of up to 64 KiB.",
	}
}
