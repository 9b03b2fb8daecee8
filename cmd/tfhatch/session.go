package main

import (
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/tui"
)

// session joins a run to the view that suits the flags and the terminal.
type session struct {
	io          streams
	plain, json bool
	consent     runner.Consent
	retryFor    time.Duration
	banner      string
}

func (s *session) addViewFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&s.consent.Changes, "yes", "y", false, "ask nothing, and approve creating, updating and repairs")
	flags.BoolVar(&s.plain, "plain", false, "show lines of text instead of the full screen")
	flags.BoolVar(&s.json, "json", false, "print one JSON event a line, and ask nothing")
}

func (s *session) asks() bool { return s.io.isTerminal() && !s.consent.Changes && !s.json }

func (s *session) run(interrupts *interrupts, first runner.Step) runner.Summary {
	opts := runner.Options{Consent: s.consent, RetryFor: s.retryFor}
	var wizard *tui.Wizard
	switch {
	case s.json:
		opts.Emit = tui.JSON(s.io.out, s.io.err)
	case s.asks() && !s.plain && os.Getenv("TERM") != "dumb":
		wizard = tui.NewWizard(tui.WizardOptions{
			In: s.io.in, Out: s.io.out, ErrOut: s.io.err, Banner: s.banner,
			Interrupt: interrupts.press, Stopping: interrupts.stop.Done(),
		})
		opts.Emit, opts.Asker = wizard.Emit, wizard
		interrupts.quiet.Store(true)
	default:
		view := tui.NewPlain(s.io.out, s.io.err)
		if opts.Emit = view.Emit; s.asks() {
			opts.Asker = view.Prompts(s.io.in)
		}
	}

	ended := make(chan runner.Summary, 1)
	go func() { ended <- runner.Run(interrupts.stop, opts, first) }()
	if wizard != nil {
		// Without its screen the run cannot be answered, but it can still end cleanly.
		if err := wizard.Show(interrupts.abandon); err != nil && interrupts.abandon.Err() == nil {
			s.io.note("The screen failed, so the run is stopping: %v", err)
			interrupts.requestStop()
		}
	}
	select {
	case summary := <-ended:
		return summary
	case <-interrupts.abandon.Done():
		s.io.note("Quit without waiting for Terraform. The state may be left locked.")
		return runner.Summary{Status: runner.Interrupted}
	}
}
