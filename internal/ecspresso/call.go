package ecspresso

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/subprocess"
)

const (
	keptErrorLines = 20
	stopTimeout    = 10 * time.Second
)

// Call is one use of ecspresso.
type Call struct {
	Config string   // absolute, or from Dir
	Dir    string   // where it runs; "" is the current folder
	Env    []string // the whole environment
	Log    func(line string)
}

func (c Call) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	joined := filepath.Join(c.Dir, path)
	absolute, _ := filepath.Abs(joined)
	return cmp.Or(absolute, joined)
}

// overruled are the variables that would change what a call does or prints. The debug log shows whole
// definitions. Other ECSPRESSO_ variables stay: they say what to deploy, and a template may ask for any.
// Colour is not turned off with --no-color, which early releases of version 2 refuse.
var overruled = map[string]string{
	"ECSPRESSO_CONFIG": "", "ECSPRESSO_DRY_RUN": "", "ECSPRESSO_DEBUG": "", "ECSPRESSO_LOG_FORMAT": "", "ECSPRESSO_COLOR": "false",
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// A fault in YAML comes with the lines around it, after templates have filled them in.
	yamlExcerpt = regexp.MustCompile(`^>?\s*\d+ \|( |$)|^\s+\^$`)
)

// run logs all of ecspresso's output, but for its standard output if stdout takes that.
func (p Program) run(ctx context.Context, c Call, stdout io.Writer, args ...string) error {
	log := c.Log
	if log == nil {
		log = func(string) {}
	}
	var words lastWords
	lines := subprocess.NewLines(func(line string) {
		if line = colour.ReplaceAllString(line, ""); !yamlExcerpt.MatchString(line) {
			words.add(line)
			log(line)
		}
	})
	verb := args[0]
	args = append(args, "--config", subprocess.Below(c.Dir, c.Config))
	cmd := subprocess.Command(ctx, p.Path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, subprocess.WithEnv(c.Env, overruled), stopTimeout
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](stdout, lines), lines

	log(subprocess.Typed(c.Dir, "ecspresso "+shellescape.QuoteCommand(args)))
	err := cmd.Run()
	lines.Flush()
	switch said := strings.TrimSpace(strings.Join(words.lines, "\n")); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case said == "":
		return fmt.Errorf("ecspresso %s: %w", verb, err)
	default:
		return fmt.Errorf("ecspresso %s: %w\n%s", verb, err, said)
	}
}

var failure = regexp.MustCompile(`\[ERROR\].* FAILED|^panic: `)

// lastWords keeps ecspresso's report of its failure, or without one the end of its output.
type lastWords struct {
	lines         []string
	failed, ended bool
}

func (w *lastWords) add(line string) {
	switch start := failure.FindStringIndex(line); {
	case start != nil && !w.failed:
		w.lines, w.failed = []string{line[start[0]:]}, true
	case !w.failed:
		w.lines = append(w.lines[max(0, len(w.lines)-keptErrorLines+1):], line)
	case w.ended || strings.HasPrefix(line, "goroutine ") || len(w.lines) == keptErrorLines:
		w.ended = true // a missing must_env is a panic, with its stack
	default:
		w.lines = append(w.lines, line)
	}
}
