package describe

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// Subject is what the run is about, as far as the files and signing in have told.
func Subject(run *tfroot.Run) runner.Subject {
	s := run.Main
	subject := runner.Subject{Project: s.Provider.Project, Environment: EnvironmentLabel(run)}
	if len(s.Identity) > 0 {
		subject.Identity = shortIdentity(s.Identity[0].Value)
	}
	if s.Terms().HasAccounts {
		subject.Project = strings.TrimSpace(s.Provider.Project + " " + s.Provider.Region)
	}
	return subject
}

// EnvironmentLabel falls back on the root, where nothing names an environment.
func EnvironmentLabel(run *tfroot.Run) string {
	path := run.Shown(run.RootDir())
	if path == "." {
		path = filepath.Base(run.RootDir())
	}
	label := cmp.Or(run.NamedEnvironment(), run.Main.EnvironmentName(), path)
	if run.NamedEnvironment() == "" && run.HasUnits() && run.Main.Workspace.Text == "default" {
		return path // as a whole: prod/eu is another environment than prod/us
	}
	// A var file's name says nothing of the state, so a teardown goes by it only where the state bears it out.
	if run.TakesDown && (run.NamedEnvironment() == "" || len(run.Opts.Renames) > 0) &&
		!strings.Contains(strings.Join(append(HeldNames(run), path, run.Main.Workspace.Text, run.Main.Backend.Identity), " "), label) {
		return path
	}
	return label
}

// HeldNames are those of what the chosen root's state holds, the workloads first.
func HeldNames(run *tfroot.Run) []string {
	return states.CompareWith(run.Main, run.Main.Observed.State.State, nil).Held
}

// shortIdentity is an email address as it is, and of an ARN the kind and the name. It is "" for an identity without a name.
func shortIdentity(identity string) string {
	const arnFields = 6
	fields := strings.SplitN(identity, ":", arnFields)
	switch {
	case strings.Contains(identity, " "):
		return ""
	case len(fields) < arnFields:
		return identity
	}
	switch parts := strings.Split(fields[arnFields-1], "/"); {
	case len(parts) == 1:
		return parts[0]
	case parts[0] == "assumed-role":
		return "role/" + parts[1]
	default:
		return parts[0] + "/" + parts[len(parts)-1]
	}
}
