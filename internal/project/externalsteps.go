package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// ExternalStep is a step outside Terraform, such as a deploy by ecspresso, for which resources wait.
type ExternalStep struct {
	ID      string
	Because string // completes "waits for …", such as "the command migrate"
	// Service is the ECS service that it creates, or nil. What names that service waits.
	Service *ServiceName
	// Addresses are resources, data sources or modules that wait. Instance keys are ignored.
	Addresses []string
	// Everything makes the whole root wait.
	Everything bool
}

// ServiceName names an ECS service. A part that is not known is "".
type ServiceName struct{ Cluster, Name string }

// waitingAt gives the reason for each node that itself waits for the gate.
func (r *Root) waitingAt(gate ExternalStep, root *tree) map[string]string {
	reasons := map[string]string{}
	if gate.Service != nil {
		service := serviceMention(partialString(gate.Service.Cluster), partialString(gate.Service.Name))
		for _, n := range r.namers {
			switch may, sure := n.matches(service); {
			case n.refers && (n.nameRef != service || !(n.cluster + n.name).isKnown()):
			case sure:
				reasons[n.configAddress] = "names the service " + n.name.String() + ", which waits for " + gate.Because
			case may && reasons[n.configAddress] == "":
				name := cmp.Or(gate.Service.Name, n.name.String())
				reasons[n.configAddress] = "probably names the service " + name + ", which waits for " + gate.Because
			}
		}
	}
	covered := lists.Map(gate.Addresses, withoutKeys)
	root.walkApplied(func(address string, _ *block) {
		if gate.Everything || slices.ContainsFunc(covered, func(gated string) bool { return covers(gated, address) }) {
			reasons[address] = "waits for " + gate.Because
		}
	})
	if gate.Everything {
		for name := range root.outputs {
			reasons["output."+name] = "waits for " + gate.Because
		}
	}
	return reasons
}

// covers reports whether an address is that of a block, of a module around it or, for an unread module, of something in it.
func covers(address, blockAddress string) bool {
	return strings.HasPrefix(blockAddress+".", address+".") || strings.HasPrefix(address, blockAddress+".")
}

// Declares reports whether the root has a resource, a data source or a module of that address.
// Within a module or a source that is not read yet, it may have any.
func (r *Root) Declares(address string) bool {
	address = withoutKeys(address)
	found := address != "" && r.hasUnreadSource()
	r.scope.tree.walk(func(t *tree) {
		found = found || t.prefix == address+"."
		for key, b := range t.appliedBlocks() {
			found = found || address == t.prefix+key || (b.kind == "module" && strings.HasPrefix(address, t.prefix+key+"."))
		}
	})
	return found
}

func (r *Root) hasUnreadSource() bool { return r.Unit != nil && r.Unit.SourceUnread }
