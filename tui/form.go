package tui

import (
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"

	"github.com/tfhatch/tfhatch/runner"
)

// form is a runner.Form on the screen.
type form struct {
	*huh.Form
	answers       []string
	width, height int
}

func newForm(asked runner.Form) *form {
	f := &form{answers: make([]string, len(asked.Fields))}
	var fields []huh.Field
	for i, field := range asked.Fields {
		f.answers[i] = field.Default
		fields = append(fields, newField(field, &f.answers[i]))
	}
	f.Form = huh.NewForm(huh.NewGroup(fields...).Title(printable(asked.Title) + "\n")).
		WithShowHelp(false).WithShowErrors(false). // the wizard's footer shows both
		WithTheme(huh.ThemeFunc(formTheme))
	return f
}

func newField(field runner.Field, answer *string) huh.Field {
	label, help := printable(field.Label), printable(field.Help)
	if len(field.Choices) > 0 {
		var options []huh.Option[string]
		for _, choice := range field.Choices {
			options = append(options, huh.NewOption(printable(choice), choice))
		}
		return huh.NewSelect[string]().Title(label).Description(help).Options(options...).Value(answer)
	}
	input := huh.NewInput().Title(label).Description(help).Value(answer).Validate(func(typed string) error { return check(field, typed) })
	if field.Secret {
		input = input.EchoMode(huh.EchoModePassword)
	}
	return input
}

func formTheme(dark bool) *huh.Styles {
	s, theme := colouredStyles(), huh.ThemeBase(dark)
	theme.Group.Title = s.strong
	theme.Focused.Base = theme.Focused.Base.BorderForeground(lipgloss.Cyan)
	theme.Focused.Title, theme.Focused.SelectedOption = s.accent, s.accent
	theme.Focused.Description, theme.Blurred.Description = s.faint, s.faint
	return theme
}

func (f *form) resize(width, height int) {
	if width != f.width || height != f.height {
		f.width, f.height = width, height
		f.WithWidth(width).WithHeight(height)
	}
}

func (f *form) values() ([]string, bool) { return f.answers, f.State == huh.StateCompleted }
