package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// keptRuns is how many runs' logs stay on disk, the present one included.
const keptRuns = 20

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// logs writes one file for each step. Lines wait in memory until open is called.
type logs struct {
	dir, shownDir string
	early         []logEntry
	files         map[string]*os.File
	broken        bool
}

type logEntry struct{ step, text string }

func (l *logs) open(parent string, shown func(string) string) error {
	parent = filepath.Join(parent, "logs")
	dir := filepath.Join(parent, time.Now().UTC().Format("20060102-150405.000"))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("making the log folder: %w", err)
	}
	// Names sort by age. A folder that cannot be removed only costs space.
	runs, _ := os.ReadDir(parent)
	for _, old := range runs[:max(0, len(runs)-keptRuns)] {
		if old.Name() != filepath.Base(dir) {
			_ = os.RemoveAll(filepath.Join(parent, old.Name()))
		}
	}

	l.dir, l.shownDir, l.files = dir, shown(dir), map[string]*os.File{}
	var err error
	for _, entry := range l.early {
		err = errors.Join(err, l.write(entry.step, entry.text))
	}
	l.early = nil
	return err
}

// write returns only the first error of a run, so that a full disk is reported once.
func (l *logs) write(step, text string) error {
	if l.dir == "" {
		l.early = append(l.early, logEntry{step, text})
		return nil
	}
	file, err := l.file(step)
	if err == nil {
		_, err = file.WriteString(text + "\n")
	}
	if err == nil || l.broken {
		return nil
	}
	l.broken = true
	return err
}

func (l *logs) file(step string) (*os.File, error) {
	if file, ok := l.files[step]; ok {
		return file, nil
	}
	name := unsafeInFileName.ReplaceAllString(step, "-") + ".log"
	file, err := os.OpenFile(filepath.Join(l.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		l.files[step] = file
	}
	return file, err
}

func (l *logs) close() {
	for _, file := range l.files {
		_ = file.Close() // writes are unbuffered, so their errors have been seen
	}
}
