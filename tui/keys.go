package tui

import "charm.land/bubbles/v2/key"

// keymap declares each key with its help. Those that do not apply are disabled,
// so what is offered and what works cannot differ.
type keymap struct {
	approve, destroy, decline, edit, retry, giveUp key.Binding
	logs, back, up, down, previous, next           key.Binding
	top, bottom, quit, interrupt                   key.Binding
}

func binding(shown, help string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, help))
}

func (m *model) keys() keymap {
	k := keymap{
		approve: binding("y", "approve", "y", "enter"),
		// A key of its own, so that a second press of y destroys nothing.
		destroy:   binding("D", "destroy them", "D"),
		decline:   binding("n", "decline and quit", "n", "q"),
		edit:      binding("e", "", "e"),
		retry:     binding("r", "retry", "r"),
		giveUp:    binding("q", "quit and resume later", "q"),
		logs:      binding("l", "logs", "l"),
		back:      binding("esc", "back", "esc", "l", "q"),
		up:        binding("↑↓", "choose a step", "up", "k"),
		down:      binding("", "", "down", "j"),
		previous:  binding("←→", "other steps", "left", "shift+tab"),
		next:      binding("", "", "right", "tab"),
		top:       binding("g/G", "top/end", "g", "home"),
		bottom:    binding("", "", "G", "end"),
		quit:      binding("q", "stop", "q"),
		interrupt: binding("ctrl+c", "stop", "ctrl+c"),
	}
	screen := m.screen()
	proposing := screen == proposalScreen
	k.approve.SetEnabled(proposing && !m.question.proposal.Destructive)
	k.destroy.SetEnabled(proposing && m.question.proposal.Destructive)
	k.decline.SetEnabled(proposing)
	k.edit.SetEnabled(proposing && m.question.proposal.Editable != "")
	k.retry.SetEnabled(screen == failureScreen)
	k.giveUp.SetEnabled(screen == failureScreen)
	k.logs.SetEnabled(screen != formScreen && screen != logScreen)
	for _, b := range []*key.Binding{&k.back, &k.previous, &k.next, &k.top, &k.bottom} {
		b.SetEnabled(screen == logScreen)
	}
	for _, b := range []*key.Binding{&k.up, &k.down, &k.quit} {
		b.SetEnabled(screen == stepsScreen)
	}
	if proposing {
		k.edit.SetHelp("e", "change the "+m.question.proposal.Editable)
		if m.question.proposal.Optional {
			k.decline.SetKeys("n")
			k.decline.SetHelp("n", "skip")
		}
		if m.question.proposal.Live || m.question.proposal.Optional {
			k.approve.SetKeys("y") // a stray Enter must not change what is serving, or take up an offer
		}
		if m.question.proposal.DetailInLog != "" {
			k.logs.SetHelp("l", "full plan")
		}
	}
	if screen == logScreen && m.question != nil {
		k.back.SetHelp("esc", "back to the question")
	}
	return k
}

func (k keymap) shown() []key.Binding {
	return []key.Binding{k.approve, k.destroy, k.retry, k.edit, k.back, k.up, k.logs, k.previous, k.top, k.decline, k.giveUp, k.quit}
}
