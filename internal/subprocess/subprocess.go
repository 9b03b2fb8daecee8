// Package subprocess runs other people's programs so that they can be stopped
// with all that they have started, and their output followed line by line.
package subprocess

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"github.com/sourcegraph/conc/panics"
)

// Command is exec.CommandContext for a program with children. When ctx ends,
// they are all interrupted once, and Wait waits for them to finish.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	stopWithChildren(cmd)
	return cmd
}

// Overseer is Command for a program that stops its children itself, which would
// otherwise be interrupted twice. Windows can only interrupt them all.
func Overseer(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := Command(ctx, name, args...)
	spareChildren(cmd)
	return cmd
}

// longestLine is where a line without an end is cut. A state in Terraform's JSON stream is one line.
const longestLine = 256 << 20

// Lines is a writer that hands on whole lines, without their ends. Flush it after the last write.
type Lines struct {
	each      func(line string)
	mu        sync.Mutex
	rest      []string // the start of a line, in parts so that a long one is copied only once
	restBytes int
	// Write runs on a goroutine of os/exec, where a panic would end the process. Flush raises it instead.
	crash panics.Catcher
}

// NewLines calls each for one line at a time.
func NewLines(each func(line string)) *Lines { return &Lines{each: each} }

func (l *Lines) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(data)
	return len(data), nil
}

func (l *Lines) write(data []byte) {
	whole := bytes.LastIndexByte(data, '\n') + 1
	if whole > 0 {
		l.handOn(data[:whole])
	}
	if whole < len(data) {
		l.rest, l.restBytes = append(l.rest, string(data[whole:])), l.restBytes+len(data)-whole
	}
	if l.restBytes > longestLine {
		l.handOn(nil)
	}
}

// Flush hands on a last line that has no end.
func (l *Lines) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handOn(nil)
	l.crash.Repanic()
}

func (l *Lines) handOn(end []byte) {
	text := strings.Join(append(l.rest, string(end)), "")
	l.rest, l.restBytes = nil, 0
	for line := range strings.Lines(text) {
		l.crash.Try(func() { l.each(strings.TrimRight(line, "\r\n")) })
	}
}

// WithEnv is an environment with some variables changed. An empty value takes its variable out.
func WithEnv(env []string, changes map[string]string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := changes[name]
		return changed
	})
	for name, value := range changes {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Typed is a log line with a command as the user could type it where tfhatch was started. It runs in dir.
func Typed(dir, command string) string {
	if here, err := os.Getwd(); err == nil {
		if here, err = filepath.EvalSymlinks(here); err == nil {
			dir = Below(here, dir)
		}
	}
	switch {
	case dir == "." || dir == "":
		return "$ " + command
	case strings.HasPrefix(dir, "-"):
		dir = "./" + dir
	}
	if strings.ContainsAny(command, "\n#") {
		command += "\n" // a script's last line may be a comment, or end a here-document
	}
	return "$ (cd " + shellescape.Quote(dir) + " && " + command + ")"
}

// Below shortens a path within dir to a relative one, and leaves any other as it is.
func Below(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
