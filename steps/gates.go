package steps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
)

// gate is work outside Terraform, for which resources may wait: a command of tfhatch.yaml, or a deploy by ecspresso.
type gate struct {
	id       string // of its step
	command  *config.Command
	deployer *deployer
	holds    map[*root0]project.Gate // what waits for it besides what names its service
}

// isStep is false for an ecspresso that Terraform runs itself.
func (g *gate) isStep() bool { return g.deployer == nil || g.deployer.by == "" }

func (g *gate) because() string {
	switch {
	case g.command != nil:
		return "the command " + g.command.Name
	case g.deployer.by != "":
		return "the image that " + g.deployer.by + " deploys with ecspresso"
	}
	return "ecspresso's deploy of " + cmp.Or(g.deployer.workload.Name, "the service")
}

// readGates finds the run's gates, in their order, and reads again the roots that may wait for them.
// A command that something waits for comes before ecspresso, and any other last.
func (u *proj) readGates() error {
	u.gates = nil
	var last []*gate
	for i := range u.config.Commands {
		switch g, err := u.commandGate(&u.config.Commands[i]); {
		case err != nil:
			return err
		case g != nil && len(g.command.Before) > 0:
			u.gates = append(u.gates, g)
		case g != nil:
			last = append(last, g)
		}
	}
	deployers, err := u.findDeployers()
	if err != nil {
		return err
	}
	for _, d := range deployers {
		u.gates = append(u.gates, d.gate())
	}
	if u.gates = append(u.gates, last...); len(u.gates) == 0 {
		return nil
	}

	for i, s := range u.stacks {
		s.inputs.Gates, s.inputs.Earlier = nil, u.roots()[:i]
		for _, g := range u.gates {
			hold := g.holds[s]
			if hold.ID, hold.Because = g.id, g.because(); g.deployer != nil {
				hold.Service = new(g.deployer.serviceName())
			}
			s.inputs.Gates = append(s.inputs.Gates, hold)
		}
		if err := s.readFiles(u.cache); err != nil {
			return err
		}
	}
	return nil
}

// commandGate is nil for a command of another root or environment.
func (u *proj) commandGate(command *config.Command) (*gate, error) {
	if root := command.Root.Value; root != "" && !checkout.SameFile(root, u.rootDir()) && u.stackIn(root) == nil {
		if !project.HasConfig(root) {
			return nil, &diag.Error{
				Place: diag.Place{File: u.config.Path, Line: command.Root.Line}, Summary: "There are no Terraform files in " + u.Shown(root) + ".",
				Fix: "Name a root's folder, relative to this file.",
			}
		}
		return nil, nil
	}
	g, isHere := &gate{id: "command:" + command.Name, command: command, holds: map[*root0]project.Gate{}}, len(command.Before) == 0
	for _, waiter := range command.Before {
		found, err := u.addWaiter(g, waiter)
		if err != nil {
			return nil, err
		}
		isHere = isHere || found
	}
	if !isHere {
		return nil, nil
	}
	return g, nil
}

// addWaiter resolves an entry of before: PATH, ADDRESS, PATH:ADDRESS or ecspresso. It is false for a root outside this run.
func (u *proj) addWaiter(g *gate, waiter config.Text) (bool, error) {
	if waiter.Value == "ecspresso" {
		return true, nil
	}
	path, address, _ := strings.Cut(waiter.Value, ":")
	among, isElsewhere := u.stacks, false
	for _, base := range []string{filepath.Dir(u.config.Path), u.rootDir()} {
		dir := filepath.Join(base, filepath.FromSlash(path))
		if s := u.stackIn(dir); s != nil {
			among, path = []*root0{s}, ""
			break
		}
		isElsewhere = isElsewhere || project.HasConfig(dir)
	}
	if path != "" && isElsewhere {
		return false, nil
	} else if path != "" {
		address = waiter.Value
	}

	found := false
	for _, s := range among {
		if hold := g.holds[s]; address == "" || s.module.Declares(address) || (s.isUnit() && s.module.Unit.SourceUnread) {
			hold.Everything = hold.Everything || address == ""
			if address != "" {
				hold.Addresses = append(hold.Addresses, address)
			}
			g.holds[s], found = hold, true
		}
	}
	if !found {
		return false, &diag.Error{
			Place: diag.Place{File: u.config.Path, Line: waiter.Line}, Summary: fmt.Sprintf("%q is no resource, module or unit of %s, so nothing would wait for %s.", waiter.Value, u.Shown(u.rootDir()), g.command.Name),
			Fix: "Correct it. If the command is for another root, give it that root: root: PATH",
		}
	}
	return true, nil
}

func (u *proj) stackIn(dir string) *root0 {
	if i := slices.IndexFunc(u.stacks, func(s *root0) bool { return checkout.SameFile(s.dir, dir) }); i >= 0 {
		return u.stacks[i]
	}
	return nil
}

func (g *gate) title() string {
	if g.command != nil {
		return "Run " + g.command.Name
	}
	return "Deploy " + cmp.Or(g.deployer.workload.Name, "the service") + " with ecspresso"
}

func (s *root0) awaitsGate(chosen func(*gate) bool) bool {
	return slices.ContainsFunc(s.proj.gates, func(g *gate) bool { return chosen(g) && slices.Contains(s.module.Gates, g.id) })
}

func (s *root0) awaitsService() bool {
	return s.awaitsGate(func(g *gate) bool { return g.deployer != nil })
}
